#pragma once

#include "blocks/move.hpp"

namespace kiln::host {
namespace {

// Into the cache of this level, 1 or 2. The address need not be valid.
template <int Level = 2>
KILN_INLINE void prefetch(const void* base, Index bytes_on = 0) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + bytes_on;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Level == 1 ? 3 : 2);
}

// Prefetches a matrix a few cache lines at a time, in step with the work on the one before it.
class Prefetcher {
 public:
  Prefetcher() = default;

  template <class T>
  Prefetcher(Strided<T, 2> matrix, Index turns) {
    if (matrix.stride[1] != 1) matrix = transposed(matrix);
    if (matrix.stride[1] != 1 || matrix.extent[0] <= 0 || matrix.extent[1] <= 0) return;
    data_ = matrix.data;
    pitch_ = matrix.stride[0] * Index{sizeof(T)};
    width_ = matrix.extent[1] * Index{sizeof(T)};
    left_ = matrix.extent[0] * detail::ceil_div(width_, line_bytes);
    each_ = detail::ceil_div(left_, turns);
  }

  KILN_INLINE void advance() {
    for (Index i = smaller(each_, left_); i > 0; --i, --left_) {
      prefetch(data_, row_ + column_);
      column_ += line_bytes;
      if (column_ < width_) continue;
      column_ = 0;
      row_ += pitch_;
    }
  }

 private:
  const void* data_ = nullptr;
  Index pitch_ = 0, width_ = 0, left_ = 0, each_ = 0, row_ = 0, column_ = 0;
};

// The same for the operands of the next task of a batch, if they are dense. A task of one small
// matrix is over before the processor's own prefetcher has found its way. On Zen 5, asking for the
// first level is faster by a tenth or more, even where the operands do not fit there.
class NextTask {
 public:
  NextTask(const Operands& next, Index turns)
      : next_(next), each_(turns > 0 ? std::max(next.bytes[0], next.bytes[1]) / turns + 1 : 0) {}

  KILN_INLINE void advance() {
    for (const Index end = done_ + each_; done_ < end; done_ += line_bytes) {
      if (done_ < next_.bytes[0]) prefetch<1>(next_.data[0], done_);
      if (done_ < next_.bytes[1]) prefetch<1>(next_.data[1], done_);
    }
  }

 private:
  Operands next_;
  Index each_, done_ = 0;
};

}  // namespace
}  // namespace kiln::host
