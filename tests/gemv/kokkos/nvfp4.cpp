// The ways to pass a kiln::Nvfp4 to `gemv`.

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

using Kokkos::LayoutRight;
using Kokkos::View;
using Row = View<std::uint8_t*>;
using Matrices = View<std::uint8_t***, LayoutRight>;

TEST(Views, GemvWithoutABatchIndex) {
  const Instance on;
  const auto y = make_view<View<half*>>({7}, 2);
  gemv(on.exec, Nvfp4{make_view<Rows>({0x22}, 2, 8), make_view<Rows>({0x38, 0x30}, 2, 1)},
       Nvfp4{make_view<Row>({0x22}, 8), make_view<Row>({0x38}, 1)}, y);
  EXPECT_EQ(values_of(y), (Values{16, 8}));
}

// Of two vectors of ones, by matrices of 2 x 16.
template <class A>
Values product_with(const A& a) {
  const Instance on;
  const auto x = make_view<View<Kokkos::Experimental::half_t**, LayoutRight>>({1}, 2, 16);
  const auto y = make_view<View<float**>>({7}, 2, 2);
  gemv(on.exec, a, x, y);
  return values_of(y);
}

TEST(Views, AGlobalScaleOfRankOneFollowsTheFirstIndex) {
  const auto pair = make_view<View<float*>>({1, 0.5}, 2);
  const auto values = make_view<Rows>({0x22}, 2, 8);
  const auto scales = make_view<Rows>({0x38}, 2, 1);
  EXPECT_EQ(product_with(Nvfp4{values, scales, pair}), (Values{16, 8, 16, 8}));
  EXPECT_EQ(product_with(Nvfp4{make_view<Matrices>({0x22}, 2, 2, 8),
                               make_view<Matrices>({0x38}, 2, 2, 1), pair}),
            (Values{16, 16, 8, 8}));
  const auto y = make_view<View<float**>>({7}, 2, 2);
  gemv(Exec{}, Nvfp4{values, scales}, Nvfp4{values, scales, pair}, y);
  EXPECT_EQ(values_of(y), (Values{16, 16, 8, 8}));
}

TEST(Views, ReciprocalGlobalScalesGiveTheSameProduct) {
  const auto values = make_view<Rows>({0x22}, 2, 8);
  const auto scales = make_view<Rows>({0x38}, 2, 1);
  const View<const float> weight_scale_2 = make_view<View<float>>({0.25});
  const auto weight_global_scale = make_view<View<float*>>({4}, 1);
  EXPECT_EQ(product_with(Nvfp4{values, scales, weight_scale_2}), Values(4, 4));
  EXPECT_EQ(product_with(Nvfp4{values, scales, Reciprocal{weight_global_scale}}), Values(4, 4));
  EXPECT_EQ(product_with(Nvfp4{values, scales, 0.25}), Values(4, 4));
  EXPECT_EQ(product_with(Nvfp4{values, scales, Reciprocal{4}}), Values(4, 4));
}

TEST(Views, TiledScalesMayBeFlatOrInRows) {
  Values codes(1024, 0x7F);
  codes[0] = codes[512] = 0x38;
  codes[16] = 0x40;
  codes[512 + 16] = 0x48;
  constexpr ScaleLayout tiles = ScaleLayout::tiled;
  const auto values = make_view<Rows>({0x22}, 2, 8);
  const Values shared{16, 32, 16, 32};
  EXPECT_EQ(product_with(Nvfp4{values, make_view<Row>(codes, 512), 1, tiles}), shared);
  EXPECT_EQ(product_with(Nvfp4{values, make_view<Rows>(codes, 128, 4), 1, tiles}), shared);
  EXPECT_EQ(product_with(Nvfp4{make_view<Matrices>({0x22}, 2, 2, 8), make_view<Rows>(codes, 2, 512),
                               1, tiles}),
            (Values{16, 32, 16, 64}));
  EXPECT_THROW(product_with(Nvfp4{values, make_view<Row>(codes, 512)}), std::invalid_argument);
}

#ifdef KOKKOS_ENABLE_CUDA
// Its arguments are the largest of any task's. A capture fails if a call waits for the device.
TEST(Views, ThePortableGemvCanBeCaptured) {
  const Instance on;
  const Nvfp4 q{make_view<Rows>({0x22}, 2, 8), make_view<Rows>({0x38}, 2, 1)};
  const auto y = make_view<View<float**>>({7}, 2, 2);
  gemv(on.exec, q, q, y, {nullptr, Path::portable});
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamBeginCapture(on.exec.cuda_stream(), cudaStreamCaptureModeRelaxed));
  for (int call = 0; call < 2; ++call) gemv(on.exec, q, q, y, {nullptr, Path::portable});
  ASSERT_EQ(cudaStreamEndCapture(on.exec.cuda_stream(), &graph), cudaSuccess);
  std::size_t nodes = 0;
  check_cuda(cudaGraphGetNodes(graph, nullptr, &nodes));
  check_cuda(cudaGraphDestroy(graph));
  EXPECT_EQ(nodes, 2);
}
#endif

TEST(Views, AnUnallocatedGlobalScaleIsRefused) {
  const auto values = make_view<Rows>({0x22}, 2, 8);
  const auto scales = make_view<Rows>({0x38}, 2, 1);
  EXPECT_THROW(product_with(Nvfp4{values, scales, View<float>{}}), std::invalid_argument);
  EXPECT_THROW(product_with(Nvfp4{values, scales, Reciprocal{View<float*>{}}}),
               std::invalid_argument);
}

}  // namespace
}  // namespace kiln::support
