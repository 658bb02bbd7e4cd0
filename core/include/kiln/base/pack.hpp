#pragma once

#include <kiln/base/strided.hpp>
#include <kiln/half.hpp>

namespace kiln::detail {

template <class T, int Count>
inline constexpr int pack_alignment = sizeof(T) * Count < 16 ? sizeof(T) * Count : 16;

// Neighbouring elements that move in loads and stores of up to 16 bytes. They are held as words,
// so that nothing waits for a load until an element is used.
template <class T, int Count>
struct __attribute__((may_alias, aligned(pack_alignment<T, Count>))) Pack {
  using Word = std::conditional_t<(sizeof(T) < 4), std::uint32_t, T>;
  static constexpr int per_word = sizeof(T) < 4 ? 4 / sizeof(T) : 1;

  Word word[Count / per_word];

  KILN_FUNCTION static bool is_aligned(const T* address, Index stride = 0) {
    const auto bytes = static_cast<std::uintptr_t>(stride) * sizeof(T);
    return (reinterpret_cast<std::uintptr_t>(address) | bytes) % pack_alignment<T, Count> == 0;
  }

  KILN_FUNCTION static Pack load(const T* aligned) {
    return *reinterpret_cast<const Pack*>(aligned);
  }
  KILN_FUNCTION void store(T* aligned) const { *reinterpret_cast<Pack*>(aligned) = *this; }

  // Of `element(0)` and so on.
  template <class Element>
  KILN_FUNCTION static Pack of(const Element& element) {
    Pack pack{};
    KILN_UNROLL
    for (int i = 0; i < Count; ++i) {
      if constexpr (per_word == 1) {
        pack.word[i] = element(i);
      } else {
        pack.word[i / per_word] |= Word{bit_cast<Bits, T>(element(i))} << shift(i);
      }
    }
    return pack;
  }

  KILN_FUNCTION T operator[](int i) const {
    if constexpr (per_word == 1) {
      return word[i];
    } else {
      return bit_cast<T>(static_cast<Bits>(word[i / per_word] >> shift(i)));
    }
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;

  KILN_FUNCTION static constexpr int shift(int i) {
    constexpr bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    return (big_endian ? per_word - 1 - i % per_word : i % per_word) * (32 / per_word);
  }
};

// The first address from `memory` on that suits any Pack.
template <class T>
KILN_FUNCTION T* pack_aligned(T* memory) {
  const auto ahead = (0 - reinterpret_cast<std::uintptr_t>(memory)) % 16;
  if constexpr (alignof(T) == sizeof(T)) return memory + ahead / sizeof(T);
  return reinterpret_cast<T*>(reinterpret_cast<char*>(memory) + ahead);
}

}  // namespace kiln::detail
