#include <kiln/cuda/update.hpp>

#include "cholesky/groups.hpp"
#include "cholesky/kernels.hpp"
#include "runtime/try.hpp"

namespace kiln::cuda {
namespace {

// Contiguous matrices whose lines run along the slowest index of `like`. The same entry of
// neighbouring lines is then one long run in a batch-fastest layout, however small the batch.
template <class T>
Copies<T> copies_at(void* memory, const CholeskyPlan& plan, const Strided<const T, 3>& like) {
  const Strided<T, 3> copies{static_cast<T*>(memory),
                             {like.extent[0], like.extent[1], like.extent[2]},
                             {plan.copy_entries, plan.copy_pitch, 1}};
  return {like.stride[1] < like.stride[2] ? copies : transposed(copies), plan.packed};
}

template <class T>
cudaError_t factor_group(const CholeskyProblem<T>& given, CholeskyVariant variant,
                         const CholeskyPlan& plan, void* memory, const Queue& queue) {
  const Copied copied{plan.copy_entries > 0 && is_batch_fastest(given.a),
                      plan.copy_entries > 0 && is_batch_fastest(given.l), plan.packed};
  const Copies<T> copies = copies_at<T>(memory, plan, copied.l ? given.l : given.a);
  CholeskyProblem<T> p = given;
  if (copied.a) {
    KILN_TRY(gather(given.a, copies, queue.stream));
    p.a = copies.matrices;
  } else if (copied.l) {
    // `scatter` reads whole sectors, and would otherwise read memory that nothing wrote.
    KILN_TRY(cudaMemsetAsync(memory, 0, plan.group * plan.copy_entries * sizeof(T), queue.stream));
  }
  if (copied.l) {
    p.l = copies.matrices;
    p.other = OtherTriangle::keep;
  }

  OtherTriangle scattered = given.other;
  switch (variant) {
    case CholeskyVariant::registers:
      KILN_TRY(factor_in_registers(p, queue.stream));
      break;
    case CholeskyVariant::one_tile:
      KILN_TRY(factor_one_tile(p, 0, copied, p.other != given.other ? given.l : Strided<T, 3>{},
                               queue.stream));
      scattered = OtherTriangle::keep;
      break;
    case CholeskyVariant::blocked:
      KILN_TRY(factor_blocked(p, queue.stream, queue.device.multiprocessors));
      break;
    case CholeskyVariant::tiles:
    case CholeskyVariant::fast_tiles: {
      // Full accuracy stands in for a fast kernel that is retired.
      p.accuracy = variant == CholeskyVariant::tiles ? Accuracy::full : Accuracy::fast;
      T* const scratch = static_cast<T*>(memory) + plan.group * plan.copy_entries;
      KILN_TRY(queue.device.capability == 100 ? sm100::factor_tiles(p, copied, scratch, queue)
                                              : sm90::factor_tiles(p, copied, scratch, queue));
      break;
    }
  }
  return copied.l ? scatter(copies, given.l, scattered, queue.stream) : cudaSuccess;
}

}  // namespace

template <class T>
cudaError_t enqueue(const CholeskyProblem<T>& problem, const Choice& choice, const Queue& queue) {
  const CholeskyProblem<T> all = detail::lower_form(problem);
  const CholeskyShape shape = shape_of(all);
  const CholeskyPlan plan =
      all.mixed ? CholeskyPlan{0, mixed_scratch_bytes(shape, all.mixed, choice, queue.device)}
                : plan_cholesky(shape, choice);
  std::shared_ptr<void> memory;
  if (plan.scratch_bytes > 0) {
    KILN_TRY(borrow(queue.stream, queue.workspace, Workspace::Part::scratch, plan.scratch_bytes,
                    memory));
  }
  for (Index first = 0; first < shape.batch;) {
    CholeskyProblem<T> group = all;
    auto variant = static_cast<CholeskyVariant>(choice.variant);
    if (all.mixed) {
      const CholeskyGroup next = plan_group(shape, all.mixed, first, choice, queue.device);
      group.mixed = next.mixed;
      variant = next.variant;
    } else {
      group = detail::part_of(all, first, plan.group);
    }
    KILN_TRY(factor_group(group, variant, plan, memory.get(), queue));
    first += detail::batch_of(group);
  }
  return cudaSuccess;
}

template <class T>
cudaError_t enqueue(const UpdateProblem<T>& p, const Choice& /*choice*/, const Queue& queue) {
  if (p.c.size() == 0 || p.left.size() == 0) return cudaSuccess;
  return queue.device.capability == 100 ? sm100::update_tiles(p, queue)
                                        : sm90::update_tiles(p, queue);
}

template cudaError_t enqueue(const UpdateProblem<float>&, const Choice&, const Queue&);
template cudaError_t enqueue(const UpdateProblem<double>&, const Choice&, const Queue&);
template cudaError_t enqueue(const CholeskyProblem<float>&, const Choice&, const Queue&);
template cudaError_t enqueue(const CholeskyProblem<double>&, const Choice&, const Queue&);

}  // namespace kiln::cuda
