#pragma once

// A task's work on the diagonal. The packed triangle passes through the ring in `parts`, and
// `use` forms x·L⁻ᵀ, or −x·Lᵀ.

#include "blocks/float_triangle.cuh"
#include "blocks/packed_triangle.cuh"

namespace kiln::cuda::triangular {

template <class T>
struct InFp64 {
  static constexpr int parts = 3;
  static constexpr std::size_t packing_bytes = cores_before(tile_fragments) * sizeof(CoreMatrix);

  static __device__ __forceinline__ void pack(const Strided<const T, 2>& l, bool unit, bool inverts,
                                              char* packed) {
    extern __shared__ __align__(128) char memory[];
    auto* const cores = reinterpret_cast<CoreMatrix*>(memory);
    pack_triangle(l, unit, inverts, tile_fragments, cores);
    for (int core = warp_index(); core < cores_before(tile_fragments); core += tile_warps)
      reinterpret_cast<CoreMatrix*>(packed)[core][lane_index()] = cores[core][lane_index()];
  }

  static __device__ StageCopy copy(const char* packed, int part) {
    const int first = cores_before(part_start(part));
    return {packed + first * sizeof(CoreMatrix), nullptr,
            (cores_before(part_start(part + 1)) - first) * int{sizeof(CoreMatrix)}};
  }

  template <bool Solves, class Stages>
  static __device__ __forceinline__ void use(Fragment<T> (&x)[tile_fragments], Stages& ring) {
    Fragment<double> wide[tile_fragments];
    convert_fragments(wide, x);
    if constexpr (!Solves && sizeof(T) == 8) {
#pragma unroll
      for (Fragment<double>& fragment : wide) fragment = in_operand_order(fragment);
    }
    use_parts<Solves>(wide, ring);
    convert_fragments(x, wide);
  }

 private:
  // In rows of core matrices.
  static __host__ __device__ constexpr int part_start(int part) {
    return part == 0 ? 0 : part == 1 ? 9 : part == 2 ? 13 : tile_fragments;
  }

  template <bool Solves, int Step = 0, class Stages>
  static __device__ __forceinline__ void use_parts(Fragment<double> (&x)[tile_fragments],
                                                   Stages& ring) {
    constexpr int part = Solves ? Step : parts - 1 - Step;
    const auto* const cores = reinterpret_cast<const CoreMatrix*>(ring.take());
    if constexpr (Solves) {
      solve_rows<T, part_start(part), part_start(part + 1)>(x, cores);
    } else {
      multiply_rows<T, part_start(part), part_start(part + 1)>(x, cores);
    }
    ring.release();
    if constexpr (Step + 1 < parts) use_parts<Solves, Step + 1>(x, ring);
  }
};

struct InFp32 {
  static constexpr int parts = 1;
  static constexpr std::size_t packing_bytes = 0;

  static __device__ void pack(const Strided<const float, 2>& l, bool unit, bool inverts,
                              char* packed) {
    FloatTriangle::pack(l, unit, inverts, packed);
  }

  static __device__ StageCopy copy(const char* packed, int /*part*/) {
    return {packed, nullptr, FloatTriangle::bytes};
  }

  template <bool Solves, class Stages>
  static __device__ __forceinline__ void use(Fragment<float> (&x)[tile_fragments], Stages& ring) {
    const FloatTriangle triangle(ring.take());
    Solves ? triangle.solve(x) : triangle.multiply(x);
    ring.release();
  }
};

}  // namespace kiln::cuda::triangular
