#pragma once

#include <algorithm>
#include <kiln/detail/views.hpp>
#include <kiln/options.hpp>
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
  Task task;
  Index count;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    using Scratch = typename Task::Scratch;
    auto* scratch = static_cast<Scratch*>(member.team_scratch(0).get_shmem(sizeof(Scratch)));
    for (Index index = member.league_rank(); index < count; index += member.league_size()) {
      task(member, index, *scratch);
    }
  }
};

// Calls `task(member, index, scratch)` for every index below `count`, a team each. A task names its
// `Scratch`, and in `width` the threads it can keep busy on a GPU. It may name its launch `Bounds`.
template <class Exec, class Task>
void for_each_task(const char* label, const Exec& exec, const Options& options, Index count,
                   const Task& task) {
  if (count == 0) return;
  constexpr int alignment_slack = 16;
  const TaskLoop<Task> loop{task, count};
  // Without the hint, CUDA takes a large task through constant memory, which waits for the device.
  using Hint = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;
  const auto policy = [&](int team_size) {
    Kokkos::TeamPolicy<Exec, Hint, typename BoundsOf<Task>::type> teams(
        exec, static_cast<int>(std::min(count, Index{1} << 22)), team_size);
    teams.set_scratch_size(0, Kokkos::PerTeam(sizeof(typename Task::Scratch) + alignment_slack));
    return teams;
  };
  const int usual = detail::is_host<Exec> ? 1 : Task::width;
  const int wanted = options.team_size > 0 ? options.team_size : usual;
  const int largest = policy(1).team_size_max(loop, Kokkos::ParallelForTag{});
  Kokkos::parallel_for(std::string(label), policy(std::min(wanted, largest)), loop);
}

}  // namespace kiln::portable
