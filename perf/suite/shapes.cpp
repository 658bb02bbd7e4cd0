#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

std::vector<Operation>& entered() {
  static std::vector<Operation> all;
  return all;
}

}  // namespace

Operation::Operation(const char* its_name, int its_place, void (*its_list)(Lister&)) noexcept
    : name(its_name), place(its_place), list(its_list) {
  const auto later = std::find_if(entered().begin(), entered().end(),
                                  [&](const Operation& other) { return other.place > place; });
  entered().insert(later, *this);
}

const std::vector<Operation>& operations() { return entered(); }

std::string joined(std::initializer_list<Index> extents) {
  std::string label;
  for (const Index extent : extents) label += (label.empty() ? "" : "x") + std::to_string(extent);
  return label;
}

}  // namespace kiln::perf
