#pragma once

#include "cases/fixture.hpp"
#include "support/summands.hpp"

namespace kiln::support {

// The documented order of a segment's scan, written plainly: the prefix before i is that before i
// without its lowest set bit, plus the pairwise sum of the elements between.
template <class Out, class In>
std::vector<Out> scan_by_bits(const std::vector<In>& x, ScanKind kind) {
  using Acc = detail::Accumulator<Out>;
  std::vector<Acc> subtree(x.size()), before(x.size());  // The largest subtree that ends at i.
  std::vector<Out> y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (i > 0) before[i] = before[i & (i - 1)] + subtree[i - 1];
    subtree[i] = detail::convert<Acc>(x[i]);
    y[i] = detail::convert<Out>(kind == ScanKind::inclusive ? before[i] + subtree[i] : before[i]);
    for (std::size_t reach = 1; (i & reach) != 0; reach *= 2) subtree[i] += subtree[i - reach];
  }
  return y;
}

class SegmentedFixture : public OnTarget {
 protected:
  // Rows of a matrix, or with offsets the segments of its one row.
  struct Cut {
    Index rows, n;
    Layout layout = Layout::right;
    std::vector<int> offsets{};

    static Cut segments(const std::vector<int>& lengths, Layout layout = Layout::right) {
      Cut cut{1, 0, layout, {0}};
      for (const int length : lengths) cut.offsets.push_back(cut.offsets.back() + length);
      cut.n = cut.offsets.back();
      return cut;
    }

    Index count() const { return offsets.empty() ? rows : static_cast<Index>(offsets.size()) - 1; }

    template <class T>
    std::vector<T> part(const std::vector<T>& all, Index at) const {
      const auto start = [&](Index i) {
        return offsets.empty() ? i * n : std::clamp<Index>(offsets[i], 0, n);
      };
      return {all.begin() + start(at), all.begin() + std::max(start(at), start(at + 1))};
    }

    friend std::ostream& operator<<(std::ostream& out, const Cut& cut) {
      return out << cut.count() << " vectors in " << cut.rows << " x " << cut.n << ", layout "
                 << int(cut.layout);
    }
  };

  bool has_kernel_for(const Cut& cut) const {
    const bool is_left = cut.layout == Layout::left || cut.layout == Layout::padded_left;
    return cut.offsets.empty() ? !is_left || cut.rows <= 1 || cut.n <= 1
                               : cut.layout != Layout::strided && cut.layout != Layout::padded_left;
  }

  Offsets upload_offsets(const Cut& cut) {
    if (cut.offsets.empty()) return {};
    return *offsets_.emplace(target(), std::array{static_cast<Index>(cut.offsets.size())})
                .set(cut.offsets);
  }

  template <class In, class Out>
  void check_sums(const Cut& cut) {
    SCOPED_TRACE(testing::Message() << typeid(Types<In, Out>).name() << ", sums of " << cut);
    const auto values = random_values<In, Out>(cut.rows * cut.n, cut.n);
    const Array<In, 2> x(target(), {cut.rows, cut.n}, cut.layout);
    const Array<Out, 1> results(target(), {cut.count()}, cut.layout);
    if (!run_if(has_kernel_for(cut),
                SegmentedSumProblem<In, Out>{*x.set(values), *results, upload_offsets(cut)}))
      return;
    std::vector<Out> expected;
    expected.reserve(cut.count());
    for (Index at = 0; at < cut.count(); ++at)
      expected.push_back(sum_by_levels<Out>(cut.part(values, at)));
    expect_same(results.get(), expected);
  }

  template <class In, class Out>
  void check_dots(const Cut& cut) {
    using Acc = detail::Accumulator<Out>;
    SCOPED_TRACE(testing::Message() << typeid(Types<In, Out>).name() << ", dots of " << cut);
    const auto left = random_values<In>(cut.rows * cut.n, 1),
               right = random_values<In>(cut.rows * cut.n, 2);
    const Array<In, 2> x(target(), {cut.rows, cut.n}, cut.layout);
    const Array<In, 2> y(target(), {cut.rows, cut.n},
                         cut.n % 2 == 0 ? cut.layout : Layout::padded_right);
    const Array<Out, 1> results(target(), {cut.rows});
    if (!run_if(has_kernel_for(cut), DotProblem<In, Out>{*x.set(left), *y.set(right), *results}))
      return;
    std::vector<Acc> products(left.size());
    for (std::size_t i = 0; i < left.size(); ++i)
      products[i] = detail::convert<Acc>(left[i]) * detail::convert<Acc>(right[i]);
    std::vector<Out> expected;
    expected.reserve(cut.rows);
    for (Index at = 0; at < cut.rows; ++at)
      expected.push_back(sum_by_levels<Out>(cut.part(products, at)));
    expect_same(results.get(), expected);
  }

  // An exclusive one is in place, if the types allow.
  template <class In, class Out>
  void check_scans(const Cut& cut, ScanKind kind) {
    SCOPED_TRACE(testing::Message()
                 << typeid(Types<In, Out>).name() << ", scans " << int(kind) << " of " << cut);
    const auto values = random_values<In, Out>(cut.rows * cut.n, cut.n);
    const Array<In, 2> x(target(), {cut.rows, cut.n}, cut.layout);
    Array<Out, 2> y(target(), {cut.rows, cut.n}, cut.layout);
    if constexpr (std::is_same_v<In, Out>) {
      if (kind == ScanKind::exclusive) y = x;
    }
    const Array<Out, 1> totals(target(), {cut.count()});
    if (!run_if(
            has_kernel_for(cut) && (cut.n > 0 || !cut.offsets.empty()),
            SegmentedScanProblem<In, Out>{kind, *x.set(values), *y, upload_offsets(cut), *totals}))
      return;
    std::vector<Out> expected, expected_totals;
    Verdict verdict;
    for (Index at = 0; at < cut.count(); ++at) {
      const auto part = cut.part(values, at);
      const auto prefixes = scan_by_bits<Out>(part, kind);
      verdict.wrong += judge_scan(part, prefixes, kind == ScanKind::inclusive).wrong;
      expected.insert(expected.end(), prefixes.begin(), prefixes.end());
      expected_totals.push_back(part.empty() ? Out{}
                                             : scan_by_bits<Out>(part, ScanKind::inclusive).back());
    }
    expect_right(verdict);
    expect_same(y.get(), expected);
    expect_same(totals.get(), expected_totals);
  }

  template <class In, class Out = In>
  void check_all(const Cut& cut) {
    check_sums<In, Out>(cut);
    check_scans<In, Out>(cut, cut.n % 2 == 0 ? ScanKind::inclusive : ScanKind::exclusive);
    if constexpr (detail::is_floating<In>) {
      if (cut.offsets.empty()) check_dots<In, Out>(cut);
    }
  }

  void check_every_type(const Cut& cut) {
    SegmentedTypes::for_each([&](auto types) {
      check_all<typename decltype(types)::Input, typename decltype(types)::Output>(cut);
    });
  }

 private:
  template <class T>
  static void expect_same(const std::vector<T>& found, const std::vector<T>& expected) {
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (value_of(found[i]) != value_of(expected[i]))
        FAIL() << "element " << i << " is " << value_of(found[i]) << ", not "
               << value_of(expected[i]);
    }
  }

  std::optional<Array<int, 1>> offsets_;
};

}  // namespace kiln::support
