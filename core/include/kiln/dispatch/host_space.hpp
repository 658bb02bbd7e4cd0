#pragma once

// The functions behind `Threads`, for one of Kokkos's host execution spaces.

#include <algorithm>
#include <kiln/detail/environment.hpp>
#include <kiln/detail/kokkos_compat.hpp>
#include <kiln/dispatch/threads.hpp>
#include <string>

namespace kiln::dispatch {

// Launches `loop(member)` for teams that each have this much scratch memory at level 0.
template <class Bounds, class Exec, class Loop>
void launch_teams(const char* label, const Exec& exec, Index teams, int team_size,
                  std::size_t scratch_bytes, const Loop& loop) {
  constexpr int alignment_slack = 16;
  // Without the hint, CUDA takes a large task through constant memory, which waits for the device.
  using Hint = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;
  const auto policy = [&](int size) {
    Kokkos::TeamPolicy<Exec, Hint, Bounds> league(
        exec, static_cast<int>(std::min(teams, Index{1} << 22)), size);
    league.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(scratch_bytes) + alignment_slack));
    return league;
  };
  const int largest = policy(1).team_size_max(loop, Kokkos::ParallelForTag{});
  Kokkos::parallel_for(std::string(label), policy(std::min(team_size, largest)), loop);
}

// From the workspace if it has enough, and otherwise from `allocate()`.
template <class Exec, class Allocate>
std::shared_ptr<void> borrow_or(Workspace* workspace, Workspace::Part part, std::size_t bytes,
                                const Allocate& allocate) {
  if (workspace == nullptr) return allocate();
  const char* space = Exec::memory_space::name();
  Workspace::Block& block = workspace->block(part);
  if (!block.fits(bytes, space, 0)) block = {allocate(), bytes, space, 0};
  return block.memory;
}

template <class Exec>
struct HostCalls {
  static const Exec& instance(const void* exec) { return *static_cast<const Exec*>(exec); }

  static int count(const void* exec) {
    return detail::runs_on_calling_thread<Exec>() ? 1 : instance(exec).concurrency();
  }

  // Unlike a TeamPolicy, a RangePolicy runs every team however many threads it gets, and shares no
  // scratch memory with other callers.
  static void for_each(const void* exec, const char* label, Index teams, SoloBody body) {
    const auto run = [body = std::move(body)](Index team) {
      const detail::DefaultFloatingPoint environment;
      body(team);
    };
    if (detail::runs_on_calling_thread<Exec>()) {
      for (Index team = 0; team < teams; ++team) run(team);
    } else if (teams > 0) {
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>> policy(instance(exec), 0, teams);
      Kokkos::parallel_for(std::string(label), policy.set_chunk_size(1), run);
    }
  }

  static void for_each_team(const void* exec, const char* label, Index teams, int team_size,
                            std::size_t scratch_bytes, TeamBody body) {
    using Member = typename Kokkos::TeamPolicy<Exec>::member_type;
    const auto run = [scratch_bytes, body = std::move(body)](const Member& member) {
      const detail::DefaultFloatingPoint environment;
      const auto barrier = [](const void* own) { static_cast<const Member*>(own)->team_barrier(); };
      body({member.team_rank(), member.team_size(), &member, barrier}, member.league_rank(),
           member.team_scratch(0).get_shmem(scratch_bytes));
    };
    [[maybe_unused]] const detail::FixedThreadCount all_threads;
    launch_teams<Kokkos::LaunchBounds<>>(label, instance(exec), teams, team_size, scratch_bytes,
                                         run);
  }

  // Not a View: freeing one fences every execution space.
  static std::shared_ptr<void> borrow(const void* exec, Workspace* workspace, Workspace::Part part,
                                      std::size_t bytes) {
    return borrow_or<Exec>(workspace, part, bytes, [&] {
      return std::shared_ptr<void>(::operator new(bytes), [own = instance(exec)](void* memory) {
        detail::fence(own, "kiln::release_scratch");
        ::operator delete(memory);
      });
    });
  }
};

template <class Exec>
const HostSpace& host_space() {
  using Calls = HostCalls<Exec>;
  static const HostSpace space{Exec::name(), Calls::count, Calls::for_each, Calls::for_each_team,
                               Calls::borrow};
  return space;
}

#ifdef KILN_HAS_LIBRARY
#ifdef KOKKOS_ENABLE_SERIAL
extern template const HostSpace& host_space<Kokkos::Serial>();
#endif
#ifdef KOKKOS_ENABLE_OPENMP
extern template const HostSpace& host_space<Kokkos::OpenMP>();
#endif
#ifdef KOKKOS_ENABLE_THREADS
extern template const HostSpace& host_space<Kokkos::Threads>();
#endif
#endif

}  // namespace kiln::dispatch
