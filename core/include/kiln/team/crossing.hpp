#pragma once

#include <Kokkos_Core.hpp>
#include <kiln/ops/cholesky/problem.hpp>

namespace kiln::detail {

struct Assign {
  template <class T>
  KOKKOS_INLINE_FUNCTION void operator()(T& target, T value) const {
    target = value;
  }
};

// A lane's part in copying the elements with j ≤ i + lead. It keeps to one place along the lines in
// memory, so that neighbouring lanes touch neighbouring elements, and crosses `count` of them from
// `first` on.
struct Crossing {
  bool by_rows;
  int place, first, count;

  // For the lanes that share a tile of this size, all powers of two.
  template <int Rows, int Columns, int Lanes>
  KOKKOS_INLINE_FUNCTION static Crossing of_tile(bool by_rows, int lane) {
    constexpr int each = Rows * Columns / Lanes;
    return by_rows ? Crossing{true, lane % Columns, lane / Columns * each, each}
                   : Crossing{false, lane % Rows, lane / Rows * each, each};
  }

  template <class T>
  KOKKOS_INLINE_FUNCTION void zero(const Strided<T, 2>& to) const {
    Run<T> out = run(to, first, 0, false);
    for (unsigned i = 0; i < out.length; ++i, out.at += out.step) *out.at = 0;
  }

  // What `from` lacks of `to` counts as the other triangle. It has `Depth` loads in flight, and
  // stores by `put(target, value)`.
  template <int Depth = 8, class From, class T, class Put = Assign>
  KOKKOS_INLINE_FUNCTION void copy(const Strided<From, 2>& from, const Strided<T, 2>& to,
                                   Index lead, OtherTriangle other, const Put& put = {}) const {
    for (int line = first; line < first + count; line += Depth) {
      Run<From> in = run(from, line, lead, true);
      Run<T> out = run(to, line, lead, other == OtherTriangle::keep);
      T values[Depth];
      KILN_UNROLL
      for (int i = 0; i < Depth; ++i, in.at += in.step) values[i] = in.has(i) ? *in.at : T{0};
      KILN_UNROLL
      for (int i = 0; i < Depth; ++i, out.at += out.step) {
        if (out.has(i)) put(*out.at, values[i]);
      }
    }
  }

 private:
  // The lane's elements from some line on. Each costs an addition and a comparison, since a team
  // that is alone on its core waits for every instruction.
  template <class T>
  struct Run {
    T* at;
    Index step;
    int skipped;
    unsigned length;

    KOKKOS_INLINE_FUNCTION bool has(int i) const {
      return static_cast<unsigned>(i - skipped) < length;
    }
  };

  template <class T>
  KOKKOS_INLINE_FUNCTION Run<T> run(const Strided<T, 2>& matrix, int line, Index lead,
                                    bool lower_only) const {
    const Strided<T, 2> m = by_rows ? matrix : transposed(matrix);
    int begin = line;
    int end = place < m.extent[1] ? static_cast<int>(smaller(first + count, m.extent[0])) : 0;
    if (lower_only) {
      const Index edge = by_rows ? place - lead : place + lead + 1;
      const auto turn = static_cast<int>(edge < line ? line : smaller(edge, end));
      begin = by_rows ? turn : begin;
      end = by_rows || end < turn ? end : turn;
    }
    return {m.data + line * m.stride[0] + place * m.stride[1], m.stride[0], begin - line,
            static_cast<unsigned>(end > begin ? end - begin : 0)};
  }
};

}  // namespace kiln::detail
