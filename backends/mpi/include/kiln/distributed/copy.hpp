#pragma once

// Copies what two submatrices have in common. A line runs along the target's faster index, and a
// place is a position in it.

#include <kiln/dispatch/teams.hpp>
#include <kiln/distributed/submatrix.hpp>
#include <kiln/host/backend.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::distributed {

enum class Put { assign, add };

// Where a line or a place lies, in the matrix and in both submatrices' memory.
struct Spot {
  int index;
  Index from, to;
};

struct Axis {
  IndexSet shared, from, to;
  Index from_stride, to_stride;

  KOKKOS_INLINE_FUNCTION Spot at(int i) const {
    const int index = shared.at(i);
    return {index, from.position(index) * from_stride, to.position(index) * to_stride};
  }
};

template <class T>
struct CopyTile {
  static constexpr int width = 256;  // Places.
  static constexpr int height = 32;  // Lines.
  struct Scratch {
    Spot lines[height];
  };

  const T* from;
  T* to;
  Axis lines, places;
  int side;  // An entry is left out if `side` times its place less its line is negative.
  Put put;
  int across;

  KOKKOS_INLINE_FUNCTION int first_line(Index task) const {
    return static_cast<int>(task / across) * height;
  }
  KOKKOS_INLINE_FUNCTION int first_place(Index task) const {
    return static_cast<int>(task % across) * width;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const auto count =
        static_cast<int>(detail::smaller(height, lines.shared.size() - first_line(task)));
    team::for_each(member, count,
                   [&](int i) { scratch.lines[i] = lines.at(first_line(task) + i); });
    const auto length =
        static_cast<int>(detail::smaller(width, places.shared.size() - first_place(task)));
    team::for_each(member, length, [&](int lane) {
      constexpr int depth = 8;  // Loads in flight.
      const Spot place = places.at(first_place(task) + lane);
      const auto is_wanted = [&](int i) {
        return i < count && side * (place.index - scratch.lines[i].index) >= 0;
      };
      for (int first = 0; first < count; first += depth) {
        T values[depth] = {};
        KILN_UNROLL
        for (int i = 0; i < depth; ++i) {
          if (is_wanted(first + i)) values[i] = from[scratch.lines[first + i].from + place.from];
        }
        KILN_UNROLL
        for (int i = 0; i < depth; ++i) {
          if (!is_wanted(first + i)) continue;
          T& target = to[scratch.lines[first + i].to + place.to];
          target = put == Put::add ? target + values[i] : values[i];
        }
      }
    });
  }

  // The same by one thread, in runs of places that are neighbours in the matrix.
  void on_host(Index task) const {
    const int count = std::min(height, lines.shared.size() - first_line(task));
    Spot spots[height];
    for (int i = 0; i < count; ++i) spots[i] = lines.at(first_line(task) + i);
    const IndexSet& set = places.shared;
    const int end = std::min(first_place(task) + width, set.size());
    for (int at = first_place(task), run = 0; at < end; at += run) {
      const Spot place = places.at(at);
      run = set.period == 1 ? end - at : std::min(end - at, set.block - place.index % set.block);
      for (int i = 0; i < count; ++i) {
        const int diagonal = spots[i].index - place.index;
        const Index first = side > 0 ? std::max(diagonal, 0) : 0;
        const Index last = side < 0 ? std::min(diagonal + 1, run) : run;
        const T* const source = from + spots[i].from + place.from;
        T* const target = to + spots[i].to + place.to;
        if (put == Put::assign && places.from_stride == 1 && places.to_stride == 1 &&
            first < last) {
          std::copy(source + first, source + last, target + first);
          continue;
        }
        for (Index j = first; j < last; ++j) {
          const T value = source[j * places.from_stride];
          target[j * places.to_stride] =
              put == Put::add ? target[j * places.to_stride] + value : value;
        }
      }
    }
  }
};

template <class Exec, class T>
void copy(const Exec& exec, const kiln::Options& options, const Submatrix<const T>& from,
          const Submatrix<T>& to, Put put = Put::assign) {
  const Area shared = meet(from.area, to.area);
  if (shared.size() == 0) return;
  const Axis rows{shared.rows, from.area.rows, to.area.rows, from.data.stride[0],
                  to.data.stride[0]};
  const Axis columns{shared.columns, from.area.columns, to.area.columns, from.data.stride[1],
                     to.data.stride[1]};
  const bool by_rows = detail::lies_by_rows(to.data);
  const Axis& lines = by_rows ? rows : columns;
  const Axis& places = by_rows ? columns : rows;
  const int side = !from.lower && !to.lower ? 0 : by_rows ? -1 : 1;
  const auto across = static_cast<int>(detail::ceil_div(places.shared.size(), CopyTile<T>::width));
  const CopyTile<T> tile{from.data.data, to.data.data, lines, places, side, put, across};
  const Index tasks = across * detail::ceil_div(lines.shared.size(), CopyTile<T>::height);
  if constexpr (detail::is_host<Exec>) {
    const dispatch::Threads threads(exec);
    if (host::resolve(options.simd) == Simd::none)
      return portable::for_each_task("kiln::mpi::copy", threads, options, tasks, tile);
    const Index shares = std::min<Index>(threads.count(), tasks);
    threads.for_each("kiln::mpi::copy", shares, [=](Index share) {
      for (Index task = tasks * share / shares; task < tasks * (share + 1) / shares; ++task)
        tile.on_host(task);
    });
  } else {
    portable::for_each_task("kiln::mpi::copy", exec, options, tasks, tile);
  }
}

}  // namespace kiln::distributed
