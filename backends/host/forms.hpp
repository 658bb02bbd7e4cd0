#pragma once

// Each form's file compiles loops/ on its own vectors from simd/, with internal linkage. Everything
// shared is included here, ahead of the change of target, so that no inline function that another
// file might link to is compiled with instructions that the processor may lack.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <kiln/base/chunk.hpp>
#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/base/pairwise.hpp>
#include <kiln/host/loops.hpp>
#include <utility>

#define KILN_PRAGMA(text) _Pragma(#text)
#define KILN_UNROLLED KILN_PRAGMA(GCC unroll 32)
#define KILN_INLINE inline __attribute__((always_inline))

// Compilers that imitate GCC or Clang, or that also compile for a GPU, get the plain form alone.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__CUDACC__) && !defined(__HIPCC__) && \
    !defined(__NVCOMPILER) && !defined(__INTEL_COMPILER)
#define KILN_HOST_X86
#ifdef __clang__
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
#endif

namespace kiln::host {

const Loops& avx512_loops();
const Loops& avx2_loops();
const Loops& plain_loops();

}  // namespace kiln::host
