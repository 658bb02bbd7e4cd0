#pragma once

#include "suite/workload.hpp"

namespace kiln::perf {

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
  std::string peers{};         // What its peers are entered for, if not its operation.
  bool vendor_only = false;    // Whether `kiln` meets the vendor's library and nobody else.
  bool is_one_problem = true;  // Otherwise Kiln's contender is among those peers.

  bool enters(const Contender& c) const {
    const bool is_variant = c.role == Role::fast || c.role == Role::batch_fastest ||
                            c.role == Role::padded || c.role == Role::older;
    const bool is_entered = c.target != nullptr
                                ? is_one_problem && c.operation == operation
                                : c.operation == (peers.empty() ? operation : peers);
    return is_entered && (!alone || c.role == Role::kiln) &&
           (!vendor_only || c.role == Role::kiln || c.role == Role::vendor) &&
           (has_kokkos_peer || c.role != Role::kokkos) && (batched || !c.needs_batch) &&
           (!is_variant || std::count(variants.begin(), variants.end(), c.role) > 0);
  }
  std::string name() const { return operation + "/" + type + "/" + label; }
};

// Collects shapes. A host gets them cut to fit. `quick` keeps two or three small ones of each
// operation.
struct Lister {
  bool gpu, quick;
  std::uint64_t seed;  // Of the shapes that are drawn.
  std::vector<Shape> shapes{};

  // Of the shape that was added last.
  void compare(const char* on_gpu, const char* on_host, const std::string& range) {
    shapes.back().yardstick = gpu ? on_gpu : on_host;
    shapes.back().range = range;
  }
};

// Each operation's file defines one of these, which enters it in `operations()`.
struct Operation {
  const char* name;
  int place;  // In the order of a run.
  void (*list)(Lister&);

  Operation(const char* its_name, int its_place, void (*its_list)(Lister&)) noexcept;
};

const std::vector<Operation>& operations();

// The shapes of `gemm`, `sum` and `scan` that are in files of their own.
void list_real_gemms(Lister& list);
void list_nvfp4_gemms(Lister& list);
void list_rows_and_segments(Lister& list, const char* operation);

// Of c = a·bᵀ, all row-major.
Workload half_gemm_workload(const Machine& machine, Index m, Index n, Index k);

// As in 4x1024.
std::string joined(std::initializer_list<Index> extents);

// Throws if the file cannot be read.
std::vector<Shape> file_shapes(const std::string& path);

}  // namespace kiln::perf
