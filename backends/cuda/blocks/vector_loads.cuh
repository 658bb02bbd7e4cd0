#pragma once

// How a warp reads a run of a vector: as rows of one pack per lane. Each lane gets the same
// elements whatever the alignment or stride, so those never change the order of additions.

#include "ptx/wide.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {

template <int Width, class T>
__device__ bool is_packed(const Strided<T, 1>& x) {
  return x.stride[0] == 1 && reinterpret_cast<std::uintptr_t>(x.data) % (Width * sizeof(T)) == 0;
}

// Packs of 32 bytes are for Blackwell, which loads them whole from global memory only.
template <int Count>
__device__ Pack<std::uint32_t, Count> load_words(const void* address, bool is_shared = false) {
  Pack<std::uint32_t, Count> words;
  if constexpr (Count < 8) {
    words = load_pack<Count>(static_cast<const std::uint32_t*>(address));
  } else if (is_shared) {
    const uint4 halves[] = {static_cast<const uint4*>(address)[0],
                            static_cast<const uint4*>(address)[1]};
    memcpy(&words, halves, sizeof(words));
  } else {
    ptx::load_wide(words.at, address);
  }
  return words;
}

// A pack of 16-bit elements, in the words that it holds whole. `Skip` elements precede the first.
template <int Width, int Skip, class T>
__device__ Pack<T, Width> load_by_words(const T* address) {
  Pack<T, Width> pack;
  if constexpr (Skip == 1) {
    pack.at[0] = address[0];
    pack.at[Width - 1] = address[Width - 1];
  }
#pragma unroll
  for (int e = Skip; e + 1 < Width; e += 2) {
    const Pack<T, 2> pair = load_pack<2>(address + e);
    pack.at[e] = pair.at[0];
    pack.at[e + 1] = pair.at[1];
  }
  return pack;
}

// Reads `Rows` rows from element `first` of x on, with zeros past its end.
template <class T, int Width, int Rows>
__device__ void load_rows(Pack<T, Width> (&rows)[Rows], const Strided<const T, 1>& x, int first) {
  constexpr int pitch = warp_size * Width;
  const int count = static_cast<int>(x.extent[0]);
  const int own = first + threadIdx.x % warp_size * Width;
  // As words, or each narrow element would take a register where the branches meet.
  using Word = std::conditional_t<Width * sizeof(T) == 2, std::uint16_t, std::uint32_t>;
  using Words = Pack<Word, Width * sizeof(T) / sizeof(Word)>;
  Words words[Rows];
  const auto each_row = [&](const auto& load) {
#pragma unroll
    for (int row = 0; row < Rows; ++row) words[row] = detail::bit_cast<Words>(load(row * pitch));
  };
  const auto by_elements = [&](const auto& element) {
    each_row([&](int offset) {
      Pack<T, Width> pack;
#pragma unroll
      for (int e = 0; e < Width; ++e) pack.at[e] = element(offset + e);
      return pack;
    });
  };

  const T* const from = x.data + own;
  if (x.stride[0] != 1 || first + Rows * pitch > count) {
    by_elements([&](int i) { return own + i < count ? x(own + i) : T{}; });
  } else if (is_packed<Width>(x)) {
    if constexpr (sizeof(Words) < 32) {
      each_row([&](int offset) { return *reinterpret_cast<const Words*>(from + offset); });
    } else if (__isShared(from)) {
      each_row([&](int offset) { return load_words<8>(from + offset, true); });
    } else {
      each_row([&](int offset) { return load_words<8>(from + offset); });
    }
  } else if constexpr (sizeof(T) != 2) {
    by_elements([&](int i) { return from[i]; });
  } else if (is_packed<2>(x)) {
    each_row([&](int offset) { return load_by_words<Width, 0>(from + offset); });
  } else {
    each_row([&](int offset) { return load_by_words<Width, 1>(from + offset); });
  }
#pragma unroll
  for (int row = 0; row < Rows; ++row) rows[row] = detail::bit_cast<Pack<T, Width>>(words[row]);
}

}  // namespace kiln::cuda
