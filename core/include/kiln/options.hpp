#pragma once

#include <kiln/base/problems.hpp>
#include <kiln/workspace.hpp>
#include <string_view>

namespace kiln {

enum class Path {
  automatic,  ///< A backend's kernel if one takes the call, else the portable one.
  portable,   ///< Always the portable one. KILN_FORCE_PORTABLE=1 does this for every call.
  generic,    ///< No hand-written kernel: a vendor's BLAS if Kokkos Kernels has one, else portable.
};

/// The instruction set of the microkernels on a host. A processor that lacks one takes the next
/// that it has.
enum class Simd {
  automatic,  ///< What KILN_HOST_SIMD names, or else the widest that the processor has.
  avx512,
  avx2,
  plain,  ///< Without intrinsics, for any processor.
  none,   ///< No microkernels: the host runs the teams that a GPU would. Slow; for checking
          ///< portability.
  neon,   ///< For 64-bit Arm. It comes between avx2 and plain.
};

/// The optional last argument of every operation.
struct Options {
  Workspace* workspace = nullptr;
  Path path = Path::automatic;
  Triangle triangle = Triangle::lower;  ///< Cholesky, its solves and its inverse only.
  /// Threads per team on the portable path, cut to what fits; 0 lets Kiln choose.
  int team_size = 0;
  Accuracy accuracy = Accuracy::full;  ///< Cholesky and `refined_solve` only.
  Simd simd = Simd::automatic;         ///< On a host only.
};

/// The answer of a kernel query such as `gemm_kernel`.
struct Kernel {
  std::string_view name;  ///< Also the name of the call's profiling region.
  /// Why no backend takes the call, or which retired kernel this one stands in for; else empty.
  std::string_view reason;

  bool is_portable() const {
    return !reason.empty() && (name.empty() || name.rfind("kiln::portable::", 0) == 0);
  }
};

}  // namespace kiln
