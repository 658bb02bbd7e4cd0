#pragma once

#include <ostream>

#include "suite/shapes.hpp"

namespace kiln::perf {

struct Result {
  const Shape* shape = nullptr;
  const Contender* contender = nullptr;
  std::string kernel{};
  double seconds = 0;
  double rate = 0;  // Bytes or operations a second.
  bool counts_bytes = true;
  Outcome outcome{};
  std::optional<double> extra_memory{};  // On a host, the workspace over the input.
};

// One row a shape, in Markdown, with the columns that each operation has.
void print_table(std::ostream& out, const std::vector<Result>& results);

}  // namespace kiln::perf
