#pragma once

// On a host, a team is one thread that calls the microkernels. No team waits for another.

#include <algorithm>
#include <atomic>
#include <kiln/host/backend.hpp>
#include <memory>

#include "runtime/microkernels.hpp"

namespace kiln::host {

using dispatch::Any;
using dispatch::Plan;

// The table of an operation that has one driver for every instruction set.
template <class Op, Plan plan(Any<Op>, const Device&),
          void launch(Any<Op>, const Plan&, const Queue&)>
Table<Op> one_row() {
  static constexpr auto has_microkernels = [](const Device& device) {
    return device.simd != Simd::none;
  };
  static constexpr dispatch::Row<Op, Queue> rows[] = {
      {Op::portable_name, has_microkernels, plan, launch}};
  return rows;
}

// What the workspaces of trsm and its kin may take beyond the size of the operands.
inline constexpr Index spare_bytes = Index{48} << 20;

// The teams of a launch, and the memory that each works in. A small workspace is on the thread's
// stack; larger ones are borrowed.
struct ThreadPlan {
  static constexpr Index stack_bytes = 31 << 10;

  Index teams = 1;
  Index work_bytes = 0;
  Index shared_bytes = 0;  // For all the teams.

  // As many teams as there are threads and tasks, if their workspaces together stay below `budget`.
  static ThreadPlan within(Index threads, Index tasks, Index work_bytes, Index budget) {
    ThreadPlan thread_plan{std::min(threads, tasks), round_up(work_bytes, line_bytes)};
    if (thread_plan.borrows())
      thread_plan.teams =
          std::min(thread_plan.teams, (budget - line_bytes - 1) / thread_plan.work_bytes);
    thread_plan.teams = std::max<Index>(thread_plan.teams, 1);
    return thread_plan;
  }

  static ThreadPlan without_work(Index threads, Index tasks) {
    return within(threads, tasks, 0, 0);
  }

  ThreadPlan sharing(Index bytes) const { return {teams, work_bytes, bytes}; }

  bool borrows() const { return work_bytes > stack_bytes || shared_bytes > 0; }
  std::size_t borrowed_bytes() const {
    return borrows() ? teams * work_bytes + shared_bytes + line_bytes : 0;
  }
};

// The plan's memory, or none if it asks for none.
inline std::shared_ptr<void> borrow(const Plan& plan, const Queue& queue) {
  if (plan.workspace_bytes() == 0) return {};
  return queue.threads.borrow(queue.workspace, Workspace::Part::scratch, plan.workspace_bytes());
}

inline char* line_aligned(void* memory) {
  return static_cast<char*>(memory) + (0 - reinterpret_cast<std::uintptr_t>(memory)) % line_bytes;
}

// A plan with its workspaces, for any number of launches.
class Launcher {
 public:
  Launcher(const Queue& queue, const ThreadPlan& thread_plan)
      : threads_(queue.threads), plan_(thread_plan) {
    if (thread_plan.borrows())
      work_ =
          threads_.borrow(queue.workspace, Workspace::Part::scratch, thread_plan.borrowed_bytes());
  }

  void* shared() const { return line_aligned(work_.get()) + plan_.teams * plan_.work_bytes; }

  // Calls `body(first, count, work)` on even, contiguous shares of the indices below `count`. They
  // are those of a RangePolicy, so a thread reads the pages that it first touched.
  template <class Body>
  void for_each_share(const char* label, Index count, const Body& body) const {
    const Index teams = std::min(plan_.teams, count);
    for_each_team(label, teams, [=](Index team, void* work) {
      const Index first = count * team / teams;
      body(first, count * (team + 1) / teams - first, work);
    });
  }

  // Calls `body(index, work)` for the indices below `count`, which teams take in order as they come
  // free.
  template <class Body>
  void for_each_ticket(const char* label, Index count, const Body& body) const {
    const auto next = std::make_shared<std::atomic<Index>>(0);
    for_each_team(label, std::min(plan_.teams, count), [=](Index /*team*/, void* work) {
      for (Index index = (*next)++; index < count; index = (*next)++) body(index, work);
    });
  }

  // The same for many tasks of uneven length. A ticket is good for a few, which keeps short ones
  // from queueing at the counter.
  template <class Body>
  void for_each_chunked(const char* label, Index count, const Body& body) const {
    const Index tickets = std::min(count, 64 * plan_.teams);
    for_each_ticket(label, tickets, [=](Index ticket, void* work) {
      for (Index index = count * ticket / tickets; index < count * (ticket + 1) / tickets; ++index)
        body(index, work);
    });
  }

 private:
  template <class Body>
  void for_each_team(const char* label, Index teams, const Body& body) const {
    char* const borrowed = work_ ? line_aligned(work_.get()) : nullptr;
    const Index bytes = plan_.work_bytes;
    threads_.for_each(label, teams, [=](Index team) {
      alignas(line_bytes) char own[ThreadPlan::stack_bytes];
      body(team, borrowed != nullptr ? borrowed + team * bytes : own);
    });
  }

  dispatch::Threads threads_;
  ThreadPlan plan_;
  std::shared_ptr<void> work_;
};

}  // namespace kiln::host
