#pragma once

// Scans down the pairwise tree, on squares that are transposed so that each lane has a run of its
// own: a part of one long vector, or one of several rows.

#include "blocks/pairwise.hpp"

namespace kiln::host {
namespace {

// `detail::pairwise_scan` in each lane, in place.
template <int Count, class T>
KILN_INLINE Vec<T> scan_vectors(Vec<T>* v, Vec<T> carry, bool inclusive) {
  if constexpr (Count == 1) {
    const Vec<T> own = *v;
    *v = inclusive ? carry + own : carry;
    return own;
  } else {
    const Vec<T> left = scan_vectors<Count / 2>(v, carry, inclusive);
    return left + scan_vectors<Count / 2>(v + Count / 2, carry + left, inclusive);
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
  T sums[lanes<T>], carries[lanes<T>];
  store(sums, add_vectors<lanes<T>>([&](int i) KILN_INLINED { return v[i]; }));
  const T total =
      detail::pairwise_scan<lanes<T>>(sums, carry, [&](int i, T before) { carries[i] = before; });
  scan_vectors<lanes<T>>(v, load(carries), inclusive);
  store_transposed(y, lanes<T>, v);
  return total;
}

template <class T>
T scan_vector(ScanKind kind, const T* x, T* y, Index n, T carry) {
  constexpr Index square = Index{lanes<T>} * lanes<T>;
  detail::PrefixStream<T> stream(carry);
  for (; n >= square; n -= square, x += square, y += square)
    carry = stream.add(scan_square(kind == ScanKind::inclusive, x, y, carry));
  return detail::SerialWorker<T>{}.scan(detail::Terms<T, T>{{row_major(x, n)}}, carry,
                                        detail::Prefixes<T>{kind, row_major(y, n)});
}

// A vector's worth of rows.
template <class T>
class RowScans {
 public:
  RowScans(const SegmentedScanProblem<T, T>& p, Index first)
      : p_(p),
        first_(first),
        has_whole_squares_(p.x.stride[1] == 1 && p.y.stride[1] == 1 &&
                           first + lanes<T> <= p.x.extent[0]) {}

  void run() const { scan(0, p_.x.extent[1], zeros<T>()); }

 private:
  // Of n columns from this one on. Returns their sums.
  Vec<T> scan(Index column, Index n, Vec<T> carry) const {
    const bool keeps_totals = p_.totals.data != nullptr && column + n == p_.x.extent[1];
    if (n == lanes<T> && has_whole_squares_ && !keeps_totals) return scan_whole(column, carry);
    if (n <= lanes<T>) return scan_few(column, n, carry, keeps_totals);
    const Index left = left_subtree(n);
    const Vec<T> front = scan(column, left, carry);
    return front + scan(column + left, n - left, carry + front);
  }

  Vec<T> scan_whole(Index column, Vec<T> carry) const {
    prefetch_square(p_.x, column, lanes<T>);
    prefetch_square(p_.y, column, lanes<T>);
    Vec<T> v[lanes<T>];
    load_transposed(&p_.x(first_, column), p_.x.stride[0], v);
    const Vec<T> sum = scan_vectors<lanes<T>>(v, carry, p_.kind == ScanKind::inclusive);
    store_transposed(&p_.y(first_, column), p_.y.stride[0], v);
    return sum;
  }

  Vec<T> scan_few(Index column, Index n, Vec<T> carry, bool keeps_totals) const {
    const bool inclusive = p_.kind == ScanKind::inclusive;
    T square[lanes<T>][lanes<T>];
    prefetch_square(p_.x, column, n);
    prefetch_square(p_.y, column, n);
    gather_columns(block(p_.x, first_, column, lanes<T>, n), square[0], lanes<T>);
    Vec<T> v[lanes<T>];
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) v[i] = i < n ? load(square[i]) : zeros<T>();
    const Vec<T> last = inclusive ? zeros<T>() : load(square[n - 1]);
    const Vec<T> sum = scan_vectors<lanes<T>>(v, carry, inclusive);
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) store(square[i], v[i]);
    scatter_columns<T>(square[0], lanes<T>, block(p_.y, first_, column, lanes<T>, n));
    if (keeps_totals)
      store_some(&p_.totals(first_), load(square[n - 1]) + last, p_.totals.size() - first_,
                 p_.totals.stride[0]);
    return sum;
  }

  // As much of later rows: in the order of memory if they are dense, and otherwise the same
  // columns.
  template <class U>
  KILN_INLINE void prefetch_square(const Strided<U, 2>& all, Index column, Index n) const {
    const bool by_rows = all.stride[1] == 1;
    const bool dense = by_rows && all.stride[0] == all.extent[1];
    const Index pitch = all.stride[by_rows ? 0 : 1] * Index{sizeof(T)};
    const Index ahead =
        by_rows ? std::max<Index>(lanes<T> * pitch, read_ahead_bytes) : 4 * line_bytes;
    const Index step = dense ? n * Index{sizeof(T)} : pitch;
    const Index skipped = dense ? column * (lanes<T> - 1) * Index{sizeof(T)} : 0;
    for (Index at = 0; at < (by_rows ? lanes<T> : n) * step;
         at += std::max<Index>(step, line_bytes))
      prefetch(&all(first_, column), skipped + ahead + at);
  }

  const SegmentedScanProblem<T, T>& p_;
  Index first_;
  bool has_whole_squares_;
};

}  // namespace
}  // namespace kiln::host
