// The persistent kernels for batches. On a device that poses as a small one, every block gets
// several tiles of modest matrices.

#include "blocks/packed_tiles.hpp"
#include "gemm/batch_fixture.hpp"

namespace kiln::support {
namespace {

class TilesFixture : public BatchFixture {
 protected:
  void SetUp() override {
    BatchFixture::SetUp();
    if (!IsSkipped() && !multiplies_floats(cuda::tile_size))
      GTEST_SKIP() << "its tensor cores are too slow for floats";
    if (!IsSkipped()) switch_to(make_cuda_target(Pose{target().capability(), 2}));
  }

  static void expect_tiles(std::string_view kernel) {
    EXPECT_NE(kernel.find("gemm_tiles"), kernel.npos) << kernel;
  }
  // For what 8.0 or 10.3 leaves to the fragments.
  void expect_own_tiles(std::string_view kernel) const {
    if (has_own_tiles() && has_fast_fp64()) expect_tiles(kernel);
  }
};

KILN_SUITE(BatchedTiles, TilesFixture);

TEST_P(BatchedTiles, EveryOrientationAndAlignment) {
  for (int turns = 0; turns < 8; ++turns) {
    const Layout l = turns % 3 == 0 ? Layout::padded_right
                     : turns == 4   ? Layout::strided
                                    : Layout::right;
    const Batch t{2,
                  250,
                  243 + turns,
                  499 + turns,
                  l,
                  l,
                  l,
                  0.5,
                  turns % 2 == 0 ? 0 : -1.0,
                  static_cast<Shared>(turns % 3),
                  turns % 2 == 0,
                  turns / 2 % 2 == 0,
                  turns / 4 == 0};
    expect_tiles(check_batch<float>(t));
    expect_own_tiles(check_batch<double>(t));
  }
  expect_tiles(check<float, float>({256, 380, 500}));
  expect_own_tiles(
      check<double, double>({256, 380, 500, Layout::left, Layout::right, Layout::left, 2, 1}));
}

TEST_P(BatchedTiles, BatchFastestArguments) {
  const Layout l = Layout::left, r = Layout::right;
  for (const Batch& t :
       {Batch{35, 125, 121, 499, l, l, l, 2, -1}, Batch{3, 250, 121, 499, l, l, r, 1, 0, Shared::a},
        Batch{3, 250, 121, 499, r, l, Layout::padded_left, 1, 0, Shared::neither, true, true,
              true}}) {
    expect_own_tiles(check_batch<float>(t));
    expect_own_tiles(check_batch<double>(t));
  }
}

TEST_P(BatchedTiles, FloatsArePackedFromBatchFastestOperands) {
  const Layout l = Layout::left, r = Layout::right;
  for (const Index batch : {32, 45})
    expect_tiles(check_batch<float>({batch, 135, 250, 499, l, l, r, 2, -1}));
}

TEST_P(BatchedTiles, EqualTermsStayAccurate) {
  const auto equal = [](int seed, Index /*i*/) { return seed == 1 ? 1.0 : 0.7; };
  for (const Index k : {256, 512, 2000}) {
    expect_tiles(check_batch<float, float>({2, 256, 256, k}, equal));
    expect_own_tiles(check_batch<double, double>({2, 256, 256, k}, equal));
  }
}

TEST_P(BatchedTiles, FloatsArePackedInGroupsOfMatricesAndOfColumns) {
  switch_to(make_cuda_target(
      Pose{target().capability(), 2, [](const AnyProblem& /*any*/, const dispatch::Plan& own) {
             return dispatch::Plan::accept(own.workspace_bytes(), cuda::TileGroup{2, 3});
           }}));
  const Layout l = Layout::right;
  for (const Shared shared : {Shared::neither, Shared::a})
    expect_tiles(check_batch<float>({3, 250, 250, 500, l, l, l, 2, -1, shared}));
}

TEST_P(BatchedTiles, LargeProductsOfHalvesAreMadeInTurn) {
  EXPECT_EQ((check_batch<half, float>({2, 700, 650, 608})), "kiln::cuda::batched_gemm_in_turn");
}

class InterleavedFixture : public OnHopperOrB200<TilesFixture> {
 protected:
  void check_interleaved(const Batch& t) const {
    for (const std::string_view kernel : {check_batch<float>(t), check_batch<double>(t)})
      EXPECT_NE(kernel.find("gemm_interleaved"), kernel.npos) << kernel;
  }
};

KILN_SUITE(BatchedInterleaved, InterleavedFixture);

// A batch of 36 moves in packs, and one of 37 does not.
TEST_P(BatchedInterleaved, AroundEveryEdge) {
  const Layout l = Layout::left;
  for (const Index size : {17, 24, 25, 32, 33, 48, 49, 64, 65, 100}) {
    const Index batch = 36 + size % 3 % 2;
    const double beta = size % 2 == 0 ? 0 : -0.5;
    check_interleaved({batch, size, 7, 5, l, l, l, 2, beta});
    check_interleaved({batch, 7, size, 5, l, l, l, 2, beta});
    check_interleaved({batch, 7, 5, size, l, l, l, 2, beta});
  }
}

TEST_P(BatchedInterleaved, SeededShapesAndOrientations) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Batch t = seeded(seed, 30, 70);
    t.batch = seed % 2 == 0 ? 32 + t.batch : 32 + t.batch / 4 * 4;
    t.m += 16;
    t.a = t.c = seed % 3 == 0 ? Layout::padded_left : Layout::left;
    t.b = seed % 4 == 0 ? Layout::padded_left : Layout::left;
    check_interleaved(t);
  }
}

TEST_P(BatchedInterleaved, EqualTermsStayAccurate) {
  const Layout l = Layout::left;
  const auto equal = [](int seed, Index /*i*/) { return seed == 1 ? 1.0 : 0.7; };
  for (const Index k : {128, 1000, 5000}) {
    const std::string_view kernel = check_batch<double, double>({32, 3, 9, k, l, l, l}, equal);
    EXPECT_NE(kernel.find("gemm_interleaved"), kernel.npos) << kernel;
  }
}

}  // namespace
}  // namespace kiln::support
