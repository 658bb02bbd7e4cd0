#pragma once

// On a host, a team is one thread that calls the SIMD loops. No team waits for another.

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

// The teams of a launch, and the memory that each works in. A small room is on the thread's stack;
// larger ones are borrowed.
struct Crew {
  static constexpr Index stack_bytes = 31 << 10;

  Index teams = 1;
  Index room_bytes = 0;
  Index shared_bytes = 0;  // For all the teams. Only a crew that borrows may have any.

  // As many teams as there are threads and tasks, if their rooms together stay below `budget`.
  static Crew within(Index threads, Index tasks, Index room_bytes, Index budget) {
    Crew crew{std::min(threads, tasks), round_up(room_bytes, line_bytes)};
    if (crew.borrows())
      crew.teams = std::min(crew.teams, (budget - line_bytes - 1) / crew.room_bytes);
    crew.teams = std::max<Index>(crew.teams, 1);
    return crew;
  }

  static Crew without_rooms(Index threads, Index tasks) { return within(threads, tasks, 0, 0); }

  bool borrows() const { return room_bytes > stack_bytes; }
  std::size_t borrowed_bytes() const {
    return borrows() ? teams * room_bytes + shared_bytes + line_bytes : 0;
  }
};

inline char* line_aligned(void* memory) {
  return static_cast<char*>(memory) + (0 - reinterpret_cast<std::uintptr_t>(memory)) % line_bytes;
}

// A crew with its rooms, for any number of launches.
class Launcher {
 public:
  Launcher(const Queue& queue, const Crew& crew) : threads_(queue.threads), crew_(crew) {
    if (crew.borrows())
      rooms_ = threads_.borrow(queue.workspace, Workspace::Part::scratch, crew.borrowed_bytes());
  }

  void* shared() const { return line_aligned(rooms_.get()) + crew_.teams * crew_.room_bytes; }

  // Calls `body(first, count, room)` on even, contiguous shares of the indices below `count`. They
  // are those of a RangePolicy, so a thread reads the pages that it first touched.
  template <class Body>
  void for_each_share(const char* label, Index count, const Body& body) const {
    const Index teams = std::min(crew_.teams, count);
    for_each_team(label, teams, [=](Index team, void* room) {
      const Index first = count * team / teams;
      body(first, count * (team + 1) / teams - first, room);
    });
  }

  // Calls `body(index, room)` for the indices below `count`, which teams take in order as they come
  // free.
  template <class Body>
  void for_each_ticket(const char* label, Index count, const Body& body) const {
    const auto next = std::make_shared<std::atomic<Index>>(0);
    for_each_team(label, std::min(crew_.teams, count), [=](Index /*team*/, void* room) {
      for (Index index = (*next)++; index < count; index = (*next)++) body(index, room);
    });
  }

  // The same for many tasks of uneven length. A ticket is good for a few, which keeps short ones
  // from queueing at the counter.
  template <class Body>
  void for_each_in_turn(const char* label, Index count, const Body& body) const {
    const Index tickets = std::min(count, 64 * crew_.teams);
    for_each_ticket(label, tickets, [=](Index ticket, void* room) {
      for (Index index = count * ticket / tickets; index < count * (ticket + 1) / tickets; ++index)
        body(index, room);
    });
  }

 private:
  template <class Body>
  void for_each_team(const char* label, Index teams, const Body& body) const {
    char* const borrowed = rooms_ ? line_aligned(rooms_.get()) : nullptr;
    const Index bytes = crew_.room_bytes;
    threads_.for_each(label, teams, [=](Index team) {
      alignas(line_bytes) char own[Crew::stack_bytes];
      body(team, borrowed != nullptr ? borrowed + team * bytes : own);
    });
  }

  dispatch::Threads threads_;
  Crew crew_;
  std::shared_ptr<void> rooms_;
};

}  // namespace kiln::host
