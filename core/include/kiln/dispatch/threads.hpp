#pragma once

// An instance of any host execution space, with its type erased. So host code is compiled once for
// all of them, and the host backend needs no Kokkos. host_space.hpp has the other side.

#include <functional>
#include <kiln/base/strided.hpp>
#include <kiln/workspace.hpp>

namespace kiln::dispatch {

// A thread's place in a team on a host. The default is a team of one.
struct TeamPlace {
  int rank = 0;
  int size = 1;
  const void* member = nullptr;  // Kokkos's.
  void (*barrier)(const void* member) = nullptr;
};

using SoloBody = std::function<void(Index team)>;
using TeamBody = std::function<void(const TeamPlace&, Index team, void* scratch)>;

struct HostSpace {
  const char* name;
  int (*count)(const void* exec);
  void (*for_each)(const void* exec, const char* label, Index teams, SoloBody body);
  void (*for_each_team)(const void* exec, const char* label, Index teams, int team_size,
                        std::size_t scratch_bytes, TeamBody body);
  std::shared_ptr<void> (*borrow)(const void* exec, Workspace*, Workspace::Part, std::size_t bytes);
};

template <class Exec>
const HostSpace& host_space();

// It borrows the instance. Bodies run in the default floating-point environment.
class Threads {
 public:
  template <class Exec, class Space = typename Exec::execution_space>
  Threads(const Exec& exec)
      : exec_(static_cast<const Space*>(&exec)), space_(&host_space<Space>()) {}

  // 1 inside an application's own parallel region.
  int count() const { return space_->count(exec_); }

  // Calls `body(team)` for teams of one thread each.
  void for_each(const char* label, Index teams, SoloBody body) const {
    space_->for_each(exec_, label, teams, std::move(body));
  }

  // A Kokkos::TeamPolicy, whose teams are cut to the size that fits.
  void for_each_team(const char* label, Index teams, int team_size, std::size_t scratch_bytes,
                     TeamBody body) const {
    space_->for_each_team(exec_, label, teams, team_size, scratch_bytes, std::move(body));
  }

  // Memory for work that is queued while the pointer lives.
  std::shared_ptr<void> borrow(Workspace* workspace, Workspace::Part part,
                               std::size_t bytes) const {
    return space_->borrow(exec_, workspace, part, bytes);
  }

  // Null for an instance of another space.
  template <class Exec>
  const Exec* as() const {
    return std::string_view(space_->name) == Exec::name() ? static_cast<const Exec*>(exec_)
                                                          : nullptr;
  }

 private:
  const void* exec_;
  const HostSpace* space_;
};

}  // namespace kiln::dispatch
