// GEMM, NVFP4, sums and scans, as released.

#include <kiln/gemm.hpp>
#include <kiln/gemv.hpp>
#include <kiln/half.hpp>
#include <kiln/quantize.hpp>
#include <kiln/scan.hpp>
#include <kiln/sum.hpp>

#include "released/views.hpp"

namespace released {
namespace {

template <class In, class Out>
void check_gemm() {
  const auto a = filled<In**>({1, 2, 3, 4}, 2, 2);
  const auto c = filled<Out**>({1}, 2, 2);
  kiln::gemm(Exec{}, "N", "T", 2, a, a, 1, c);
  expect_near(c, {11, 23, 23, 51});
  kiln::gemm(Exec{}, "C", "n", 1.0, a, a, 0.0, c, kiln::Options{});
  expect_near(c, {10, 14, 14, 20});
}

TEST(Released, Gemm) {
  check_gemm<kiln::half, kiln::half>();
  check_gemm<kiln::bfloat16, float>();
  check_gemm<double, double>();
}

// The byte 0x42 holds the values 1 and 2. The scales 0x38 and 0x40 are 1 and 2.
TEST(Released, Nvfp4Gemv) {
  const Exec exec;
  const auto values = filled<std::uint8_t**>({0x42}, 2, 8);
  const auto scales = filled<std::uint8_t**>({0x38, 0x40}, 2, 1);
  const auto x = filled<float*>({1}, 16);
  const auto y = filled<float*>({0}, 2);
  kiln::gemv(exec, kiln::Nvfp4{values, scales}, x, y);
  expect_near(y, {24, 48});
  kiln::gemv(exec, kiln::Nvfp4{values, scales, kiln::Reciprocal{2.0F}}, x, y);
  expect_near(y, {12, 24});
  const auto tiled = filled<std::uint8_t*>({0x38}, kiln::tiled_scale_bytes(2, 16));
  const auto by_row = filled<float*>({1, 3}, 2);
  kiln::gemv(exec, kiln::Nvfp4{values, tiled, by_row, kiln::ScaleLayout::tiled},
             kiln::Nvfp4{filled<std::uint8_t*>({0x22}, 8), filled<std::uint8_t*>({0x40}, 1)}, y);
  expect_near(y, {48, 144});
}

TEST(Released, Quantize) {
  const Exec exec;
  const auto w = filled<float*>({2688, -448}, 16);
  const auto scale = filled<float>({0});
  const kiln::Nvfp4 q{filled<std::uint8_t*>({0}, 8), filled<std::uint8_t*>({0}, 1), scale};
  kiln::find_global_scale(exec, w, scale);
  kiln::quantize(exec, w, q);
  expect_near(q.global_scale, {1});
  expect_near(q.scales, {0x7E});
  expect_near(q.values, Numbers(8, 0xA7));
  const auto restored = filled<float*>({0}, 16);
  kiln::dequantize(exec, q, restored);
  expect_near(restored, numbers(w));
}

TEST(Released, Sum) {
  const Exec exec;
  const auto counts = filled<int*>({1, 2, 3}, 3);
  const auto halves = filled<kiln::half*>({0.5}, 3);
  static_assert(std::is_same_v<decltype(kiln::sum(exec, counts)), std::int64_t>);
  static_assert(std::is_same_v<decltype(kiln::sum(exec, halves)), float>);
  EXPECT_EQ(kiln::sum(exec, counts), 6);
  EXPECT_EQ(kiln::sum(exec, halves, kiln::Options{}), 1.5F);
  const auto result = filled<double>({0});
  kiln::sum(exec, filled<float*>({1, 2}, 4), result);
  expect_near(result, {6});
}

TEST(Released, Scan) {
  const Exec exec;
  const auto counts = filled<int*>({1, 2, 3}, 3);
  const auto offsets = filled<std::int64_t*>({-1}, 4);
  kiln::exclusive_scan(exec, counts, Kokkos::subview(offsets, Kokkos::make_pair(0, 3)),
                       Kokkos::subview(offsets, 3));
  expect_near(offsets, {0, 1, 3, 6});
  kiln::inclusive_scan(exec, counts, counts);
  expect_near(counts, {1, 3, 6});
  kiln::exclusive_scan(exec, counts, counts, kiln::Options{});
  expect_near(counts, {0, 1, 4});
}

}  // namespace
}  // namespace released
