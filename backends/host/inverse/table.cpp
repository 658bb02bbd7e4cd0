// The microkernels of trsm form V = L⁻ᵀ in scratch memory, and those of syrk multiply it. A thread
// takes whole matrices if there are enough to go round. Otherwise all share each matrix's steps,
// which gives the same bits.

#include "runtime/launcher.hpp"
#include "syrk/microkernels.hpp"
#include "triangular/microkernels.hpp"

namespace kiln::host {
namespace {

using detail::ceil_div;

// Of V's columns. Narrow blocks skip more of V's zeros, and wide ones pack less.
constexpr Index side_for(Index n) { return n <= 144 ? 48 : n <= 600 ? 96 : packed_rows; }

template <class T>
constexpr Index step_work_bytes(Index n) {
  return round_up(
      std::max(wide_work_bytes<T>(n, side_for(n)), rank_k_work_bytes<T>(std::min(n, packed_rows))),
      line_bytes);
}

// The two steps for one matrix.
template <class T>
class Steps {
 public:
  Steps(const CholeskyInverseProblem<T>& all, Index matrix, void* memory, Simd simd)
      : p_{detail::batch_of_one(all.mixed.matrix(all.l, matrix)),
           detail::batch_of_one(all.mixed.matrix(all.inverse, matrix)), all.triangle},
        n_(p_.l.extent[1]),
        side_(side_for(n_)),
        v_{static_cast<T*>(memory), {1, n_, n_}, {0, odd_pitch<T>(n_), 1}},
        simd_(simd) {}

  Index column_blocks() const { return ceil_div(n_, side_); }
  Index tiles() const { return tiles_in_triangle(n_, packed_rows); }

  // The last is the longest, and has the first number.
  void solve(Index number, void* work, const Operands& next = {}) const {
    const Index first = (column_blocks() - 1 - number) * side_;
    const Index end = std::min(n_, first + side_);
    const auto columns = block(slice(v_, 0), 0, first, end, side_);
    // The tiles on the diagonal of the product read zeros as far down as they reach.
    for (Index i = 0; i < std::min(n_, round_up(end, packed_rows)); ++i)
      std::fill_n(&v_(0, i, first), end - first, T{0});
    for (Index i = first; i < end; ++i) columns(i, i - first) = 1;
    const auto upper = block(detail::trtri_form(p_, v_).matrix(0), 0, 0, end, end);
    triangular_microkernels<T>(simd_).apply({upper, true, false, true}, false, columns, work, next);
  }

  void multiply(Index number, void* work) const {
    rank_k_microkernels<T>(simd_).multiply(detail::lauum_form(p_, v_), 0,
                                           tile_numbered(number, packed_rows), work, {});
  }

 private:
  CholeskyInverseProblem<T> p_;
  Index n_, side_;
  Strided<T, 3> v_;
  Simd simd_;
};

template <class T>
ThreadPlan threads_for(const CholeskyInverseProblem<T>& p, Index threads) {
  if (p.l.size() == 0) return {};
  const Index batch = detail::batch_of(p);
  const Index n = detail::largest_of(p);
  const Index v_bytes = n * odd_pitch<T>(n) * Index{sizeof(T)};
  if (n <= panel_order || 4 * batch >= 3 * round_up(batch, threads))
    return ThreadPlan::within(threads, batch, step_work_bytes<T>(n) + v_bytes,
                              p.l.size() * Index{sizeof(T)} + spare_bytes);
  return ThreadPlan::within(threads, threads, step_work_bytes<T>(n), spare_bytes).sharing(v_bytes);
}

template <class T>
void invert(const CholeskyInverseProblem<T>& p, const ThreadPlan& thread_plan, const Queue& queue) {
  if (p.l.size() == 0) return;
  const Launcher launcher(queue, thread_plan);
  const Simd simd = queue.device.simd;
  if (thread_plan.shared_bytes == 0) {
    const Index offset = step_work_bytes<T>(detail::largest_of(p));
    return launcher.for_each_chunked(
        "kiln::cholesky_inverse::whole", detail::batch_of(p), [=](Index matrix, void* work) {
          const Steps<T> steps(p, matrix, static_cast<char*>(work) + offset, simd);
          for (Index at = 0; at < steps.column_blocks(); ++at)
            steps.solve(at, work, Operands::of(p.l, p.inverse, matrix + 1, at == 0 ? 1 : 0));
          for (Index at = 0; at < steps.tiles(); ++at) steps.multiply(at, work);
        });
  }
  for (Index matrix = 0; matrix < detail::batch_of(p); ++matrix) {
    const Steps<T> steps(p, matrix, launcher.shared(), simd);
    launcher.for_each_ticket("kiln::cholesky_inverse::solve", steps.column_blocks(),
                             [=](Index at, void* work) { steps.solve(at, work); });
    launcher.for_each_ticket("kiln::cholesky_inverse::multiply", steps.tiles(),
                             [=](Index at, void* work) { steps.multiply(at, work); });
  }
}

Plan plan(Any<ops::Inverse> problem, const Device& device) {
  const ThreadPlan thread_plan =
      problem.visit([&](const auto& p) { return threads_for(p, device.threads); });
  return Plan::accept(thread_plan.borrowed_bytes(), thread_plan);
}

void launch(Any<ops::Inverse> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) { invert(p, plan.parameters<ThreadPlan>(), queue); });
}

}  // namespace

template <>
Table<ops::Inverse> table<ops::Inverse>() {
  return one_row<ops::Inverse, plan, launch>();
}

}  // namespace kiln::host
