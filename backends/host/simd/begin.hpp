#pragma once

// A microkernels.cpp is compiled once for each instruction set. It includes every shared header
// first, then this, and ends its code with KILN_TARGET_END. All that lies between has internal
// linkage. Otherwise the linker could hand an AVX copy of an inline function to a processor
// without it.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/base/pairwise.hpp>
#include <utility>

#include "runtime/microkernels.hpp"

#define KILN_PRAGMA(text) _Pragma(#text)
#define KILN_UNROLLED KILN_PRAGMA(GCC unroll 32)
#define KILN_INLINED __attribute__((always_inline))  // For a lambda.
#define KILN_INLINE inline KILN_INLINED

#ifndef KILN_SIMD
#define KILN_TARGET_END
#include "simd/generic.hpp"
#else
#ifdef __aarch64__
#include <arm_neon.h>
#define KILN_TARGET_END
#elif defined(__clang__)
#include <immintrin.h>
#define KILN_TARGET_BEGIN(names) \
  KILN_PRAGMA(clang attribute push(__attribute__((target(names))), apply_to = function))
#define KILN_TARGET_END KILN_PRAGMA(clang attribute pop)
#else
// GCC 12 warns of the undefined vectors in its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#define KILN_TARGET_BEGIN(names) KILN_PRAGMA(GCC push_options) KILN_PRAGMA(GCC target(names))
#define KILN_TARGET_END KILN_PRAGMA(GCC pop_options)
#endif
#define KILN_QUOTE(text) #text
#define KILN_HEADER(path) KILN_QUOTE(path)
// clang-format off
#include KILN_HEADER(simd/KILN_SIMD.hpp)
// clang-format on
#endif

namespace kiln::host {
namespace {

template <class Implementation>
constexpr Implementation object{};

}  // namespace
}  // namespace kiln::host
