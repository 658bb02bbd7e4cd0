#pragma once

#include <kiln/base/problems.hpp>
#include <kiln/workspace.hpp>
#include <string_view>

namespace kiln {

enum class Path {
  automatic,  ///< A backend's kernel if one takes the call, else the portable one.
  portable,   ///< Always the portable one. KILN_FORCE_PORTABLE=1 does this for every call.
};

/// The optional last argument of every operation.
struct Options {
  Workspace* workspace = nullptr;
  Path path = Path::automatic;
  Triangle triangle = Triangle::lower;  ///< Cholesky only.
  /// Threads per team on the portable path, cut to what fits; 0 lets Kiln choose.
  int team_size = 0;
  Accuracy accuracy = Accuracy::full;  ///< Cholesky only.
};

/// The answer of a kernel query such as `gemm_kernel`.
struct Kernel {
  std::string_view name;    ///< Also the name of the call's profiling region.
  std::string_view reason;  ///< Why no backend takes the call; empty if one does.

  bool is_portable() const { return !reason.empty(); }
};

}  // namespace kiln
