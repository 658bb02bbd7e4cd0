// A complex sum or scan has the bits of the real ones of its parts, which the other cases hold to
// the rule. A dot product has those of the sum of its rounded terms.

#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

template <class T>
std::vector<Real<T>> part_of(const std::vector<T>& numbers, int part) {
  std::vector<Real<T>> parts;
  parts.reserve(numbers.size());
  for (const T number : numbers) parts.push_back(part == 0 ? number.re : number.im);
  return parts;
}

class ComplexSumFixture : public OnTarget {
 protected:
  // `make(x, y, totals)` gives the problem, for x and y of `rows` by n and `results` totals.
  template <class In, class Out, class Make>
  void expect_parts(Index rows, Index n, Index results, Layout layout, const Make& make) const {
    // The hand-written kernels leave rows that lie by columns, and segments whose parts lie apart.
    const bool has_segments = results != rows;
    const bool covered = has_cuda_kernels() && (rows == 1 || layout != Layout::left);
    bool ran = true;
    const auto outputs = [&](const auto& values, auto zero) {
      const Array<typename std::decay_t<decltype(values)>::value_type, 2> x(target(), {rows, n},
                                                                            layout);
      const Array<decltype(zero), 2> y(target(), {rows, n}, layout);
      const Array<decltype(zero), 1> totals(target(), {results}, layout);
      ran &= run_if(covered && !(has_segments && is_complex<decltype(zero)>),
                    make(*x.set(values), *y.fill(0), *totals.fill(0)));
      return std::pair(y.get(), totals.get());
    };
    const std::vector<In> x = random_values<In>(rows * n, n);
    const auto [y, totals] = outputs(x, Out{});
    if (!ran) return;
    for (const int part : {0, 1}) {
      const auto [real_y, real_totals] = outputs(part_of(x, part), Real<Out>{});
      EXPECT_TRUE(same_bits(part_of(y, part), real_y)) << rows << " x " << n;
      EXPECT_TRUE(same_bits(part_of(totals, part), real_totals)) << rows << " x " << n;
    }
  }

  template <class In, class Out>
  void expect_dot(Index rows, Index n, Layout layout) const {
    const std::vector<In> x = random_values<In>(rows * n, 1), y = random_values<In>(rows * n, 2);
    const Array<In, 2> left(target(), {rows, n}, layout), right(target(), {rows, n});
    const Array<Out, 1> dots(target(), {rows}, layout), sums(target(), {rows});
    const bool by_columns = layout == Layout::left && rows > 1 && n > 1;
    if (!run_if(has_cuda_kernels() && !by_columns,
                DotProblem<In, Out>{*left.set(x), *right.set(y), *dots}))
      return;

    std::vector<Out> terms(x.size());
    for (std::size_t at = 0; at < x.size(); ++at) {
      const auto times = [](Real<Out> a, Real<Out> b) -> Real<Out> {
        const volatile Real<Out> rounded = a * b;
        return rounded;
      };
      terms[at] = {times(x[at].re, y[at].re) + times(x[at].im, y[at].im),
                   times(x[at].re, y[at].im) - times(x[at].im, y[at].re)};
    }
    const Array<Out, 2> all(target(), {rows, n});
    run(SegmentedSumProblem<Out, Out>{*all.set(terms), *sums});
    EXPECT_TRUE(same_bits(dots.get(), sums.get())) << rows << " x " << n;
  }

  template <class Use>
  static void for_each_pair(const Use& use) {
    use(c64{}, c64{});
    use(c64{}, c128{});
    use(c128{}, c128{});
  }
};

template <class Array>
using ElementOf = std::decay_t<decltype(*std::declval<Array>().data)>;

KILN_SUITE(ComplexSums, ComplexSumFixture);

TEST_P(ComplexSums, KnownAnswers) {
  const Array<c64, 2> x(target(), {1, 2}), y(target(), {1, 2});
  const Array<c64, 1> result(target(), {1});
  run(DotProblem<c64, c64>{*x.set({{1, 2}, {0, -1}}), *y.set({{3, 4}, {5, 0}}), *result});
  EXPECT_EQ(result.get()[0], c64(11, 3));
  run(ScanProblem<c64, c64>{ScanKind::exclusive, slice(*x, 0), slice(*x, 0), result.data()});
  EXPECT_EQ(x.get(), (std::vector<c64>{0, {1, 2}}));
  EXPECT_EQ(result.get()[0], c64(1, 1));
}

TEST_P(ComplexSums, OfAVector) {
  for_each_pair([&](auto in, auto out) {
    for (const Index n : {0, 1, 100, 2049, 70001}) {
      const Layout layout = n == 100    ? Layout::strided
                            : n == 2049 ? Layout::misaligned
                                        : Layout::right;
      expect_parts<decltype(in), decltype(out)>(
          1, n, 1, layout, [](auto x, auto /*y*/, auto total) {
            return SumProblem<ElementOf<decltype(x)>, ElementOf<decltype(total)>>{slice(x, 0),
                                                                                  total.data};
          });
      // A real scan's bits depend on its kernel, and so on its strides. These sums are exact.
      std::vector<decltype(in)> ones(n, {1, -2});
      std::vector<decltype(out)> counts(n);
      for (int i = 0; i < n; ++i) counts[i] = from_double<decltype(out)>({i + 1.0, -2 * (i + 1.0)});
      const Array<decltype(in), 1> x(target(), {n}, layout);
      const Array<decltype(out), 1> y(target(), {n}, layout);
      run(ScanProblem<decltype(in), decltype(out)>{ScanKind::inclusive, *x.set(ones), *y});
      EXPECT_TRUE(y.get() == counts) << n;
    }
  });
}

TEST_P(ComplexSums, OfRowsAndSegments) {
  const Array<int, 1> starts(target(), {5});
  starts.set({0, 3, 3, 2500, 2600});
  for_each_pair([&](auto in, auto out) {
    for (const bool has_segments : {false, true}) {
      const Offsets offsets = has_segments ? Offsets(*starts) : Offsets();
      const auto check = [&](const auto& make) {
        for (const Layout layout : {Layout::right, Layout::left})
          expect_parts<decltype(in), decltype(out)>(has_segments ? 1 : 4, 2600, 4, layout, make);
      };
      check([&](auto x, auto /*y*/, auto totals) {
        return SegmentedSumProblem<ElementOf<decltype(x)>, ElementOf<decltype(totals)>>{x, totals,
                                                                                        offsets};
      });
      check([&](auto x, auto y, auto totals) {
        return SegmentedScanProblem<ElementOf<decltype(x)>, ElementOf<decltype(y)>>{
            ScanKind::exclusive, x, y, offsets, totals};
      });
    }
  });
}

// The longest go through scratch memory in several blocks.
TEST_P(ComplexSums, ADotProductConjugatesX) {
  for_each_pair([&](auto in, auto out) {
    for (const Index n : {0, 1, 37, 5000})
      expect_dot<decltype(in), decltype(out)>(30, n, all_layouts[n % 6]);
  });
  expect_dot<c64, c64>(2, target().capability() > 0 ? 4200001 : 70001, Layout::right);
}

}  // namespace
}  // namespace kiln::support
