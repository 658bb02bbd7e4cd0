#include <Kokkos_Core.hpp>
#include <kiln/host/backend.hpp>

#include "cases/fixture.hpp"

namespace kiln::support {

// On a host, `portable` runs a GPU's teams with several threads, where a missing barrier shows.
// `automatic` has the widest instruction set, and each narrower one is a target of its own.
std::vector<NamedTarget> targets() {
  constexpr bool on_host =
      std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;
  std::vector<NamedTarget> all = {
      {"automatic", [] { return make_kokkos_target(Path::automatic); }},
      {"portable",
       [] { return make_kokkos_target(Path::portable, on_host ? 3 : 0, nullptr, Simd::none); }}};
  if (!on_host) all.push_back({"generic", [] { return make_kokkos_target(Path::generic); }});
  for (const Simd form : {Simd::avx2, Simd::plain}) {
    if (!on_host || host::resolve(form) != form || form == host::resolve(Simd::automatic)) continue;
    all.push_back({std::string(host::name_of(form)),
                   [form] { return make_kokkos_target(Path::portable, 0, nullptr, form); }, true});
  }
  return all;
}

}  // namespace kiln::support
