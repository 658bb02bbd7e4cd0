#include "cholesky/kernels.hpp"
#include "runtime/try.hpp"

namespace kiln::cuda {
namespace {

template <class T>
cudaError_t factor(const CholeskyProblem<T>& p, const Choice& choice, void* scratch,
                   const Queue& queue) {
  switch (static_cast<CholeskyVariant>(choice.variant)) {
    case CholeskyVariant::registers:
      return factor_in_registers(p, queue.stream);
    case CholeskyVariant::one_tile:
      return factor_one_tile(p, 0, queue.stream);
    case CholeskyVariant::blocked:
      return factor_blocked(p, queue.stream, queue.device.multiprocessors);
    case CholeskyVariant::tiles:
    case CholeskyVariant::fast_tiles:
      return sm90::factor_tiles(p, scratch, queue);
  }
  return cudaErrorInvalidValue;
}

template <class U>
Strided<U, 3> some_of(Strided<U, 3> matrices, Index first, Index count) {
  matrices.data += first * matrices.stride[0];
  matrices.extent[0] = std::min(count, matrices.extent[0] - first);
  return matrices;
}

// Contiguous matrices whose lines run along the slowest index of `like`. The same entry of
// neighbouring lines is then one long run in a batch-fastest layout, however small the batch.
template <class T>
Strided<T, 3> copies_at(void* memory, Index pitch, const Strided<const T, 3>& like) {
  const Index n = like.extent[1];
  const auto copies =
      block(row_major(static_cast<T*>(memory), like.extent[0], pitch, pitch), 0, 0, n, n);
  return like.stride[1] < like.stride[2] ? copies : transposed(copies);
}

}  // namespace

template <class T>
cudaError_t enqueue(const CholeskyProblem<T>& problem, const Choice& choice, const Queue& queue) {
  const CholeskyProblem<T> all = detail::lower_form(problem);
  const CholeskyPlan plan = plan_cholesky(shape_of(all), choice);
  std::shared_ptr<void> memory;
  if (plan.scratch_bytes > 0) {
    KILN_TRY(borrow(queue.stream, queue.workspace, Workspace::Part::scratch, plan.scratch_bytes,
                    memory));
  }
  void* const scratch = static_cast<char*>(memory.get()) + plan.copy_bytes;

  for (Index first = 0; first < all.info.size(); first += plan.group) {
    const auto a = some_of(all.a, first, plan.group);
    const auto l = some_of(all.l, first, plan.group);
    const bool gather = plan.copy_pitch > 0 && is_batch_fastest(a);
    const bool scatter = plan.copy_pitch > 0 && is_batch_fastest(l);
    const auto copies = copies_at<T>(memory.get(), plan.copy_pitch, scatter ? l : a);
    if (gather) KILN_TRY(regroup<T>(a, copies, OtherTriangle::keep, queue.stream));
    KILN_TRY(
        factor<T>({gather ? copies : a, scatter ? copies : l, segment(all.info, first, plan.group),
                   Triangle::lower, scatter ? OtherTriangle::keep : all.other, all.accuracy},
                  choice, scratch, queue));
    if (scatter) KILN_TRY(regroup<T>(copies, l, all.other, queue.stream));
  }
  return cudaSuccess;
}

template cudaError_t enqueue(const CholeskyProblem<float>&, const Choice&, const Queue&);
template cudaError_t enqueue(const CholeskyProblem<double>&, const Choice&, const Queue&);

}  // namespace kiln::cuda
