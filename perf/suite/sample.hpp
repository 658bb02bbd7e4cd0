#pragma once

#include "suite/machine.hpp"

namespace kiln::perf {

// Up to `count` indices below n, spread evenly, with the first and the last.
inline std::vector<Index> spread(Index n, Index count) {
  std::vector<Index> indices(std::min(n, count));
  const auto steps = std::max<Index>(1, static_cast<Index>(indices.size()) - 1);
  for (std::size_t i = 0; i < indices.size(); ++i)
    indices[i] = static_cast<Index>(i) * (n - 1) / steps;
  return indices;
}

// Those rows of a matrix, one after the other.
template <class T>
auto download_rows(const Machine& machine, const Strided<T, 2>& matrix,
                   const std::vector<Index>& rows) {
  const Index width = matrix.extent[1];
  const Index run = matrix.stride[1] == 1 ? width : 1;  // Of contiguous elements.
  std::vector<std::remove_const_t<T>> values(rows.size() * width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    machine.download_lines(&values[i * width], &matrix(rows[i], 0), width / run, run * sizeof(T),
                           run * matrix.stride[1] * sizeof(T));
  }
  return values;
}

// The same of a symmetric or Hermitian matrix, from its lower triangle.
template <class T>
auto download_symmetric(const Machine& machine, const Strided<T, 2>& matrix,
                        const std::vector<Index>& rows) {
  const Index n = matrix.extent[0];
  const auto across = download_rows(machine, matrix, rows);
  auto values = download_rows(machine, transposed(matrix), rows);
  for (auto& value : values) value = detail::conjugate(value);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::copy_n(&across[i * n], rows[i], &values[i * n]);
  return values;
}

// Those columns of a row-major matrix on the host.
template <class T>
std::vector<T> pick_columns(const std::vector<T>& matrix, Index width,
                            const std::vector<Index>& columns) {
  std::vector<T> values;
  for (std::size_t row = 0; row < matrix.size(); row += width) {
    for (const Index column : columns) values.push_back(matrix[row + column]);
  }
  return values;
}

}  // namespace kiln::perf
