#pragma once

// Moves elements of any type and layout to and from vectors.

namespace kiln::host {
namespace {

using detail::Accumulator;
using detail::smaller;

template <class T>
KILN_INLINE Vec<T> zeros() {
  return broadcast(T{0});
}

// The sum of the lanes, pairwise.
template <class T>
KILN_INLINE T add_lanes(Vec<T> v) {
  KILN_UNROLLED
  for (int count = lanes<T>; count > 1; count /= 2) v = add_pairs(v, v);
  T all[lanes<T>];
  store(all, v);
  return all[0];
}

// The first `count` lanes, at any stride; the others are 0.
template <class In>
Vec<Accumulator<In>> load_slowly(const In* from, Index count, Index stride) {
  In elements[lanes<Accumulator<In>>] = {};
  for (Index i = 0; i < count; ++i) elements[i] = from[i * stride];
  return load(elements);
}

template <class In>
KILN_INLINE Vec<Accumulator<In>> load_some(const In* from, Index count, Index stride = 1) {
  if (stride == 1) {
    if (count >= lanes<Accumulator<In>>) return load(from);
    if constexpr (detail::is_real<In>) return load_masked(from, static_cast<int>(count));
  }
  return load_slowly(from, smaller(count, lanes<Accumulator<In>>), stride);
}

template <class Out, class T>
void store_slowly(Out* to, const Vec<T>& v, Index count, Index stride) {
  Out elements[lanes<T>];
  store(elements, v);
  for (Index i = 0; i < count; ++i) to[i * stride] = elements[i];
}

template <class Out, class T>
KILN_INLINE void store_some(Out* to, Vec<T> v, Index count, Index stride = 1) {
  if (stride == 1) {
    if (count >= lanes<T>) return store(to, v);
    if constexpr (detail::is_real<Out>) return store_masked(to, v, static_cast<int>(count));
  }
  store_slowly(to, v, smaller(count, lanes<T>), stride);
}

// Fills whole vectors, the last with zeros.
template <class In, class T>
KILN_INLINE void widen_line(const In* from, Index count, Index stride, T* to) {
  Index i = 0;
  for (; stride == 1 && i + lanes<T> <= count; i += lanes<T>) store(to + i, load(from + i));
  for (; i < count; i += lanes<T>) store(to + i, load_some(from + i * stride, count - i, stride));
}

// Makes each column of `from`, which has at most a vector's rows, the vector at `to + k * pitch`.
template <class In, class T>
void gather_columns(const Strided<const In, 2>& from, T* to, Index pitch) {
  const Index rows = from.extent[0];
  const Index length = from.extent[1];
  const Index down = from.stride[0];
  const Index along = from.stride[1];
  const In* const data = from.data;
  if (along != 1 || down == 1) {
    for (Index k = 0; k < length; ++k)
      store(to + k * pitch, load_some(data + k * along, rows, down));
    return;
  }
  for (Index k = 0; k < length; k += lanes<T>) {
    Vec<T> v[lanes<T>];
    if (rows == lanes<T> && k + lanes<T> <= length) {
      KILN_UNROLLED
      for (int i = 0; i < lanes<T>; ++i) v[i] = load(data + i * down + k);
      transpose(v);
      KILN_UNROLLED
      for (int i = 0; i < lanes<T>; ++i) store(to + (k + i) * pitch, v[i]);
    } else {
      Vec<T> edge[lanes<T>];
      for (int i = 0; i < lanes<T>; ++i)
        edge[i] = i < rows ? load_some(data + i * down + k, length - k) : zeros<T>();
      transpose(edge);
      for (int i = 0; i < smaller(lanes<T>, length - k); ++i) store(to + (k + i) * pitch, edge[i]);
    }
  }
}

// The reverse.
template <class T>
void scatter_columns(const T* from, Index pitch, const Strided<T, 2>& to) {
  const Index rows = to.extent[0];
  const Index length = to.extent[1];
  const Index down = to.stride[0];
  const Index along = to.stride[1];
  T* const data = to.data;
  if (along != 1 || down == 1) {
    for (Index k = 0; k < length; ++k)
      store_some(data + k * along, load(from + k * pitch), rows, down);
    return;
  }
  for (Index k = 0; k < length; k += lanes<T>) {
    Vec<T> v[lanes<T>];
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) v[i] = load(from + smaller(k + i, length - 1) * pitch);
    transpose(v);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) {
      if (i < rows) store_some(data + i * down + k, v[i], length - k);
    }
  }
}

// Into the second-level cache. The address need not be valid.
KILN_INLINE void prefetch(const void* base, Index bytes_on = 0) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + bytes_on;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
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

}  // namespace
}  // namespace kiln::host
