// Single products of floats and doubles that are too small to fill the device.

#include "gemm/fixture.hpp"

namespace kiln::support {
namespace {

class SplitFixture : public GemmFixture {
 protected:
  void check_split(const Case& t) const {
    const std::string_view split = "kiln::cuda::real_gemm_fragments_split";
    EXPECT_EQ((check<double, double>(t)), split);
    if (has_fast_fp64()) {
      EXPECT_EQ((check<float, float>(t)), split);
    }
  }
};

KILN_SUITE(SplitGemm, SplitFixture);

TEST_P(SplitGemm, TheLastPartMayBeShort) {
  for (const Index k : {256, 257, 271, 289, 1000, 4097, 70001}) check_split({19, 40, k});
  check_split({1, 1, 300000});
}

TEST_P(SplitGemm, EveryLayout) {
  for (const Layout a : all_layouts) {
    for (const Layout other : {Layout::right, Layout::left, Layout::strided}) {
      check_split({70, 33, 999, a, other, other, -0.5, 2});
      check_split({33, 70, 999, other, a, a, 1, 0});
    }
  }
}

}  // namespace
}  // namespace kiln::support
