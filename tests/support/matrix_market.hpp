#pragma once

#include <istream>
#include <kiln/base/strided.hpp>
#include <string>
#include <vector>

namespace kiln::support {

struct SymmetricMatrix {
  Index n = 0;
  std::vector<double> values;  // n by n, both triangles.
};

// Reads a real or integer, coordinate or array, symmetric or general Matrix Market file, in which
// repeated entries add. Throws std::runtime_error as "name:line: cause" for anything else, and for
// an order above `largest_order`.
SymmetricMatrix read_matrix_market(std::istream& text, const std::string& name,
                                   Index largest_order);

// The same for a plain or gzip file that unpacks to at most `most_bytes`. The largest order is that
// at which the copies needed to factor and check it fit in this machine.
SymmetricMatrix read_matrix_market(const std::string& path, std::size_t most_bytes = 1 << 30);

}  // namespace kiln::support
