#include <numeric>

#include "kokkos/views.hpp"
#include "support/random.hpp"

namespace kiln::support {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::View;
using Row = View<std::uint8_t*>;

struct Codes {
  Values values, scales;
};

template <class Global>
Codes quantized(const Values& x, const Global& global) {
  const Instance on;
  const Nvfp4 q{make_view<Row>({0xFF}, x.size() / 2), make_view<Row>({0xFF}, x.size() / 16),
                global};
  quantize(on.exec, make_view<View<float*>>(x, x.size()), q);
  return {values_of(q.values), values_of(q.scales)};
}

View<float> global_scale_of(const Values& x) {
  auto scale = make_view<View<float>>({99});
  find_global_scale(Exec{}, make_view<View<float*>>(x, x.size()), scale);
  Kokkos::fence();
  return scale;
}

// By trying them all. A tie goes to the even code.
unsigned nearest_code(double size, double (*decode)(unsigned), unsigned largest) {
  unsigned code = 0;
  while (code < largest) {
    const double midpoint = (decode(code) + decode(code + 1)) / 2;
    if (size < midpoint || (size == midpoint && code % 2 == 0)) break;
    ++code;
  }
  return code;
}

TEST(Quantize, TheEvenIndexIsTheLowNibble) {
  const auto y = make_view<View<half*>>({7}, 16);
  kiln::dequantize(Exec{}, Nvfp4{make_view<Row>({0x21}, 8), make_view<Row>({0x38}, 1)}, y);
  EXPECT_EQ(values_of(y), values_of(make_view<View<float*>>({0.5, 1}, 16)));
}

TEST(Quantize, EveryCodeDequantizes) {
  Values scales(256);
  std::iota(scales.begin(), scales.end(), 0);
  const Values values{0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE};
  const auto y = make_view<View<float*>>({7}, 4096);
  kiln::dequantize(Exec{}, Nvfp4{make_view<Row>(values, 2048), make_view<Row>(scales, 256), 3}, y);
  const Values got = values_of(y);
  for (unsigned i = 0; i < got.size(); ++i) {
    const double expected = 3 * e2m1_value(i % 16) * e4m3_value(i / 16);
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(got[i]) : got[i] == expected) << i;
  }
}

TEST(Quantize, TiesGoToEven) {
  Values x{0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 6, -0.25, -0.75, -1.25, -1.75, -2.5, -3.5, -5, -6};
  const Values expected{0x20, 0x42, 0x64, 0x76, 0xA8, 0xCA, 0xEC, 0xFE};
  EXPECT_EQ(quantized(x, 1).values, expected);
  for (double& value : x) value *= 3 * 7;
  const Codes codes = quantized(x, 3);
  EXPECT_EQ(codes.values, expected);
  EXPECT_EQ(codes.scales, Values{0x4E});
}

TEST(Quantize, DividesByTheRoundedScale) {
  Values x(16, 5.1);  // Under the exact scale, 1.05, it would become 4.
  x[0] = 6.3;
  const Codes codes = quantized(x, 1);
  EXPECT_EQ(codes.scales, Values{0x38});
  EXPECT_EQ(codes.values, Values(8, 0x77));
}

TEST(Quantize, ZerosThenSmallValues) {
  Values x(32, 0);
  EXPECT_EQ(values_of(global_scale_of(x)), Values{1});
  std::fill(x.begin() + 16, x.end(), 1e-3);
  EXPECT_EQ(values_of(global_scale_of(x)), Values{1e-3F / 2688});
  const Codes codes = quantized(x, global_scale_of(x));
  Values expected(16, 0);
  std::fill(expected.begin() + 8, expected.end(), 0x77);
  EXPECT_EQ(codes.values, expected);
  EXPECT_EQ(codes.scales, (Values{0, 0x7E}));
}

TEST(Quantize, FiniteInputNeverGetsANanScale) {
  for (const double value : {0.0, 1e-44, 1e-38, 1.0, -3e38}) {
    const Values x(16, value);
    EXPECT_LE(quantized(x, global_scale_of(x)).scales[0], 0x7E) << value;
    for (const double global : {1e-44, 1.0, 3e38})
      EXPECT_LE(quantized(x, make_view<View<float>>({global})).scales[0], 0x7E) << value;
  }
  const Codes saturated = quantized(Values(16, -3e38), 1);
  EXPECT_EQ(saturated.scales, Values{0x7E});
  EXPECT_EQ(saturated.values, Values(8, 0xFF));
}

TEST(Quantize, InfinityOrNanSpoilsOnlyItsBlock) {
  for (const double special : {HUGE_VAL, std::nan("")}) {
    Values x(32, 2688);
    x[3] = special;
    EXPECT_EQ(values_of(global_scale_of(x)), Values{1});
    EXPECT_EQ(quantized(x, 1).scales, (Values{0x7F, 0x7E}));
  }
}

// Finds a scale for each row, quantises in both layouts of the scales, and dequantises.
template <class T, class Layout>
void check_random(Index batch, Index m, Index k) {
  const Instance on;
  Values numbers(batch * m * k);
  for (Index i = 0; i < batch * m * k; ++i)
    numbers[i] =
        std::ldexp(random_normal(1, i), static_cast<int>(random_bits(2, i / 16) % 22) - 12);
  const auto x = make_view<View<T***, Layout>>(numbers, batch, m, k);
  numbers = values_of(x);
  const auto global = make_view<View<float**>>({99}, batch, m);
  find_global_scale(on.exec, x, global);
  const Values globals = values_of(global);

  std::vector<std::uint8_t> values(numbers.size() / 2);
  std::vector<std::uint8_t> scales(numbers.size() / 16);
  const auto largest = [&](Index first, Index count) {
    const auto [low, high] = std::minmax_element(&numbers[first], &numbers[first] + count);
    return std::max(-*low, *high);
  };
  for (Index i = 0; i < batch * m * k; ++i) {
    const double factor = globals[i / k];
    if (i % k == 0) {
      ASSERT_EQ(factor, static_cast<float>(largest(i, k) / 2688));
    }
    if (i % 16 == 0) scales[i / 16] = nearest_code(largest(i, 16) / (6 * factor), e4m3_value, 0x7E);
    if (scales[i / 16] == 0) continue;
    const double size = std::abs(numbers[i]) / (e4m3_value(scales[i / 16]) * factor);
    values[i / 2] |= (nearest_code(size, e2m1_value, 7) + (std::signbit(numbers[i]) ? 8 : 0))
                     << (i % 2 * 4);
  }
  Values restored = support::dequantize(values, scales);
  for (Index i = 0; i < batch * m * k; ++i) restored[i] *= globals[i / k];

  const auto check = [&](const auto& block_scales, ScaleLayout layout, const auto& expected) {
    const Nvfp4 q{make_view<View<std::uint8_t***, Layout>>({0xFF}, batch, m, k / 2), block_scales,
                  global, layout};
    const auto y = make_view<View<double***, Layout>>({7}, batch, m, k);
    quantize(on.exec, x, q);
    kiln::dequantize(on.exec, q, y);
    EXPECT_TRUE(values_of(q.values) == doubles(values));
    EXPECT_TRUE(values_of(q.scales) == doubles(expected));
    EXPECT_TRUE(values_of(y) == restored);
  };
  check(make_view<View<std::uint8_t***, Layout>>({0xFF}, batch, m, k / 16), ScaleLayout::row_major,
        scales);
  check(make_view<View<std::uint8_t**, Layout>>({0xFF}, batch, tiled_scale_bytes(m, k)),
        ScaleLayout::tiled, tiled(scales, batch, m, k / 16, 0));
}

TEST(Quantize, RandomTensors) {
  check_random<float, LayoutRight>(2, 130, 80);
  check_random<half, LayoutLeft>(3, 17, 272);
  check_random<bfloat16, LayoutRight>(1, 1, 16);
  check_random<double, LayoutLeft>(1, 33, 528);
}

TEST(Quantize, TheExtentsOfAGlobalScaleSayWhatSharesIt) {
  Values numbers;
  for (const double size : {1, -4, 2, 0, 0, 0}) numbers.insert(numbers.end(), 16, 2688 * size);
  const auto x = make_view<View<float***>>(numbers, 2, 3, 16);
  const auto found = [&](const auto& scale) {
    find_global_scale(Exec{}, x, scale);
    return values_of(scale);
  };
  EXPECT_EQ(found(make_view<View<float>>({99})), Values{4});
  EXPECT_EQ(found(make_view<View<float*>>({99}, 2)), (Values{4, 1}));
  EXPECT_EQ(found(make_view<View<float**>>({99}, 1, 3)), (Values{1, 4, 2}));
  EXPECT_THROW(found(make_view<View<float*>>({99}, 3)), std::invalid_argument);
}

TEST(Quantize, AReciprocalGlobalScaleDivides) {
  const Codes codes = quantized(Values(16, 1), Reciprocal{2688});
  EXPECT_EQ(codes.scales, Values{0x7E});
  EXPECT_EQ(codes.values, Values(8, 0x77));
}

TEST(Quantize, VectorsQuantisedAsAMatrixServeGemv) {
  Values numbers(16, 6);
  numbers.insert(numbers.end(), 16, 12);
  const auto x = make_view<View<float**>>(numbers, 2, 16);
  const Nvfp4 q{Rows("values", 2, 8), Row("scales", tiled_scale_bytes(2, 16)), 1,
                ScaleLayout::tiled};
  const auto y = make_view<View<float**>>({7}, 2, 2);
  quantize(Exec{}, x, q);
  gemv(Exec{}, q, q, y);
  EXPECT_EQ(values_of(y), (Values{576, 1152, 1152, 2304}));
}

TEST(Quantize, AScaleViewThatWasNeverSetIsNotTakenForAScale) {
  for (const double scale : {0.0, -1.0, HUGE_VAL, std::nan("")}) {
    const auto unset = make_view<View<float>>({scale});
    if (detail::is_host<Exec>) {
      EXPECT_THROW(quantized(Values(16, 1), unset), std::invalid_argument);
    } else {
      EXPECT_EQ(quantized(Values(16, 1), unset).scales, Values{0x7F});
    }
  }
}

TEST(Dequantize, KeepsTheSignOfZeroAndRoundsOnce) {
  // 1.5 times this is just above 1 + 9·2⁻¹¹, which is a tie for half and is the nearest float.
  constexpr float global = 0x1.56d556p-1F;
  const Nvfp4 q{make_view<Row>({0x83}, 8), make_view<Row>({0x38}, 1), global};
  const auto y = make_view<View<half*>>({7}, 16);
  kiln::dequantize(Exec{}, q, y);
  const Values found = values_of(y);
  EXPECT_EQ(found[0], 1 + 5 * 0x1p-10);
  EXPECT_TRUE(found[1] == 0 && std::signbit(found[1]));
}

TEST(Quantize, BadArgumentsAreRefusedAndNothingIsWritten) {
  const auto x = make_view<View<float*>>({1}, 32);
  const auto values = make_view<Row>({9}, 16);
  const auto scales = make_view<Row>({9}, 2);
  const auto refuse = [&](const auto& input, const auto& q) {
    EXPECT_THROW(quantize(Exec{}, input, q), std::invalid_argument);
  };
  for (const double global : {0.0, -1.0, HUGE_VAL, std::nan("")})
    refuse(x, Nvfp4{values, scales, global});
  refuse(make_view<View<float*>>({1}, 33), Nvfp4{values, scales});
  refuse(make_view<View<float*>>({1}, 16), Nvfp4{values, scales});
  refuse(x, Nvfp4{values, scales, 1, ScaleLayout::tiled});
  refuse(x, Nvfp4{values, Kokkos::subview(values, Kokkos::make_pair(0, 2))});
  EXPECT_THROW(kiln::dequantize(Exec{}, Nvfp4{values, Row{}}, x), std::invalid_argument);
  EXPECT_EQ(values_of(values), Values(16, 9));
  EXPECT_EQ(values_of(scales), Values(2, 9));
  EXPECT_EQ(values_of(x), Values(32, 1));
}

}  // namespace
}  // namespace kiln::support
