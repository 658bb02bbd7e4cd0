#pragma once

#include <complex>
#include <istream>
#include <kiln/base/strided.hpp>
#include <string>
#include <vector>

namespace kiln::support {

struct SymmetricMatrix {
  Index n = 0;
  std::vector<double> values;  // n by n, both triangles.
  // Those of a complex Hermitian matrix are its real parts, and these the others, by rows.
  std::vector<double> imaginary{};

  std::vector<std::complex<double>> numbers() const;
};

// Reads a real, integer or complex, coordinate or array, symmetric, Hermitian or general Matrix
// Market file, in which repeated entries add. Throws std::runtime_error as "name:line: cause" for
// anything else, and for an order above `largest_order`.
SymmetricMatrix read_matrix_market(std::istream& text, const std::string& name,
                                   Index largest_order);

// The same for a plain or gzip file that unpacks to at most `most_bytes`. The largest order is that
// at which the copies needed to factor and check it fit in this machine.
SymmetricMatrix read_matrix_market(const std::string& path, std::size_t most_bytes = 1 << 30);

}  // namespace kiln::support
