// Known answers for rows and segments. The terms are small integers that mostly cancel, so every
// partial sum is exact in every type.

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

using detail::convert;

// `rows` rows of `length`, or with `cuts` the segments of one.
template <class In, class Out>
struct Vectors {
  Strided<const In, 2> x, ones;
  Offsets offsets;
  std::vector<Out> prefixes, sums;

  Vectors(Trials& trials, Index rows, Index length, std::vector<Index> cuts = {}) {
    if (!cuts.empty()) offsets = row_major(trials.upload(cuts), cuts.size());
    for (Index row = 0; !offsets && row <= rows; ++row) cuts.push_back(row * length);
    std::vector<In> terms;
    for (std::size_t at = 0; at + 1 < cuts.size(); ++at) {
      detail::Accumulator<Out> sum = 0;
      for (Index i = cuts[at]; i < cuts[at + 1]; ++i) {
        terms.push_back(convert<In>(scattered(i + 1, 100) - scattered(i, 100)));
        sum += convert<decltype(sum)>(terms.back());
        prefixes.push_back(convert<Out>(sum));
      }
      sums.push_back(convert<Out>(sum));
    }
    x = row_major(trials.upload(terms), rows, length);
    ones = {trials.upload(std::vector<In>{convert<In>(1)}), {rows, length}, {0, 0}};
  }

  Strided<Out, 1> one_for_each(const Answer& answer) const {
    return row_major(static_cast<Out*>(answer.memory), sums.size());
  }
};

template <class In, class Out>
void try_vectors(Trials& trials, ops::Type<SegmentedSumProblem<In, Out>> /*types*/,
                 const Vectors<In, Out>& v) {
  const Answer sums = trials.expect(v.sums);
  trials.run(SegmentedSumProblem<In, Out>{v.x, v.one_for_each(sums), v.offsets}, {sums});
}

template <class In, class Out>
void try_vectors(Trials& trials, ops::Type<DotProblem<In, Out>> /*types*/,
                 const Vectors<In, Out>& v) {
  const Answer sums = trials.expect(v.sums);
  if (!v.offsets) trials.run(DotProblem<In, Out>{v.x, v.ones, v.one_for_each(sums)}, {sums});
}

template <class In, class Out>
void try_vectors(Trials& trials, ops::Type<SegmentedScanProblem<In, Out>> /*types*/,
                 const Vectors<In, Out>& v) {
  const Answer y = trials.expect(v.prefixes);
  const Answer totals = trials.expect(v.sums);
  trials.run(SegmentedScanProblem<In, Out>{ScanKind::inclusive, v.x,
                                           row_major(static_cast<Out*>(y.memory), v.x.extent[0],
                                                     v.x.extent[1]),
                                           v.offsets, v.one_for_each(totals)},
             {y, totals});
}

template <template <class, class> class Problem, class In, class Out>
void try_types(Trials& trials, ops::Type<Problem<In, Out>> types) {
  try_vectors(trials, types, {trials, 700, 13});
  try_vectors(trials, types, {trials, 2, 9000});
  try_vectors(trials, types, {trials, 1, 3000, {0, 0, 7, 30, 300, 2900, 3000}});
  trials.release();
}

template <class Op>
void try_every_type(Trials& trials) {
  Op::Problems::for_each([&](auto types) { try_types(trials, types); });
}

}  // namespace

template <>
void known_answers<ops::SegmentedSum>(Trials& trials) {
  try_every_type<ops::SegmentedSum>(trials);
}

template <>
void known_answers<ops::SegmentedScan>(Trials& trials) {
  try_every_type<ops::SegmentedScan>(trials);
}

template <>
void known_answers<ops::Dot>(Trials& trials) {
  try_every_type<ops::Dot>(trials);
}

}  // namespace kiln::cuda::check
