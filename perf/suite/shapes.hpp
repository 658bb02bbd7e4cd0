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

  bool enters(const Contender& c) const {
    const bool is_variant =
        c.role == Role::fast || c.role == Role::batch_fastest || c.role == Role::padded;
    return c.operation == operation && (!alone || c.role == Role::kiln) &&
           (has_kokkos_peer || c.role != Role::kokkos) && (batched || !c.needs_batch) &&
           (!is_variant || std::count(variants.begin(), variants.end(), c.role) > 0);
  }
  std::string name() const { return operation + "/" + type + "/" + label; }
};

// Collects shapes. A host gets them cut to fit. `quick` keeps two or three small ones of each
// operation.
struct Lister {
  bool gpu, quick;
  std::vector<Shape> shapes{};

  // Of the shape that was added last.
  void compare(const char* on_gpu, const char* on_host, const std::string& range) {
    shapes.back().yardstick = gpu ? on_gpu : on_host;
    shapes.back().range = range;
  }
};

// Each file in perf/ defines one of these, which enters it in `operations()`.
struct Operation {
  const char* name;
  int place;  // In the order of a run.
  void (*list)(Lister&);

  Operation(const char* its_name, int its_place, void (*its_list)(Lister&)) noexcept;
};

const std::vector<Operation>& operations();

// As in 4x1024.
std::string joined(std::initializer_list<Index> extents);

// Throws if the file cannot be read.
std::vector<Shape> file_shapes(const std::string& path);

}  // namespace kiln::perf
