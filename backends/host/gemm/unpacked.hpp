#pragma once

// Small products, straight from the caller's matrices. A patch is a few rows of c, whose last
// vector is masked. Only a b whose rows are not contiguous is packed.

#include "blocks/microtile.hpp"

namespace kiln::host {
namespace {

// Prefetches dense matrices a group or a few kilobytes ahead, in `turns` parts for each. They go to
// the first-level cache even if they overflow it: prefetching to the second is slower on Zen 5.
class ReadAhead {
 public:
  template <class U>
  ReadAhead(const Strided<U, 3>& all, Index group, Index turns) : data_(all.data) {
    const Index bytes =
        all.stride[0] == slice(all, 0).size() ? all.stride[0] * Index{sizeof(U)} : 0;
    at_ = std::max<Index>(group * bytes, 4096);
    each_ = bytes * 256 / turns;
  }

  KILN_INLINE void advance() {
    for (due_ += each_; due_ > 0; due_ -= Index{256} * line_bytes, at_ += line_bytes)
      prefetch<1>(data_, at_);
  }

 private:
  const void* data_;
  Index at_ = 0;
  Index each_ = 0, due_ = 0;  // In 256ths of a byte.
};

template <class T>
class UnpackedProducts {
 public:
  explicit UnpackedProducts(const BatchedGemmProblem<T, T>& p)
      : p_(p),
        packs_(!has_contiguous_rows(p.b)),
        runs_(detail::ceil_div(p.k(), 16 + p.k() / 20)),
        run_length_(detail::ceil_div(p.k(), runs_)),
        group_(smaller(detail::ceil_div(2048 / sizeof(T), largest()), largest_unpacked / p.k())),
        spreads_(may_spread && largest() * sizeof(T) >= 2048 && largest() * sizeof(T) <= 8192),
        ahead_{{p.a, group_, turns()}, {p.b, group_, turns()}, {p.c, group_, turns()}} {}

  // A patch is set up once for a group of matrices, which stay in the first-level cache.
  void run() {
    const Index n = p_.n();
    for (Index first = 0; first < p_.batch(); first += group_) {
      for (Index j = 0, width = 0; j < n; j += width) {
        // A last panel of one vector would be bound by its loads.
        const bool halves = n - j > panel_width<T> && n - j <= panel_width<T> + lanes<T>;
        width = halves ? (patch_vectors + 1) / 2 * lanes<T> : smaller(n - j, panel_width<T>);
        multiply_panel(first, j, width);
      }
    }
  }

 private:
  // Where a patch is large and its matrices are bound by memory, the prefetches of a partial sum
  // would come in too long a burst. They are then spread through it, one part every few steps of k.
  static constexpr bool may_spread = lanes<T> * sizeof(T) == line_bytes;
  static constexpr Index spread_steps = 4;

  // The first of each operand's entries for one patch of a group.
  struct Patches {
    const T* a;
    Lines<const T> b;
    Index b_step;  // From one matrix to the next.
    T* c;
    Index matrices, rows;
    int last;  // The lanes of the last vector.
  };

  Index largest() const { return std::max({p_.m() * p_.k(), p_.k() * p_.n(), p_.m() * p_.n()}); }

  // How many times a matrix's patches prefetch.
  Index turns() const {
    using detail::ceil_div;
    const Index last_run = p_.k() - (runs_ - 1) * run_length_;
    const Index spread =
        (runs_ - 1) * ceil_div(run_length_, spread_steps) + ceil_div(last_run, spread_steps);
    return ceil_div(p_.m(), patch_rows) * ceil_div(p_.n(), panel_width<T>) *
           (spreads_ ? spread : runs_);
  }

  KILN_INLINE void multiply_panel(Index first, Index j, Index width) {
    Patches at{&p_.a(first, 0, 0),
               {&p_.b(first, 0, j), p_.b.stride[1]},
               p_.b.stride[0],
               &p_.c(first, 0, j),
               smaller(group_, p_.batch() - first),
               p_.m(),
               static_cast<int>((width - 1) % lanes<T> + 1)};
    if (packs_) {
      const bool shared = at.b_step == 0;
      at.b = {panel_, panel_width<T>};
      at.b_step = shared ? 0 : p_.k() * panel_width<T>;
      for (Index i = 0; i < (!shared ? at.matrices : first == 0 || width < p_.n() ? 1 : 0); ++i)
        pack_panel(segment(transposed(slice(p_.b, first + i)), j, width), panel_ + i * at.b_step);
    }
    with_vectors<T>(width, [&](auto count) KILN_INLINED {
      for (; at.rows > 0; at.rows -= patch_rows) {
        spreads_ ? multiply_rows<count, may_spread>(at) : multiply_rows<count, false>(at);
        at.a += smaller(at.rows - 1, patch_rows) * p_.a.stride[1];
        at.c += smaller(at.rows - 1, patch_rows) * p_.c.stride[1];
      }
    });
  }

  template <int Count, bool Spread>
  KILN_INLINE void multiply_rows(const Patches& at) {
    at.rows > patch_rows / 2 ? multiply_patches<patch_rows, Count, Spread>(at)
                             : multiply_patches<patch_rows / 2, Count, Spread>(at);
  }

  KILN_INLINE void read_ahead() {
    KILN_UNROLLED
    for (ReadAhead& next : ahead_) next.advance();
  }

  // Rows past the last repeat it, and are not stored.
  template <int Rows, int Count, bool Spread>
  __attribute__((noinline)) void multiply_patches(const Patches at) {
    const BatchedGemmProblem<T, T> p = p_;
    Index row[Rows];
    KILN_UNROLLED
    for (int i = 0; i < Rows; ++i) row[i] = smaller(i, at.rows - 1) * p.a.stride[1];
    for (Index matrix = 0; matrix < at.matrices; ++matrix) {
      alignas(line_bytes) T earlier[Rows * Count][lanes<T>];
      Vec<T> sum[Rows * Count];
      for (Index k = 0;; k += run_length_) {
        if (!Spread) read_ahead();
        add_run<Rows, Count, Spread>(sum, at.a + matrix * p.a.stride[0] + k * p.a.stride[2], row,
                                     p.a.stride[2],
                                     {at.b.data + matrix * at.b_step + k * at.b.pitch, at.b.pitch},
                                     smaller(run_length_, p.k() - k), at.last);
        if (k > 0) {
          KILN_UNROLLED
          for (int i = 0; i < Rows * Count; ++i) sum[i] = sum[i] + load(earlier[i]);
        }
        if (k + run_length_ >= p.k()) break;
        KILN_UNROLLED
        for (int i = 0; i < Rows * Count; ++i) store(earlier[i], sum[i]);
        // Keeps the compiler from holding `earlier` in registers, which the next run needs.
        asm volatile("" : : "r"(earlier) : "memory");
      }
      store_patch<Rows, Count>(sum, {at.c + matrix * p.c.stride[0], p.c.stride[1]}, at, p.alpha,
                               p.beta);
    }
  }

  template <int Rows, int Count, bool Spread>
  KILN_INLINE void add_run(Vec<T>* sum, const T* a, const Index* row, Index along, Lines<const T> b,
                           Index length, int last) {
    KILN_UNROLLED
    for (int i = 0; i < Rows * Count; ++i) sum[i] = zeros<T>();
    for (Index k = 0; k < length; ++k) {
      if (Spread && k % spread_steps == 0) read_ahead();
      const T* const line = b.data + k * b.pitch;
      const T* const column = a + k * along;
      Vec<T> right[Count];
      KILN_UNROLLED
      for (int j = 0; j < Count; ++j)
        right[j] =
            j < Count - 1 ? load(line + j * lanes<T>) : load_masked(line + j * lanes<T>, last);
      KILN_UNROLLED
      for (int i = 0; i < Rows; ++i) {
        const auto left = broadcast(column[row[i]]);
        KILN_UNROLLED
        for (int j = 0; j < Count; ++j)
          sum[i * Count + j] = multiply_add(left, right[j], sum[i * Count + j]);
      }
    }
  }

  // Every load comes before the stores. A masked one would wait for a store to the row before.
  template <int Rows, int Count>
  static KILN_INLINE void store_patch(Vec<T>* sum, Lines<T> c, const Patches& at, T alpha, T beta) {
    const auto place = [&](int i) KILN_INLINED {
      return c.data + i / Count * c.pitch + i % Count * lanes<T>;
    };
    KILN_UNROLLED
    for (int i = 0; i < Rows * Count; ++i) sum[i] = broadcast(alpha) * sum[i];
    if (beta != 0) {
      KILN_UNROLLED
      for (int i = 0; i < Rows * Count; ++i) {
        if (i / Count >= at.rows) break;
        const Vec<T> old = i % Count < Count - 1 ? load(place(i)) : load_masked(place(i), at.last);
        sum[i] = multiply_add(broadcast(beta), old, sum[i]);
      }
    }
    KILN_UNROLLED
    for (int i = 0; i < Rows * Count; ++i) {
      if (i / Count >= at.rows) break;
      i % Count < Count - 1 ? store(place(i), sum[i]) : store_first(place(i), sum[i], at.last);
    }
  }

  const BatchedGemmProblem<T, T>& p_;
  bool packs_;
  Index runs_, run_length_;  // Partial sums, as few as GEMM's rule allows.
  Index group_;
  bool spreads_;
  ReadAhead ahead_[3];
  alignas(line_bytes) T panel_[largest_unpacked * panel_width<T>];
};

}  // namespace
}  // namespace kiln::host
