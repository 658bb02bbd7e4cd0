// Known answers for the sum and the scan. The terms are the steps of a sequence of small integers,
// so every partial sum is exact in every type.

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

using detail::convert;

template <class In, class Out>
struct Steps {
  Strided<const In, 1> x;
  std::vector<Out> prefix;
  Answer total;

  Steps(Trials& trials, Index bytes) : prefix(bytes / sizeof(In) + 77) {
    const auto n = static_cast<Index>(prefix.size());
    std::vector<In> terms(n);
    detail::Accumulator<Out> sum = 0;
    for (Index i = 0; i < n; ++i) {
      terms[i] = convert<In>(1 + scattered(i, 100) - (i == 0 ? 0 : 1 + scattered(i - 1, 100)));
      sum += convert<decltype(sum)>(terms[i]);
      prefix[i] = convert<Out>(sum);
    }
    x = row_major(trials.upload(terms), n);
    total = trials.expect<Out>({prefix.back()});
  }
};

template <class In, class Out>
void try_sum(Trials& trials, ops::Type<SumProblem<In, Out>> /*types*/) {
  const Steps<In, Out> steps(trials, 1 << 20);
  trials.run(SumProblem<In, Out>{steps.x, static_cast<Out*>(steps.total.memory)}, {steps.total});
  trials.release();
}

template <class In, class Out>
void try_scan(Trials& trials, ops::Type<SumProblem<In, Out>> /*types*/, Index bytes) {
  const Steps<In, Out> steps(trials, bytes);
  const Answer y = trials.expect(steps.prefix);
  trials.run(ScanProblem<In, Out>{ScanKind::inclusive, steps.x,
                                  row_major(static_cast<Out*>(y.memory), steps.x.size()),
                                  static_cast<Out*>(steps.total.memory)},
             {y, steps.total});
  trials.release();
}

}  // namespace

template <>
void known_answers<ops::Sum>(Trials& trials) {
  ops::Sum::Problems::for_each([&](auto types) { try_sum(trials, types); });
}

template <>
void known_answers<ops::Scan>(Trials& trials) {
  ops::Sum::Problems::for_each([&](auto types) { try_scan(trials, types, 1 << 20); });
  try_scan(trials, ops::Type<SumProblem<float, float>>{},
           3 << 20);  // A long x is read in another way.
}

}  // namespace kiln::cuda::check
