// Kiln's NVFP4 codecs against the CUDA toolkit's host conversions. These need no GPU.

#include <cuda_runtime_api.h>

#if CUDART_VERSION >= 12080  // The first with e2m1.

#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <kiln/base/nvfp4_codes.hpp>

#include "support/random.hpp"
#include "support/reference.hpp"

namespace kiln::support {
namespace {

float toolkit_e2m1(unsigned code) {
  return __half2float(__nv_cvt_fp4_to_halfraw(static_cast<__nv_fp4_storage_t>(code), __NV_E2M1));
}

float toolkit_e4m3(unsigned code) {
  return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<__nv_fp8_storage_t>(code), __NV_E4M3));
}

// Each code's value and each midpoint with their neighbours, and numbers of every size.
std::vector<double> probes(float (*decode)(unsigned), unsigned largest_code) {
  std::vector<double> values{1e-300, 1e300, HUGE_VAL};
  for (unsigned code = 0; code <= largest_code; ++code) {
    const double value = decode(code);
    const double next = code < largest_code ? decode(code + 1) : 2 * value - decode(code - 1);
    for (const double point : {value, (value + next) / 2})
      values.insert(values.end(), {std::nextafter(point, 0), point, std::nextafter(point, 1e9)});
  }
  for (int i = 0; i < 100000; ++i) values.push_back(std::ldexp(random_uniform(1, i), i % 24 - 12));
  return values;
}

TEST(Codecs, DecodeEveryCode) {
  for (unsigned code = 0; code < 16; ++code) {
    EXPECT_EQ(detail::doubled_e2m1(code), 2 * toolkit_e2m1(code)) << code;
    EXPECT_EQ(e2m1_value(code), toolkit_e2m1(code)) << code;
  }
  for (unsigned code = 0; code < 256; ++code) {
    const double expected = toolkit_e4m3(code);
    for (const double value : {double{detail::decode_e4m3(code)}, e4m3_value(code)})
      EXPECT_TRUE(std::isnan(expected) ? std::isnan(value) : value == expected) << code;
  }
}

TEST(Codecs, EncodeValuesAroundEveryCode) {
  for (const double size : probes(toolkit_e2m1, 7)) {
    for (const double value : {size, -size}) {
      ASSERT_EQ(detail::encode_e2m1(value),
                __nv_cvt_double_to_fp4(value, __NV_E2M1, cudaRoundNearest))
          << value;
    }
  }
}

TEST(Codecs, EncodeScalesAroundEveryCode) {
  for (const double value : probes(toolkit_e4m3, 0x7E)) {
    ASSERT_EQ(detail::encode_e4m3(value), __nv_cvt_double_to_fp8(value, __NV_SATFINITE, __NV_E4M3))
        << value;
  }
}

}  // namespace
}  // namespace kiln::support

#endif
