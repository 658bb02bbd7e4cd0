#pragma once

// The portable backend: every operation's team policies, as a table of one row that takes any call.

#include <kiln/dispatch/place.hpp>
#include <kiln/dispatch/table.hpp>
#include <kiln/options.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::portable {

using dispatch::Threads;

// Each operation specialises this, with `run(place, problem, options)`, and with
// `workspace_bytes(problem)` unless it derives from `NeedsNoWorkspace`.
template <class Op>
struct Teams;

struct NeedsNoWorkspace {
  template <class Problem>
  static std::size_t workspace_bytes(const Problem& /*problem*/) {
    return 0;
  }
};

struct NoScratch {};

template <class Task, class = void>
inline constexpr int resident_teams = 0;
template <class Task>
inline constexpr int resident_teams<Task, std::void_t<decltype(Task::resident)>> = Task::resident;

#ifdef KOKKOS_ENABLE_HIP
// Here a kernel without bounds gets only 128 registers, and the second bound counts wavefronts of
// 64 threads on each of a compute unit's four SIMD units.
template <class Task>
using BoundsOf =
    Kokkos::LaunchBounds<Task::width, std::max(1, resident_teams<Task>* Task::width / (4 * 64))>;
#else
template <class Task>
using BoundsOf =
    Kokkos::LaunchBounds<(resident_teams<Task> > 0 ? Task::width : 0), resident_teams<Task>>;
#endif

// Gives each team its scratch and its share of the tasks, which may outnumber an int.
template <class Task>
struct TaskLoop {
  using Scratch = typename Task::Scratch;

  Task task;
  Index count;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    Scratch& scratch = *static_cast<Scratch*>(member.team_scratch(0).get_shmem(sizeof(Scratch)));
    for (Index index = member.league_rank(); index < count; index += member.league_size()) {
      task(member, index, scratch);
    }
  }
};

// Calls `task(member, index, scratch)` for every index below `count`, a team each. A task names its
// `Scratch`, and in `width` the threads it can keep busy on a GPU. It may name in `resident` the
// teams that a core must have the registers for.
template <class Exec, class Task>
void for_each_task(const char* label, const Exec& exec, const Options& options, Index count,
                   const Task& task) {
  if (count == 0) return;
  dispatch::launch_teams<BoundsOf<Task>>(
      label, exec, count, options.team_size > 0 ? options.team_size : Task::width,
      sizeof(typename Task::Scratch), TaskLoop<Task>{task, count});
}

// A host's team takes a contiguous share of the tasks.
template <class Task>
void for_each_task(const char* label, const Threads& threads, const Options& options, Index count,
                   const Task& task) {
  using Scratch = typename Task::Scratch;
  if (count == 0) return;
  const int team_size = std::max(options.team_size, 1);
  const int available = threads.count();
  const Index teams = std::clamp<Index>(available / team_size, 1, count);
  dispatch::TeamBody share = [=](const dispatch::TeamPlace& place, Index team, void* scratch) {
    for (Index index = count * team / teams; index < count * (team + 1) / teams; ++index)
      task(detail::HostTeam{place}, index, *static_cast<Scratch*>(scratch));
  };
  if (team_size > 1 && available > 1)
    return threads.for_each_team(label, teams, team_size, sizeof(Scratch), std::move(share));
  threads.for_each(label, teams, [share = std::move(share)](Index team) {
    Scratch scratch;
    share({}, team, &scratch);
  });
}

// Makes tasks of a team out of those that take one thread each.
template <class Body>
struct ThreadTasks {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  Body body;
  Index count;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index group,
                                         Scratch& /*none*/) const {
    const Index first = group * width;
    detail::share_indices(member, static_cast<int>(detail::smaller(width, count - first)),
                          [&](int at) { body(first + at); });
  }
};

// Calls `body(index)` for every index below `count`, a thread each.
template <class Exec, class Body>
void for_each_thread(const char* label, const Exec& exec, const Options& options, Index count,
                     const Body& body) {
  for_each_task(label, exec, options, detail::ceil_div(count, ThreadTasks<Body>::width),
                ThreadTasks<Body>{body, count});
}

// How many teams of this width give every core of the machine one. A GPU can hold about eight
// times as many.
template <class Exec>
int teams_to_fill(const Exec& exec, int width) {
  return detail::resident_threads(exec) / (8 * width);
}
inline int teams_to_fill(const Threads& threads, int /*width*/) { return threads.count(); }

template <class Place>
struct Backend {
  struct AnyDevice {
    const Place& place;
    const Options& options;
  };
  struct Queue {
    using Result = void;

    AnyDevice device;
  };

  static constexpr bool serves = true;
  static constexpr bool is_portable = true;
  static constexpr bool is_generic = true;

  Queue queue;

  Backend(const Place& place, const Options& options) : queue{{place, options}} {}

  template <class Op>
  static dispatch::Table<Op, Queue> table() {
    static constexpr dispatch::Row<Op, Queue> rows[] = {
        {Op::portable_name, dispatch::any_device, plan<Op>, launch<Op>}};
    return rows;
  }

 private:
  template <class Op>
  static dispatch::Plan plan(dispatch::Any<Op> problem, const AnyDevice& device) {
    return dispatch::Plan::accept(problem.visit([&](const auto& p) {
      // The steps of a complex operation are calls, whose needs depend on the place.
      if constexpr (ops::is_on_complex<Op>) {
        return Teams<Op>::workspace_bytes(device.place, p, device.options);
      } else {
        return Teams<Op>::workspace_bytes(p);
      }
    }));
  }

  template <class Op>
  static void launch(dispatch::Any<Op> problem, const dispatch::Plan& /*plan*/,
                     const Queue& where) {
    problem.visit(
        [&](const auto& p) { Teams<Op>::run(where.device.place, p, where.device.options); });
  }
};

}  // namespace kiln::portable
