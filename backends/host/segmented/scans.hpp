#pragma once

// Scans down the pairwise tree, on squares that are transposed so that each lane has a run of its
// own: a part of one long vector, or one of several rows.

#include "blocks/pairwise.hpp"

namespace kiln::host {
namespace {

// `detail::pairwise_scan` of numbers, or in each lane of vectors. y may be x.
template <int Count, class Value>
KILN_INLINE Value scan_subtree(bool inclusive, const Value* x, Value* y, Value carry) {
  if constexpr (Count == 1) {
    const Value own = *x;
    *y = inclusive ? carry + own : carry;
    return own;
  } else {
    constexpr int each = Count / 2;
    const Value left = scan_subtree<each>(inclusive, x, y, carry);
    return left + scan_subtree<each>(inclusive, x + each, y + each, carry + left);
  }
}

// Returns its sum.
template <class T>
T scan_square(bool inclusive, const T* x, T* y, T carry) {
  Vec<T> v[lanes<T>];
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) {
    prefetch(x + i * lanes<T>, read_ahead_bytes);
    prefetch(y + i * lanes<T>, read_ahead_bytes);
    v[i] = load(x + i * lanes<T>);
  }
  transpose(v);
  T carries[lanes<T>];
  store(carries, add_vectors<lanes<T>>([&](int i) KILN_INLINED { return v[i]; }));
  const T total = scan_subtree<lanes<T>>(false, carries, carries, carry);
  scan_subtree<lanes<T>>(inclusive, v, v, load(carries));
  transpose(v);
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) store(y + i * lanes<T>, v[i]);
  return total;
}

// Returns the prefix that follows the last element. The bits of n are its subtrees, from the
// highest.
template <bool Inclusive, class T>
KILN_INLINE T scan_short(const T* x, T* y, Index n, T carry) {
  const auto take = [&](auto count) KILN_INLINED {
    if ((n & count) == 0) return;
    carry += scan_subtree<count>(Inclusive, x, y, carry);
    x += count;
    y += count;
  };
  take(std::integral_constant<int, 8>{});
  take(std::integral_constant<int, 4>{});
  take(std::integral_constant<int, 2>{});
  take(std::integral_constant<int, 1>{});
  return carry;
}

template <bool Inclusive, class T>
T scan_long(const T* x, T* y, Index n, T carry) {
  constexpr Index square = Index{lanes<T>} * lanes<T>;
  detail::PrefixStream<T> squares(carry);
  for (; n >= square; n -= square, x += square, y += square)
    carry = squares.add(scan_square(Inclusive, x, y, carry));
  detail::PrefixStream<T> rest(carry);
  for (; n >= 16; n -= 16, x += 16, y += 16)
    carry = rest.add(scan_subtree<16>(Inclusive, x, y, carry));
  return scan_short<Inclusive>(x, y, n, carry);
}

// The totals may have no data.
template <bool Inclusive, class T>
void scan_each_segment(const T* x, T* y, const ShortSegments& segments,
                       const Strided<T, 1>& totals) {
  for (Index i = 0; i < segments.count; ++i) {
    const T* const from = x + segments.first[i];
    T* const to = y + segments.first[i];
    const Index n = segments.size[i];
    prefetch(from, read_ahead_bytes);
    prefetch(to, read_ahead_bytes);
    const T last = Inclusive || totals.data == nullptr || n == 0 ? 0 : from[n - 1];
    n < 16 ? scan_short<Inclusive>(from, to, n, T{0}) : scan_long<Inclusive>(from, to, n, T{0});
    if (totals.data != nullptr) totals(i) = n == 0 ? 0 : to[n - 1] + last;
  }
}

// A vector's worth of rows, in any layout.
template <class T>
class RowScans {
 public:
  RowScans(const SegmentedScanProblem<T, T>& p, Index first)
      : inclusive_(p.kind == ScanKind::inclusive),
        x_(segment(p.x, first, lanes<T>)),
        y_(segment(p.y, first, lanes<T>)),
        totals_(p.totals.data == nullptr ? Strided<T, 1>{} : segment(p.totals, first, lanes<T>)) {}

  void run() const {
    const Index n = x_.extent[1];
    for (Index i = 0; i < totals_.size(); ++i) totals_(i) = inclusive_ ? 0 : x_(i, n - 1);
    scan(0, n, zeros<T>());
    for (Index i = 0; i < totals_.size(); ++i) totals_(i) += y_(i, n - 1);
  }

 private:
  // Of n columns from this one on. Returns their sums.
  Vec<T> scan(Index column, Index n, Vec<T> carry) const {
    if (n <= lanes<T>) return scan_few(column, n, carry);
    const Index left = left_subtree(n);
    const Vec<T> front = scan(column, left, carry);
    return front + scan(column + left, n - left, carry + front);
  }

  __attribute__((noinline)) Vec<T> scan_few(Index column, Index n, Vec<T> carry) const {
    prefetch_square(x_, column, n);
    prefetch_square(y_, column, n);
    if (x_.stride[1] == 1 && y_.stride[1] == 1 && x_.extent[0] == lanes<T>)
      return scan_in_registers(&x_(0, column), &y_(0, column), static_cast<int>(n), carry);
    Vec<T> v[lanes<T>];
    T square[lanes<T>][lanes<T>];
    gather_columns(block(x_, 0, column, lanes<T>, n), square[0], lanes<T>);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) v[i] = i < n ? load(square[i]) : zeros<T>();
    const Vec<T> sum = scan_subtree<lanes<T>>(inclusive_, v, v, carry);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) store(square[i], v[i]);
    scatter_columns<T>(square[0], lanes<T>, block(y_, 0, column, lanes<T>, n));
    return sum;
  }

  KILN_INLINE Vec<T> scan_in_registers(const T* x, T* y, int n, Vec<T> carry) const {
    const Index x_pitch = x_.stride[0], y_pitch = y_.stride[0];
    Vec<T> v[lanes<T>];
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) v[i] = load_masked(x + i * x_pitch, n);
    transpose(v);
    const Vec<T> sum = scan_subtree<lanes<T>>(inclusive_, v, v, carry);
    transpose(v);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) store_first(y + i * y_pitch, v[i], n);
    return sum;
  }

  // As much of later rows: in the order of memory if they are dense, or else the same columns.
  template <class U>
  static KILN_INLINE void prefetch_square(const Strided<U, 2>& all, Index column, Index n) {
    const bool by_rows = all.stride[1] == 1;
    const bool dense = by_rows && all.stride[0] == all.extent[1];
    const Index pitch = all.stride[by_rows ? 0 : 1] * Index{sizeof(T)};
    const Index ahead =
        by_rows ? std::max<Index>(lanes<T> * pitch, read_ahead_bytes) : 4 * line_bytes;
    const Index step = dense ? n * Index{sizeof(T)} : pitch;
    const Index skipped = dense ? column * (lanes<T> - 1) * Index{sizeof(T)} : 0;
    for (Index at = 0; at < (by_rows ? lanes<T> : n) * step;
         at += std::max<Index>(step, line_bytes))
      prefetch(&all(0, column), skipped + ahead + at);
  }

  bool inclusive_;
  Strided<const T, 2> x_;
  Strided<T, 2> y_;
  Strided<T, 1> totals_;
};

}  // namespace
}  // namespace kiln::host
