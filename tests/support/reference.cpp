#include "support/reference.hpp"

#include <array>

#include "support/lapack.hpp"

namespace kiln::support {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// A sign, an exponent and a fraction. With `ieee`, the top exponent means infinity or NaN.
double decode(unsigned code, int exponent_bits, int fraction_bits, bool ieee) {
  const int top = (1 << exponent_bits) - 1;
  const int fraction = static_cast<int>(code) & ((1 << fraction_bits) - 1);
  const int exponent = static_cast<int>(code >> fraction_bits) & top;
  const double sign = ((code >> (exponent_bits + fraction_bits)) & 1) != 0 ? -1 : 1;
  if (ieee && exponent == top) return fraction == 0 ? sign * HUGE_VAL : not_a_number;
  const int significand = exponent == 0 ? fraction : fraction + (1 << fraction_bits);
  return sign * std::ldexp(significand, std::max(exponent, 1) - top / 2 - fraction_bits);
}

std::vector<float> every_16_bit_code(int exponent_bits) {
  std::vector<float> values(1 << 16);
  for (unsigned code = 0; code < values.size(); ++code)
    values[code] = static_cast<float>(decode(code, exponent_bits, 15 - exponent_bits, true));
  return values;
}

}  // namespace

double value_of(half x) {
  static const std::vector<float> values = every_16_bit_code(5);
  return values[x.bits];
}

double value_of(bfloat16 x) {
  static const std::vector<float> values = every_16_bit_code(8);
  return values[x.bits];
}

double e2m1_value(unsigned code) { return decode(code, 2, 1, false); }
double e4m3_value(unsigned code) {
  return (code & 0x7F) == 0x7F ? not_a_number : decode(code, 4, 3, false);
}

std::vector<double> dequantize(const std::vector<std::uint8_t>& values,
                               const std::vector<std::uint8_t>& scales) {
  std::array<double, 16> table{};
  for (unsigned code = 0; code < table.size(); ++code) table[code] = e2m1_value(code);
  std::vector<double> wide(2 * values.size());
  for (std::size_t block = 0; block < scales.size(); ++block) {
    const double scale = e4m3_value(scales[block]);
    for (std::size_t k = 16 * block; k < 16 * (block + 1); ++k) {
      wide[k] = scale * table[k % 2 == 0 ? values[k / 2] % 16 : values[k / 2] / 16];
    }
  }
  return wide;
}

Index tiled_size(Index m, Index blocks) { return (m + 127) / 128 * ((blocks + 3) / 4) * 512; }

Index tiled_position(Index row, Index block, Index blocks) {
  return (row / 128 * ((blocks + 3) / 4) + block / 4) * 512 + row % 32 * 16 + row % 128 / 32 * 4 +
         block % 4;
}

std::vector<std::uint8_t> tiled(const std::vector<std::uint8_t>& scales, Index batch, Index m,
                                Index blocks, std::uint8_t padding) {
  std::vector<std::uint8_t> tiles(batch * tiled_size(m, blocks), padding);
  for (Index i = 0; i < batch * m * blocks; ++i) {
    const Index start = i / blocks / m * tiled_size(m, blocks);
    tiles[start + tiled_position(i / blocks % m, i % blocks, blocks)] = scales[i];
  }
  return tiles;
}

template <class W>
ProductOf<W>::ProductOf(Index m, Index n, Index k, const std::vector<W>& a, const std::vector<W>& b)
    : k_(k), exact_(m * n), magnitude_(m * n) {
  const auto moduli = [](const std::vector<W>& values) {
    std::vector<double> each(values.size());
    std::transform(values.begin(), values.end(), each.begin(), [](W x) { return std::abs(x); });
    return each;
  };
  blas_product(m, n, k, a.data(), b.data(), exact_.data());
  blas_product(m, n, k, moduli(a).data(), moduli(b).data(), magnitude_.data());
}

template <class W>
void ProductOf<W>::sum_exactly(const std::vector<W>& a, const std::vector<W>& b) {
  using Long =
      std::conditional_t<std::is_same_v<W, double>, long double, std::complex<long double>>;
  const std::size_t k = k_;
  for (std::size_t at = 0; at < exact_.size() && k > 0; ++at) {
    const W* const left = &a[at / (b.size() / k) * k];
    const W* const right = &b[at % (b.size() / k) * k];
    Long sum = 0;
    for (std::size_t i = 0; i < k; ++i) sum += Long(left[i]) * Long(conj_of(right[i]));
    exact_[at] = static_cast<W>(sum);
  }
}

template <class W>
void ProductOf<W>::scale(W alpha, W beta, const std::vector<W>& c) {
  for (std::size_t i = 0; i < exact_.size(); ++i) {
    const W old = beta == 0.0 ? 0 : beta * c[i];
    exact_[i] = alpha * exact_[i] + old;
    magnitude_[i] = std::abs(alpha) * magnitude_[i] + std::abs(old);
  }
}

template class ProductOf<double>;
template class ProductOf<std::complex<double>>;

}  // namespace kiln::support
