#include <gtest/gtest.h>

#include "support/reference.hpp"

namespace kiln::support {
namespace {

template <class T>
T from_bits(unsigned bits) {
  T value;
  value.bits = static_cast<std::uint16_t>(bits);
  return value;
}

// Every code converts exactly both ways, and the floats at and beside every midpoint round rightly.
template <class T>
void check_every_code(unsigned infinity) {
  static_assert(sizeof(T) == 2 && std::is_trivial_v<T>);
  static_assert(!std::is_convertible_v<float, T> && !std::is_convertible_v<T, float>);
  for (unsigned code = 0; code < 0x10000; ++code) {
    const auto value = static_cast<float>(from_bits<T>(code));
    if ((code & 0x7FFF) > infinity) {
      ASSERT_TRUE(std::isnan(value) && std::isnan(value_of(T(value)))) << code;
      continue;
    }
    ASSERT_EQ(value, value_of(from_bits<T>(code))) << code;
    ASSERT_EQ(T(value).bits, code);
    if ((code & 0x7FFF) == infinity) continue;
    const auto midpoint = static_cast<float>(value + std::copysign(half_unit<T>(value), value));
    ASSERT_EQ(T(std::nextafter(midpoint, value)).bits, code);
    ASSERT_EQ(T(midpoint).bits, code + code % 2);
    ASSERT_EQ(T(std::nextafter(midpoint, 2 * midpoint)).bits, code + 1);
  }
}

TEST(Half, EveryCode) { check_every_code<half>(0x7C00); }

TEST(Bfloat16, EveryCode) { check_every_code<bfloat16>(0x7F80); }

TEST(Half, FarOutOfRange) {
  EXPECT_EQ(half(1e30F).bits, 0x7C00);
  EXPECT_EQ(half(-1e-30F).bits, 0x8000);
}

}  // namespace
}  // namespace kiln::support
