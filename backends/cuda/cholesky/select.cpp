#include "runtime/select.hpp"

#include <kiln/cuda/cholesky.hpp>

#include "cholesky/kernels.hpp"

namespace kiln::cuda {

Choice select_cholesky(const CholeskyShape& shape, const Device& device) {
  if (!runs_generic_kernels(device)) return too_old;
  const Index tiles = detail::ceil_div(shape.n, largest_in_registers);
  if (shape.batch > max_blocks / std::max<Index>(1, tiles * tiles)) return too_large;
  const auto pick = [](std::string_view name, CholeskyVariant variant) {
    return Choice{name, {}, static_cast<int>(variant)};
  };
  if (shape.n <= largest_in_registers)
    return pick("kiln::cuda::cholesky_registers", CholeskyVariant::registers);
  if (shape.n <= largest_in_shared)
    return pick("kiln::cuda::cholesky_shared", CholeskyVariant::shared);
  return pick("kiln::cuda::cholesky_blocked", CholeskyVariant::blocked);
}

}  // namespace kiln::cuda
