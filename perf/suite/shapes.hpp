#pragma once

#include "suite/workload.hpp"

namespace kiln::perf {

inline constexpr const char* operations[] = {"cholesky", "solve", "gemm",  "gemv",
                                             "sum",      "scan",  "launch"};

struct Shape {
  std::string operation, type, label;
  std::string group;  // Rows of one group share a geometric mean.
  std::function<Workload(const Machine&)> make;
  std::vector<Role> variants{};
  bool has_kokkos_peer = true;
  bool alone = false;  // Only `kiln` runs it.
  // The portable path is compared with the fastest contender whose name starts so, in one
  // geometric mean for each range.
  std::string yardstick{}, range{};
  bool batched = false;

  bool enters(const Contender& c) const {
    const bool is_variant =
        c.role == Role::fast || c.role == Role::batch_fastest || c.role == Role::padded;
    return c.operation == operation && (!alone || c.role == Role::kiln) &&
           (has_kokkos_peer || c.role != Role::kokkos) && (batched || !c.needs_batch) &&
           (!is_variant || std::count(variants.begin(), variants.end(), c.role) > 0);
  }
  std::string name() const { return operation + "/" + type + "/" + label; }
};

// A host gets shapes cut to fit. `quick` keeps two or three small ones of each operation.
std::vector<Shape> listed_shapes(bool gpu, bool quick);

// Throws if the file cannot be read.
std::vector<Shape> file_shapes(const std::string& path);

}  // namespace kiln::perf
