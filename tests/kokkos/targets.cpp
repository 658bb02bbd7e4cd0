#include <Kokkos_Core.hpp>

#include "cases/fixture.hpp"

namespace kiln::support {

// On a host, the forced path also has teams of several threads, where a missing barrier shows.
std::vector<NamedTarget> targets() {
  constexpr bool on_host =
      std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;
  return {{"automatic", [] { return make_kokkos_target(Path::automatic); }},
          {"portable", [] { return make_kokkos_target(Path::portable, on_host ? 3 : 0); }}};
}

}  // namespace kiln::support
