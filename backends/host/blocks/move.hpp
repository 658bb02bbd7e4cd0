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

template <class T>
KILN_INLINE T lane_of(const Vec<T>& v, Index lane) {
  T all[lanes<T>];
  store(all, v);
  return all[lane];
}

// The sum of the lanes, pairwise.
template <class T>
KILN_INLINE T add_lanes(Vec<T> v) {
  KILN_UNROLLED
  for (int count = lanes<T>; count > 1; count /= 2) v = add_pairs(v, v);
  return lane_of<T>(v, 0);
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

// The same for up to a vector's worth that are contiguous, and without a branch for floats and
// doubles.
template <class In>
KILN_INLINE Vec<Accumulator<In>> load_first(const In* from, int count) {
  if constexpr (detail::is_real<In>) return load_masked(from, count);
  return load_some(from, count);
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

// The partial squares of the two functions below. Inlined in their loops, these would have every
// address worked out and spilled beforehand, which costs small matrices a tenth or more of their
// time.
template <class In, class T>
__attribute__((noinline)) void gather_edge(const In* from, Index down, Index rows, int columns,
                                           T* to, Index pitch) {
  Vec<T> v[lanes<T>];
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i)
    v[i] = i < rows ? load_first(from + i * down, columns) : zeros<T>();
  transpose(v);
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) {
    if (i < columns) store(to + i * pitch, v[i]);
  }
}

template <class T>
__attribute__((noinline)) void scatter_edge(const T* from, Index pitch, int columns, T* to,
                                            Index down, Index rows) {
  Vec<T> v[lanes<T>];
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) v[i] = i < columns ? load(from + i * pitch) : zeros<T>();
  transpose(v);
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) {
    if (i < rows) store_first(to + i * down, v[i], columns);
  }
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
  Index k = 0;
  for (; rows == lanes<T> && k + lanes<T> <= length; k += lanes<T>) {
    Vec<T> v[lanes<T>];
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) v[i] = load(data + i * down + k);
    transpose(v);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) store(to + (k + i) * pitch, v[i]);
  }
  for (; k < length; k += lanes<T>)
    gather_edge(data + k, down, rows, static_cast<int>(smaller(lanes<T>, length - k)),
                to + k * pitch, pitch);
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
  Index k = 0;
  for (; rows == lanes<T> && k + lanes<T> <= length; k += lanes<T>) {
    Vec<T> v[lanes<T>];
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) v[i] = load(from + (k + i) * pitch);
    transpose(v);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) store(data + i * down + k, v[i]);
  }
  for (; k < length; k += lanes<T>)
    scatter_edge(from + k * pitch, pitch, static_cast<int>(smaller(lanes<T>, length - k)), data + k,
                 down, rows);
}

}  // namespace
}  // namespace kiln::host
