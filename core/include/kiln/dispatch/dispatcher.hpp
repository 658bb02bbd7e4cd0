#pragma once

// The route of every call: check it once, take the first row that accepts it, and launch that
// row's plan.

#include <cstdlib>
#include <kiln/base/problems.hpp>
#include <kiln/dispatch/teams.hpp>

namespace kiln::dispatch {

class Region {
 public:
  // `name()` is called only if a tool is listening.
  template <class Name>
  explicit Region(const Name& name) : open_(Kokkos::Profiling::profileLibraryLoaded()) {
    if (open_) Kokkos::Profiling::pushRegion(std::string(name()));
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() {
    if (open_) Kokkos::Profiling::popRegion();
  }

 private:
  bool open_;
};

inline bool environment_forces_portable() {
  const char* value = std::getenv("KILN_FORCE_PORTABLE");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

// Empty unless the portable path is forced.
inline std::string_view why_portable(const Options& options) {
  if (options.path == Path::portable) return "Options::path forces it";
  return environment_forces_portable() ? "KILN_FORCE_PORTABLE forces it" : "";
}

inline void check(const Options& options) {
  const detail::Checker c("kiln::Options");
  c.require(options.team_size >= 0, "team_size is ", options.team_size);
  c.require(options.simd >= Simd::automatic && options.simd <= Simd::neon, "simd is ",
            static_cast<int>(options.simd));
}

// What the queries return.
struct Answer {
  Kernel kernel;
  std::size_t workspace_bytes = 0;
};

// Offers the call to each backend in turn, and once more if one has yielded it and no later one has
// taken it. A `Backend<Place>` has:
//   serves       whether it runs on that place at all
//   is_portable  whether it may still serve when the portable path is forced
//   is_generic   whether it may serve on `Path::generic`, where portable rows come last
//   table<Op>()  its rows
//   queue        where they launch, for as long as the object lives
//   require(result, selection)
//                throws if a launch has failed. It is needed only if launches return a result.
template <bool Launches, class Op, class Place, template <class> class... Backends>
Answer dispatch(const Place& place, Any<Op> problem, const Options& options) {
  problem.visit([](const auto& p) { Op::check(p); });
  check(options);
  const std::string_view forced = why_portable(options);
  const bool generic = options.path == Path::generic;
  const std::string_view unserved = generic ? "Options::path leaves out the hand-written kernels"
                                            : "no backend serves this execution space";
  Answer answer{{{}, forced.empty() ? unserved : forced}};
  bool has_yielded = false;
  const auto takes = [&](auto kind, [[maybe_unused]] bool may_yield) {
    using Backend = typename decltype(kind)::type;
    if constexpr (Backend::serves) {
      if ((!Backend::is_portable && !forced.empty()) || (!Backend::is_generic && generic))
        return false;
      const Backend backend(place, options);
      const auto chosen = Backend::template table<Op>().select(problem, backend.queue.device);
      if (!Backend::is_portable && (chosen || !chosen.reason.empty()))
        answer.kernel.reason = chosen.reason;
      if (!chosen) return false;
      if (may_yield && (chosen.plan.yields() || (Backend::is_portable && generic))) {
        has_yielded = true;
        return false;
      }
      if constexpr (Launches) {
        const Region region([&] { return chosen.name(); });
        if constexpr (std::is_void_v<typename Backend::Queue::Result>) {
          chosen.row->launch(problem, chosen.plan, backend.queue);
        } else {
          Backend::require(chosen.row->launch(problem, chosen.plan, backend.queue), chosen);
        }
      } else {
        answer.kernel.name = chosen.name();
        answer.workspace_bytes = chosen.plan.workspace_bytes();
      }
    }
    return Backend::serves;
  };
  const auto any_takes = [&]([[maybe_unused]] bool may_yield) {
    return (takes(ops::Type<Backends<Place>>{}, may_yield) || ...);
  };
  if (!any_takes(true) && !(has_yielded && any_takes(false)))
    takes(ops::Type<portable::Backend<Place>>{}, false);
  return answer;
}

// `dispatch` for one operation in one place.
template <class Op, class Place>
struct Dispatcher {
  Answer (*run)(const Place&, Any<Op>, const Options&);
  Answer (*query)(const Place&, Any<Op>, const Options&);

  template <template <class> class... Backends>
  static constexpr Dispatcher over() {
    return {dispatch<true, Op, Place, Backends...>, dispatch<false, Op, Place, Backends...>};
  }
};

// What the library holds of an operation. Its file in core/src/ defines this.
template <class Op>
struct Compiled {
  Dispatcher<Op, Threads> on_host;
  Dispatcher<Op, DefaultPlace> on_device;
};
template <class Op>
Compiled<Op> compiled();

// For any other place, the application compiles the team policies itself.
template <class Op, class Exec, class Place = PlaceOf<Exec>>
Dispatcher<Op, Place> dispatcher() {
  if constexpr (!is_compiled<Place>) {
    return Dispatcher<Op, Place>::template over<>();
  } else if constexpr (std::is_same_v<Place, Threads>) {
    return compiled<Op>().on_host;
  } else {
    return compiled<Op>().on_device;
  }
}

// The problem says which operation it is.
template <class Exec, class Problem>
void run(const Exec& exec, const Problem& problem, const Options& options) {
  dispatcher<ops::OperationOf<Problem>, Exec>().run(exec, detail::canonical(problem), options);
}

template <class Exec, class Problem>
Answer query(const Exec& exec, const Problem& problem, const Options& options) {
  return dispatcher<ops::OperationOf<Problem>, Exec>().query(exec, detail::canonical(problem),
                                                             options);
}

}  // namespace kiln::dispatch
