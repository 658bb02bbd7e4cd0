// The cases on every tile of the kernel for many tokens, and on blocks that have much to do.

#include "nvfp4_gemm/fixture.hpp"
#include "nvfp4_gemm/plan.hpp"

namespace kiln::support {
namespace {

using cuda::nvfp4_gemm::Tensors;
using cuda::nvfp4_gemm::TileConfig;

template <class Problem>
cuda::Plan plan_as(const Problem& /*other*/, Tensors /*tensors*/, int /*config*/, int /*splits*/) {
  throw std::logic_error("only a product with NVFP4 weights has these tiles");
}
template <class In, class Out>
cuda::Plan plan_as(const Nvfp4GemmProblem<In, Out>& p, Tensors tensors, int config, int splits) {
  return cuda::nvfp4_gemm::plan_tiles_as(p, tensors, config, splits);
}

class Nvfp4TileFixture : public Nvfp4GemmFixture {
 protected:
  // Two multiprocessors give each block several tiles.
  template <class Visit>
  void for_each_tile(int splits, const Visit& visit) {
    const Tensors own = is_blackwell() ? Tensors::tcgen05 : Tensors::wgmma;
    for_each_tile_of(has_own_tiles() ? own : Tensors::mma, splits, visit);
  }

  template <class Visit>
  void for_each_tile_of(Tensors tensors, int splits, const Visit& visit) {
    for (int config = 0; config < tile_configs(tensors); ++config) {
      SCOPED_TRACE(config);
      const auto replan = [=](const AnyProblem& problem, const cuda::Plan& /*own*/) {
        return std::visit([&](const auto& p) { return plan_as(p, tensors, config, splits); },
                          problem);
      };
      switch_to(make_cuda_target(Pose{target().capability(), 2, replan}));
      visit(tile_config(tensors, config));
    }
  }
};

class BlackwellTileFixture : public Nvfp4TileFixture {
 protected:
  void SetUp() override {
    Nvfp4TileFixture::SetUp();
    if (!IsSkipped() && !is_blackwell()) GTEST_SKIP() << "these need compute capability 10.x";
  }

  template <class In>
  void expect_kernel(const std::string& name) {
    switch_to(make_cuda_target(Pose{target().capability(), 2}));
    check_random<In>({150, 300, 1088});
    EXPECT_EQ(last_kernel().name.rfind("kiln::cuda::sm100::" + name, 0), 0U) << last_kernel().name;
  }
};

KILN_SUITE(Nvfp4Tiles, Nvfp4TileFixture);
KILN_SUITE(BlackwellNvfp4, BlackwellTileFixture);

TEST_P(BlackwellNvfp4, Decoded) { expect_kernel<half>("nvfp4_gemm_96x128"); }

TEST_P(BlackwellNvfp4, BlockScaled) {
  expect_kernel<Nvfp4Activations>("nvfp4_gemm_block_scaled_160x128");
}

TEST_P(BlackwellNvfp4, EveryBlockScaledTile) {
  for (const int splits : {1, 3}) {
    for_each_tile_of(Tensors::block_scaled, splits, [&](const TileConfig& tile) {
      check_random<Nvfp4Activations>({tile.tokens + 3, 2 * tile.rows() + 5, 832, splits == 1});
    });
  }
}

// The tensor cores know no negative scales.
TEST_P(BlackwellNvfp4, EveryByteAndScaleCodeIsBlockScaled) {
  expect_every_byte_and_scale<Nvfp4Activations>(17, 256);
  EXPECT_NE(last_kernel().name.find("block_scaled"), std::string_view::npos);
}

TEST_P(Nvfp4Tiles, SeveralTilesToABlock) {
  for_each_tile(1, [&](const TileConfig& tile) {
    check_random<half, half>({tile.tokens + 3, 2 * tile.rows() + 5, 832});
    check_random<bfloat16>({2 * tile.tokens - 1, tile.rows() + 17, 256, true});
  });
}

TEST_P(Nvfp4Tiles, Split) {
  for_each_tile(3, [&](const TileConfig& tile) {
    check_random<Nvfp4Activations>({tile.tokens + 1, tile.rows() - 3, 1088, true});
  });
}

TEST_P(Nvfp4Tiles, EveryByteAndScaleCode) {
  for_each_tile(
      1, [&](const TileConfig& /*tile*/) { expect_every_byte_and_scale<bfloat16>(17, 256); });
}

TEST_P(Nvfp4Tiles, FewTokensWithManyRowsToABlock) {
  switch_to(make_cuda_target(Pose{target().capability(), 1, {}}));
  for (const Index k : {256, 2368, 4112}) {
    check_random<half>({13, 531, k, k == 2368});
    check_random<bfloat16>({3, 300, k, k != 2368});
  }
}

TEST_P(Nvfp4Tiles, FewTokensOfADeepK) {
  check_random<half>({11, 300, 8256});
  check_random<bfloat16>({16, 70, 8192, true});
}

// More tokens than the scratch memory holds at once.
TEST_P(Nvfp4Tiles, SeveralPasses) {
  constexpr Index tokens = 350;
  constexpr Index k = 65536;
  Layer l{tokens, 16, k};
  std::vector<float> expected;
  for (Index token = 0; token < tokens; ++token) {
    l.x[token * k + token] += static_cast<double>(token);
    expected.insert(expected.end(), 16, static_cast<float>(k + token));
  }
  EXPECT_EQ(gemm<half>(l), expected);
}

}  // namespace
}  // namespace kiln::support
