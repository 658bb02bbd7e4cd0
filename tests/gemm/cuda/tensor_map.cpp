#include "gemm/mainloop/tensor_map.hpp"

#include <gtest/gtest.h>

namespace kiln::cuda {
namespace {

TEST(TensorMap, BlackwellLosesBit85OfASmallTensorAndNothingElse) {
  const auto second_word = [](Index lines, int capability) {
    CUtensorMap map;
    std::fill(std::begin(map.opaque), std::end(map.opaque), ~0ULL);
    mend_tensor_map(map, {nullptr, lines, 8, 1024}, capability);
    EXPECT_GE(std::count(std::begin(map.opaque), std::end(map.opaque), ~0ULL), 15);
    return map.opaque[1];
  };
  for (const int capability : {100, 103, 110, 120, 121}) {
    EXPECT_EQ(second_word(128, capability), ~(1ULL << 21));
    EXPECT_EQ(second_word(129, capability), ~0ULL);
  }
  EXPECT_EQ(second_word(128, 90), ~0ULL);
}

}  // namespace
}  // namespace kiln::cuda
