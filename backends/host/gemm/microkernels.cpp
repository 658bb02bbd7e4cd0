#include "gemm/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "blocks/microtile.hpp"
#include "gemm/interleaved.hpp"
#include "gemm/tiny.hpp"
#include "gemm/unpacked.hpp"

namespace kiln::host {
namespace {

// c = alpha·sums + beta·c.
template <class T, class Out>
void store_sums(Lines<const T> sums, const Strided<Out, 2>& c, T alpha, T beta) {
  const Index n = c.extent[1];
  const Index along = c.stride[1];
  for (Index i = 0; i < c.extent[0]; ++i) {
    for (Index j = 0; j < n; j += lanes<T>) {
      Out* const to = &c(i, j);
      Vec<T> v = broadcast(alpha) * load_some(sums.data + i * sums.pitch + j, n - j);
      if (beta != 0) v = multiply_add(broadcast(beta), load_some(to, n - j, along), v);
      store_some(to, v, n - j, along);
    }
  }
}

// Dot products of `Rows` rows of a with a few contiguous columns of b, with k along the lanes. They
// are added to `sums`, which has lines of `thin_columns`. The memory `ahead` bytes on from each
// column is prefetched, at a fraction `pace` of the speed of reading.
template <int Rows, class In, class T>
void add_dots(Lines<const T> a, const In* const (&b)[thin_vectors], Index depth, Index ahead,
              Index pace, T* sums) {
  Vec<T> sum[Rows][thin_vectors];
  KILN_UNROLLED
  for (int at = 0; at < Rows * thin_vectors; ++at)
    sum[at / thin_vectors][at % thin_vectors] = zeros<T>();
  const auto add = [&](Index k, const auto& column) {
    Vec<T> right[thin_vectors];
    KILN_UNROLLED
    for (int j = 0; j < thin_vectors; ++j) right[j] = column(j);
    KILN_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      const Vec<T> left = load(a.data + i * a.pitch + k);
      KILN_UNROLLED
      for (int j = 0; j < thin_vectors; ++j) sum[i][j] = multiply_add(left, right[j], sum[i][j]);
    }
  };
  Index k = 0;
  for (; k + lanes<T> <= depth; k += lanes<T>, ahead += pace) {
    KILN_UNROLLED
    for (const In* column : b) prefetch(column, ahead);
    add(k, [&](int j) { return load(b[j] + k); });
  }
  if (k < depth) {
    Vec<T> edge[thin_vectors];
    for (int j = 0; j < thin_vectors; ++j) edge[j] = load_some(b[j] + k, depth - k);
    add(k, [&](int j) { return edge[j]; });
  }
  KILN_UNROLLED
  for (int at = 0; at < Rows * thin_vectors; ++at)
    sums[at / thin_vectors * thin_columns + at % thin_vectors] +=
        add_lanes(sum[at / thin_vectors][at % thin_vectors]);
}

// Adds a·b to `sums`, reading b from memory once.
template <class In, class T>
void add_thin_product(Lines<const T> a, Index m, const Strided<const In, 2>& b, T* sums) {
  static_assert(thin_columns % thin_vectors == 0);
  const Index depth = b.extent[0];
  const Index n = b.extent[1];
  // Each pass over a few columns prefetches its share of the next few.
  const Index passes = m / 4 + m / 2 % 2 + m % 2;
  const Index pace = detail::ceil_div(lanes<T> * sizeof(In), passes);
  for (Index j = 0; j < n; j += thin_vectors) {
    const In* columns[thin_vectors];
    for (int at = 0; at < thin_vectors; ++at) columns[at] = &b(0, smaller(j + at, n - 1));
    Index ahead = thin_vectors * b.stride[1] * Index{sizeof(In)};
    for (Index i = 0; i < m; ahead += depth / lanes<T> * pace) {
      const Index rows = m - i >= 4 ? 4 : smaller(m - i, 2);
      const auto add = rows == 4   ? add_dots<4, In, T>
                       : rows == 2 ? add_dots<2, In, T>
                                   : add_dots<1, In, T>;
      add({a.data + i * a.pitch, a.pitch}, columns, depth, ahead, pace,
          sums + i * thin_columns + j);
      i += rows;
    }
  }
}

// Leaves a·bᵀ in the workspace, as a column of patches for each panel.
template <class In, class T>
void multiply_patches(const Strided<const In, 2>& a, const Strided<const In, 2>& b, T* strips,
                      T* sums) {
  const Index height = round_up(a.extent[0], patch_rows);
  for_each_patch(a, b, slice_depth(a.extent[1]), strips,
                 [&](Index i, Index j, Index k, const T* strip, const T* panel, Index slice) {
                   const Lines<T> to{sums + j * height + i * panel_width<T>, panel_width<T>};
                   add_product<Summation::running>(
                       strip, panel, slice, b.extent[0] - j, T{1},
                       k == 0 ? lines_of_zeros<T>() : Lines<const T>{to.data, to.pitch}, to);
                 });
}

template <class In, class Out>
struct Products final : ProductMicrokernels<In, Out> {
  using T = Accumulator<Out>;

  void multiply_tile(const GemmProblem<In, Out>& p, void* work) const override {
    const Index m = p.c.extent[0];
    T* const strips = static_cast<T*>(work);
    T* const sums = strips + strips_work_bytes<T>(m) / sizeof(T);
    multiply_patches(p.a, transposed(p.b), strips, sums);
    for (Index j = 0; j < p.c.extent[1]; j += panel_width<T>) {
      store_sums<T>({sums + j * round_up(m, patch_rows), panel_width<T>},
                    block(p.c, 0, j, m, panel_width<T>), p.alpha, p.beta);
    }
  }

  void multiply_thin(const GemmProblem<In, Out>& p, void* work) const override {
    const auto [m, length] = p.a.extent;
    const Index depth = thin_slice(length);
    const Lines<T> a{static_cast<T*>(work), thin_work_bytes<T>(1, length) / Index{sizeof(T)}};
    T sums[thin_rows * thin_columns];
    std::fill_n(sums, m * thin_columns, T{0});
    for (Index k = 0; k < length; k += depth) {
      for (Index i = 0; i < m; ++i)
        widen_line(&p.a(i, k), smaller(depth, length - k), p.a.stride[1], a.data + i * a.pitch);
      add_thin_product<In, T>({a.data, a.pitch}, m, block(p.b, k, 0, depth, thin_columns), sums);
    }
    store_sums<T>({sums, thin_columns}, p.c, p.alpha, p.beta);
  }
};

template <class T>
struct Batches final : BatchMicrokernels<T> {
  void multiply_each(const BatchedGemmProblem<T, T>& p) const override {
    is_tiny(p) ? multiply_tiny(p) : UnpackedProducts<T>(p).run();
  }
  void multiply_interleaved(const BatchedGemmProblem<T, T>& p) const override {
    for (Index first = 0; first < p.batch(); first += lanes<T>)
      InterleavedProducts<T>(p, first).run();
  }
};

constexpr GemmFamily family{&object<Products<half, half>>,
                            &object<Products<half, float>>,
                            &object<Products<bfloat16, bfloat16>>,
                            &object<Products<bfloat16, float>>,
                            &object<Products<float, float>>,
                            &object<Products<double, double>>,
                            &object<Batches<float>>,
                            &object<Batches<double>>};

}  // namespace

KILN_TARGET_END

template <>
const GemmFamily& built_for<GemmFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
