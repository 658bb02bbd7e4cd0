#include <gtest/gtest.h>

#include <kiln/base/overlap.hpp>
#include <set>

#include "support/random.hpp"

namespace kiln::detail {
namespace {

template <class T>
std::multiset<const char*> bytes_of(const Strided<T, 3>& a) {
  std::multiset<const char*> bytes;
  for (Index at = 0; at < a.size(); ++at) {
    const T& element =
        a(at % a.extent[0], at / a.extent[0] % a.extent[1], at / a.extent[0] / a.extent[1]);
    for (std::size_t i = 0; i < sizeof(T); ++i)
      bytes.insert(reinterpret_cast<const char*>(&element) + i);
  }
  return bytes;
}

TEST(Overlap, AgreesWithListingTheBytes) {
  std::vector<double> memory(1000);
  std::uint64_t draws = 0;
  const auto below = [&](int limit) {
    return static_cast<Index>(support::random_bits(1, draws++) % limit);
  };
  const auto random_array = [&](auto* base) {
    return Strided<std::remove_pointer_t<decltype(base)>, 3>{
        base + below(30), {below(4), 1 + below(3), 1 + below(3)}, {below(25), below(9), below(5)}};
  };
  int overlapping = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const auto a = random_array(memory.data());
    const auto b = random_array(reinterpret_cast<float*>(memory.data()));
    const auto a_bytes = bytes_of(a);
    const auto b_bytes = bytes_of(b);
    const bool shared =
        std::any_of(b_bytes.begin(), b_bytes.end(), [&](auto at) { return a_bytes.count(at) > 0; });
    ASSERT_EQ(overlap(a, b), shared) << trial;
    ASSERT_EQ(overlap(b, a), shared) << trial;
    ASSERT_EQ(overlaps_itself(a),
              std::adjacent_find(a_bytes.begin(), a_bytes.end()) != a_bytes.end())
        << trial;
    overlapping += shared ? 1 : 0;
  }
  EXPECT_GT(overlapping, 400);
  EXPECT_LT(overlapping, 3600);
}

TEST(Overlap, BlocksOfOneMatrix) {
  std::vector<float> memory(1000000);
  const auto whole = row_major(memory.data(), 1000, 1000);
  EXPECT_FALSE(overlap(block(whole, 500, 0, 500, 500), block(whole, 500, 500, 500, 500)));
  EXPECT_TRUE(overlap(block(whole, 0, 0, 501, 501), transposed(block(whole, 500, 500, 500, 500))));
}

}  // namespace
}  // namespace kiln::detail
