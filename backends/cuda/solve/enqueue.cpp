#include "cholesky/groups.hpp"
#include "runtime/try.hpp"
#include "solve/kernels.hpp"

namespace kiln::cuda {
namespace {

template <class T>
cudaError_t solve_group(const CholeskySolveProblem<T>& p, const Choice& choice,
                        const Queue& queue) {
  if (detail::largest_of(p) == 0) return cudaSuccess;
  return static_cast<SolveVariant>(choice.variant) == SolveVariant::staged
             ? solve_staged(p, queue.stream)
             : solve_tiles(p, queue);
}

}  // namespace

template <class T>
cudaError_t enqueue(const CholeskySolveProblem<T>& problem, const Choice& choice,
                    const Queue& queue) {
  CholeskySolveProblem<T> p = detail::lower_form(problem);
  if (p.b.size() == 0) return cudaSuccess;
  if (!p.mixed) return solve_group(p, choice, queue);
  for (Index first = 0; first < problem.mixed.count; first += p.mixed.count) {
    p.mixed = group_at(problem.mixed, first, smallest_staged);
    const Choice own = choose(p, queue.device);
    KILN_TRY(solve_group(p, own ? own : choice, queue));
  }
  return cudaSuccess;
}

template cudaError_t enqueue(const CholeskySolveProblem<float>&, const Choice&, const Queue&);
template cudaError_t enqueue(const CholeskySolveProblem<double>&, const Choice&, const Queue&);

}  // namespace kiln::cuda
