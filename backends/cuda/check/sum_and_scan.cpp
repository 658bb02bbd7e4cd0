// Known answers for the sum and the scan. The terms are the steps of a sequence of small integers,
// so every partial sum is exact in every type.

#include "check/trials.hpp"

namespace kiln::cuda::check {
namespace {

using detail::convert;

template <class In, class Out>
void try_summands(Trials& trials, Index bytes) {
  const Index n = bytes / Index{sizeof(In)} + 77;
  std::vector<In> x(n);
  std::vector<Out> prefix(n);
  detail::Accumulator<Out> sum = 0;
  for (Index i = 0; i < n; ++i) {
    x[i] = convert<In>(1 + scattered(i, 100) - (i == 0 ? 0 : 1 + scattered(i - 1, 100)));
    sum += convert<decltype(sum)>(x[i]);
    prefix[i] = convert<Out>(sum);
  }
  const Strided<const In, 1> terms = row_major(trials.upload(x), n);
  const Answer total = trials.expect<Out>({prefix.back()});
  const Answer y = trials.expect(std::move(prefix));
  trials.run(SumProblem<In, Out>{terms, static_cast<Out*>(total.memory)}, {total});
  trials.run(
      ScanProblem<In, Out>{ScanKind::inclusive, terms, row_major(static_cast<Out*>(y.memory), n),
                           static_cast<Out*>(total.memory)},
      {y, total});
  trials.release();
}

}  // namespace

void try_sums_and_scans(Trials& trials) {
#define KILN_TRY_SUMMANDS(In, Out) try_summands<In, Out>(trials, 1 << 20);
  KILN_FOR_EACH_SUMMAND(KILN_TRY_SUMMANDS)
  try_summands<float, float>(trials, 3 << 20);  // The scan reads a long x in another way.
}

}  // namespace kiln::cuda::check
