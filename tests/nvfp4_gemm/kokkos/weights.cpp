// The ways to pass NVFP4 weights to `gemm`.

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

struct SmallLayer {
  Instance on;
  Nvfp4<Rows, Rows, float> w{make_view<Rows>({0x22}, 2, 8), make_view<Rows>({0x38, 0x30}, 2, 1),
                             0.5F};
  Kokkos::View<float**> y = make_view<Kokkos::View<float**>>({7}, 3, 2);

  static auto ones(Index rows, Index columns) {
    return make_view<Kokkos::View<half**, Kokkos::LayoutRight>>({1}, rows, columns);
  }
};

TEST(Nvfp4Weights, ActivationsMayBeTransposedOrQuantised) {
  const SmallLayer l;
  gemm(l.on.exec, "N", "T", 1, SmallLayer::ones(3, 16), l.w, 0, l.y);
  EXPECT_EQ(values_of(l.y), (Values{8, 4, 8, 4, 8, 4}));
  gemm(l.on.exec, "T", "C", 2, SmallLayer::ones(16, 3), l.w, -1, l.y);
  EXPECT_EQ(values_of(l.y), (Values{8, 4, 8, 4, 8, 4}));
  const Nvfp4 x{make_view<Rows>({0x22}, 3, 8), make_view<Rows>({0x38}, 3, 1),
                make_view<Kokkos::View<float*>>({1, 2, 3}, 3)};
  gemm(l.on.exec, "N", "T", 1, x, l.w, 0, l.y);
  EXPECT_EQ(values_of(l.y), (Values{8, 4, 16, 8, 24, 12}));
}

TEST(Nvfp4Weights, AQuantisedOperandCannotBeTransposed) {
  const SmallLayer l;
  const Nvfp4 x{make_view<Rows>({0x22}, 3, 8), make_view<Rows>({0x38}, 3, 1)};
  EXPECT_THROW(gemm(l.on.exec, "N", "N", 1, x, l.w, 0, l.y), std::invalid_argument);
  EXPECT_THROW(gemm(l.on.exec, "T", "T", 1, x, l.w, 0, l.y), std::invalid_argument);
  EXPECT_EQ(values_of(l.y), Values(6, 7));
}

TEST(Nvfp4Weights, GemvWithOneMatrixForABatchTakesTheSameRoute) {
  const SmallLayer l;
  const auto x = SmallLayer::ones(3, 16);
  EXPECT_EQ(gemv_kernel(l.on.exec, l.w, x, l.y).name,
            gemm_kernel(l.on.exec, "N", "T", 1, x, l.w, 0, l.y).name);
  gemv(l.on.exec, l.w, x, l.y);
  EXPECT_EQ(values_of(l.y), (Values{8, 4, 8, 4, 8, 4}));
}

}  // namespace
}  // namespace kiln::support
