#pragma once

#include <kiln/base/host_loops.hpp>
#include <kiln/base/simd.hpp>
#include <string_view>

namespace kiln::host {

// The form that `wanted` comes to on this processor. Throws std::invalid_argument if that depends
// on KILN_HOST_SIMD and it names no form.
Simd resolve(Simd wanted);

std::string_view name_of(Simd form);

// Null for Simd::none.
const Loops* loops(Simd wanted);

}  // namespace kiln::host
