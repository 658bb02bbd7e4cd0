#pragma once

#include <algorithm>
#include <kiln/detail/host_threads.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/options.hpp>
#include <kiln/team/for_each.hpp>
#include <string>

namespace kiln::portable {

struct NoScratch {};

template <class Task, class = void>
struct BoundsOf {
  using type = Kokkos::LaunchBounds<>;
};
template <class Task>
struct BoundsOf<Task, std::void_t<typename Task::Bounds>> {
  using type = typename Task::Bounds;
};

// Gives each team its scratch and its share of the tasks, which may outnumber an int.
template <class Task>
struct TaskLoop {
  using Scratch = typename Task::Scratch;

  Task task;
  Index count;

  template <class Member>
  KOKKOS_INLINE_FUNCTION static Scratch& scratch_of(const Member& member) {
    return *static_cast<Scratch*>(member.team_scratch(0).get_shmem(sizeof(Scratch)));
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    Scratch& scratch = scratch_of(member);
    for (Index index = member.league_rank(); index < count; index += member.league_size()) {
      task(member, index, scratch);
    }
  }
};

template <class Task, class Exec, class Loop>
void launch_teams(const char* label, const Exec& exec, Index teams, int team_size,
                  const Loop& loop) {
  constexpr int alignment_slack = 16;
  // Without the hint, CUDA takes a large task through constant memory, which waits for the device.
  using Hint = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;
  const auto policy = [&](int size) {
    Kokkos::TeamPolicy<Exec, Hint, typename BoundsOf<Task>::type> league(
        exec, static_cast<int>(std::min(teams, Index{1} << 22)), size);
    league.set_scratch_size(0, Kokkos::PerTeam(sizeof(typename Task::Scratch) + alignment_slack));
    return league;
  };
  const int largest = policy(1).team_size_max(loop, Kokkos::ParallelForTag{});
  Kokkos::parallel_for(std::string(label), policy(std::min(team_size, largest)), loop);
}

// A host's team takes a contiguous share of the tasks.
template <class Exec, class Task>
void for_each_task_on_host(const char* label, const Exec& exec, int team_size, Index count,
                           const Task& task) {
  using Scratch = typename Task::Scratch;
  const Index threads = detail::threads_of(exec);
  const Index teams = std::clamp<Index>(threads / team_size, 1, count);
  const auto run_share = [=](detail::HostTeam<Exec> team, Index share, Scratch& scratch) {
    for (Index index = count * share / teams; index < count * (share + 1) / teams; ++index)
      task(team, index, scratch);
  };
  if (team_size == 1 || threads == 1) {
    return detail::for_each_host_team(label, exec, teams, [=](Index share) {
      Scratch scratch;
      run_share({}, share, scratch);
    });
  }
  [[maybe_unused]] const detail::FixedThreadCount all_threads;
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;
  launch_teams<Task>(label, exec, teams, team_size, [=](const Member& member) {
    const detail::DefaultFloatingPoint environment;
    run_share({&member}, member.league_rank(), TaskLoop<Task>::scratch_of(member));
  });
}

// Calls `task(member, index, scratch)` for every index below `count`, a team each. A task names its
// `Scratch`, and in `width` the threads it can keep busy on a GPU. It may name its launch `Bounds`.
template <class Exec, class Task>
void for_each_task(const char* label, const Exec& exec, const Options& options, Index count,
                   const Task& task) {
  if (count == 0) return;
  if constexpr (detail::is_host<Exec>) {
    for_each_task_on_host(label, exec, std::max(options.team_size, 1), count, task);
  } else {
    launch_teams<Task>(label, exec, count, options.team_size > 0 ? options.team_size : Task::width,
                       TaskLoop<Task>{task, count});
  }
}

}  // namespace kiln::portable
