#include <numeric>

#include "cholesky/plan.hpp"

namespace kiln::host {
namespace {

template <class T>
CholeskyPlan plan_for(const Device& device, const CholeskyProblem<T>& p) {
  const Index n = detail::largest_of(p);
  if (p.mixed || (detail::is_irregular(p) && n <= largest_in_lanes)) {
    return {CholeskyPlan::by_matrix,
            ThreadPlan::within(device.threads, detail::batch_of(p), whole_work_bytes<T>(n),
                               p.l.size() * Index{sizeof(T)})};
  }
  return plan_cholesky<T>(device.threads, lane_microkernels<T>(device).lanes(), p.l.extent[0], n);
}

// These rows or columns of the upper triangle, whichever lie closer together.
template <class T>
void zero_upper(const Strided<T, 2>& l, Index first, Index count) {
  const Index n = l.extent[0];
  const bool rows = l.stride[1] <= l.stride[0];
  for (Index line = first; line < detail::smaller(n, first + count); ++line) {
    const auto part =
        rows ? segment(slice(l, line), line + 1, n) : segment(slice(transposed(l), line), 0, line);
    if (part.stride[0] == 1) {
      std::fill_n(part.data, part.size(), T{0});
    } else {
      for (Index i = 0; i < part.size(); ++i) part(i) = 0;
    }
  }
}

// One step of the blocked factorisation, cut into tasks for `teams` teams on each matrix. The
// solves update the diagonal, and pack their rows. `shared` has the `shared_size` of each matrix.
template <class T>
class BlockStep {
 public:
  BlockStep(const CholeskyMicrokernels<T>& microkernels, const CholeskyProblem<T>& p, Index first,
            Index teams, const Strided<T, 2>& shared)
      : microkernels_(&microkernels),
        p_(p),
        shared_(shared),
        first_(first),
        next_(first + block_order),
        left_(p.l.extent[1] - next_) {
    using detail::ceil_div;
    solved_rows_ = round_up(ceil_div(left_, teams), packed_group<T>);
    blocks_ = ceil_div(left_, block_order);
    // Tiles are cut shorter when too few are left to keep the teams even.
    const Index tiles = blocks_ * (blocks_ + 1) / 2;
    const Index parts = teams == 1 || tiles >= 6 * teams ? 1 : tiles >= 2 * teams ? 2 : 5;
    tile_rows_ = round_up(block_order / parts, packed_group<T>);
    tiles_down_ = ceil_div(std::max<Index>(left_ - block_order, 0), tile_rows_);
  }

  Index solves() const { return detail::ceil_div(left_, solved_rows_); }
  Index updates() const { return 1 + tiles_down_ * blocks_; }

  void solve(Index matrix, Index task, void* work) const {
    if (detail::skips(p_, matrix)) return;
    const auto l = slice(p_.l, matrix);
    const Index row = next_ + task * solved_rows_;
    if (p_.info(matrix) != 0) {
      // The updates go on, since they may not read `info`, and must not take in stale memory.
      const Index rows = detail::smaller(solved_rows_, l.extent[0] - row);
      std::fill_n(packed(matrix, row), packed_size<T>(rows), T{0});
      return;
    }
    const auto diagonal = [&](const auto& m) {
      return decltype(slice(m, 0)){&m(row, row), {m.extent[0] - row}, {m.stride[0] + m.stride[1]}};
    };
    T* const excess = &shared_(matrix, row);
    if (first_ == 0) std::fill_n(excess, detail::smaller(solved_rows_, l.extent[0] - row), T{0});
    microkernels_->solve(block(l, first_, first_, block_order, block_order),
                         block(source(matrix), row, first_, solved_rows_, block_order),
                         block(l, row, first_, solved_rows_, block_order), packed(matrix, row),
                         {diagonal(source(matrix)), diagonal(l), excess}, work);
  }

  // The first task also factors the next diagonal block, while the others are still at work. It
  // alone may touch `info`.
  void update(Index matrix, Index task, void* work) const {
    if (detail::skips(p_, matrix)) return;
    if (task > 0) {
      // Tiles are taken in the order in which they lie in memory.
      const Index at = task - 1;
      const bool by_rows = detail::lies_by_rows(slice(p_.l, matrix));
      const Index row =
          next_ + block_order + (by_rows ? at / blocks_ : at % tiles_down_) * tile_rows_;
      const Index column = next_ + (by_rows ? at % blocks_ : at / tiles_down_) * block_order;
      if (column < row + tile_rows_) update_tile(matrix, row, column, tile_rows_);
    } else if (p_.info(matrix) == 0) {
      update_tile(matrix, next_, next_, block_order);
      const auto diagonal = block(slice(p_.l, matrix), next_, next_, block_order, block_order);
      const int info =
          microkernels_->factor(diagonal, detail::shift_at(p_, matrix), diagonal, work);
      if (info != 0) p_.info(matrix) = static_cast<int>(next_) + info;
    }
  }

 private:
  // The first step reads a, so that nothing need be copied.
  Strided<const T, 2> source(Index matrix) const {
    return first_ == 0 ? slice(p_.a, matrix) : Strided<const T, 2>(slice(p_.l, matrix));
  }

  T* packed(Index matrix, Index row) const {
    return &shared_(matrix, excess_size<T>(p_.l.extent[1]) + packed_size<T>(row - next_));
  }

  void update_tile(Index matrix, Index row, Index column, Index rows) const {
    const Index columns = detail::smaller(block_order, row + rows - column);
    microkernels_->update_packed(packed(matrix, row), packed(matrix, column), row - column - 1,
                                 block(source(matrix), row, column, rows, columns),
                                 block(slice(p_.l, matrix), row, column, rows, columns));
  }

  const CholeskyMicrokernels<T>* microkernels_;
  CholeskyProblem<T> p_;
  Strided<T, 2> shared_;
  Index first_, next_, left_;
  Index solved_rows_, blocks_, tile_rows_, tiles_down_;
};

// Of a small matrix, all; of a large one, the first block.
template <class T>
void factor_first(const CholeskyMicrokernels<T>& microkernels, const CholeskyProblem<T>& p,
                  Index matrix, void* work) {
  const Index order = p.l.extent[1] <= largest_unblocked ? largest_unblocked : block_order;
  p.info(matrix) = microkernels.factor(block(slice(p.a, matrix), 0, 0, order, order),
                                       detail::shift_at(p, matrix),
                                       block(slice(p.l, matrix), 0, 0, order, order), work);
}

template <class T>
void factor_whole(const CholeskyMicrokernels<T>& microkernels, const CholeskyProblem<T>& p,
                  Index matrix, void* work) {
  if (detail::skips(p, matrix)) return;
  const Index n = p.l.extent[1];
  factor_first(microkernels, p, matrix, work);
  for (Index first = 0; n > largest_unblocked && first + block_order < n && p.info(matrix) == 0;
       first += block_order) {
    T* const shared = static_cast<T*>(work) + step_work_bytes / sizeof(T);
    const BlockStep<T> step(microkernels, p, first, 1,
                            {shared, {p.l.extent[0], shared_size<T>(n)}, {0, 1}});
    step.solve(matrix, 0, work);
    for (Index task = 0; task < step.updates(); ++task) step.update(matrix, task, work);
  }
  if (p.other == OtherTriangle::zero) zero_upper(slice(p.l, matrix), 0, n);
}

template <class T>
void factor_by_step(const Launcher& launcher, Index teams,
                    const CholeskyMicrokernels<T>& microkernels, const CholeskyProblem<T>& p) {
  const Index batch = p.l.extent[0];
  const Index n = p.l.extent[1];
  constexpr Index strip = 64;
  const Index strips = p.other == OtherTriangle::zero ? detail::ceil_div(n, strip) : 0;
  launcher.for_each_ticket(
      "kiln::cholesky::factor", batch * (1 + strips), [=, &microkernels](Index task, void* work) {
        if (detail::skips(p, task % batch)) return;
        if (task < batch) return factor_first(microkernels, p, task, work);
        zero_upper(slice(p.l, task % batch), (task / batch - 1) * strip, strip);
      });
  for (Index first = 0; first + block_order < n; first += block_order) {
    const BlockStep<T> step(
        microkernels, p, first, std::max<Index>(2, teams / std::gcd(teams, batch)),
        row_major(static_cast<T*>(launcher.shared()), batch, shared_size<T>(n)));
    launcher.for_each_ticket(
        "kiln::cholesky::solve", batch * step.solves(),
        [=](Index task, void* work) { step.solve(task % batch, task / batch, work); });
    launcher.for_each_ticket(
        "kiln::cholesky::update", batch * step.updates(),
        [=](Index task, void* work) { step.update(task % batch, task / batch, work); });
  }
}

template <class T>
void factor_in_lanes(const Launcher& launcher, const LaneMicrokernels<T>& microkernels,
                     const CholeskyProblem<T>& p) {
  const Index lanes = microkernels.lanes();
  launcher.for_each_share("kiln::cholesky::lanes", detail::ceil_div(p.l.extent[0], lanes),
                          [=, &microkernels](Index first, Index count, void* work) {
                            microkernels.factor_batch(
                                detail::part_of(p, first * lanes, count * lanes), work);
                          });
}

template <class T>
void factor(const CholeskyProblem<T>& p, const CholeskyPlan& plan, const Queue& queue) {
  const auto& microkernels = cholesky_microkernels<T>(queue.device);
  const Launcher launcher(queue, plan.thread_plan);
  const Index batch = detail::batch_of(p);
  if (plan.way == CholeskyPlan::by_step)
    return factor_by_step(launcher, plan.thread_plan.teams, microkernels, p);
  if (detail::is_irregular(p)) {
    return launcher.for_each_chunked("kiln::cholesky::matrices", batch,
                                     [=, &microkernels](Index at, void* work) {
                                       factor_whole(microkernels, detail::one_of(p, at), 0, work);
                                     });
  }
  if (plan.way == CholeskyPlan::by_matrix) {
    return launcher.for_each_share("kiln::cholesky::matrices", batch,
                                   [=, &microkernels](Index first, Index count, void* work) {
                                     for (Index matrix = first; matrix < first + count; ++matrix)
                                       factor_whole(microkernels, p, matrix, work);
                                   });
  }
  factor_in_lanes(launcher, lane_microkernels<T>(queue.device), p);
}

Plan plan(Any<ops::Cholesky> problem, const Device& device) {
  const CholeskyPlan plan = problem.visit([&](const auto& p) { return plan_for(device, p); });
  return Plan::accept(plan.thread_plan.borrowed_bytes(), plan);
}

void launch(Any<ops::Cholesky> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) {
    if (detail::batch_of(p) > 0)
      factor(detail::lower_form(p), plan.parameters<CholeskyPlan>(), queue);
  });
}

// Larger complex matrices are induced from real operations, and have their leaves factored here.
Plan plan_complex(Any<ops::Complex<ops::Cholesky>> problem, const Device& device) {
  return problem.visit([&](const auto& p) {
    using T = std::decay_t<decltype(*p.l.data)>;
    const Index n = p.l.extent[1];
    if (detail::is_irregular(p) || n > largest_in_lanes || p.l.size() == 0)
      return Plan::decline({});
    const ThreadPlan plan =
        plan_lanes<T>(device.threads, lane_microkernels<T>(device).lanes(), p.l.extent[0], n)
            .thread_plan;
    return Plan::accept(plan.borrowed_bytes(), plan);
  });
}

void launch_complex(Any<ops::Complex<ops::Cholesky>> problem, const Plan& plan,
                    const Queue& queue) {
  problem.visit([&](const auto& p) {
    factor_in_lanes(Launcher(queue, plan.parameters<ThreadPlan>()),
                    lane_microkernels<std::decay_t<decltype(*p.l.data)>>(queue.device),
                    detail::lower_form(p));
  });
}

}  // namespace

template <>
Table<ops::Complex<ops::Cholesky>> table() {
  return one_row<ops::Complex<ops::Cholesky>, plan_complex, launch_complex>();
}

template <>
Table<ops::Cholesky> table<ops::Cholesky>() {
  return one_row<ops::Cholesky, plan, launch>();
}

}  // namespace kiln::host
