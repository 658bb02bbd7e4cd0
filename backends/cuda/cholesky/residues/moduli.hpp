#pragma once

// Exact inner products of 64-bit integers from those of their residues modulo coprime bytes, by the
// Chinese remainder theorem (K. Ozaki, Y. Uchino and T. Imamura, "Ozaki Scheme II", 2025).

#include <cmath>
#include <cstdint>
#include <kiln/base/function.hpp>

namespace kiln::cuda::residues {

inline constexpr int fewest_moduli = 15;
inline constexpr int most_moduli = 16;

// A sum of this many products of residues fits an int.
inline constexpr int greatest_depth = 1 << 17;

KILN_FUNCTION constexpr int modulus(int which) {
  constexpr std::uint64_t below_256[] = {0x17110F0905030100, 0x3F3B392D27211D1B};
  return 256 - static_cast<int>(below_256[which / 8] >> which % 8 * 8 & 0xFF);
}

// Integers with Σ x² below this have inner products within ±P/2, where P is the product of the
// moduli. The margin is for their rounding, and for that of the sum of squares.
KILN_FUNCTION constexpr double largest_square(int moduli) {
  double product = 1;
  for (int which = 0; which < moduli; ++which) product *= modulus(which);
  return 0.499 * product;
}

// The power of two that makes integers of the entries in a row of L, whose norm is √diagonal. A row
// that passes `largest_square` all the same has a pivot that is negative beyond doubt.
KILN_FUNCTION double scale_for_row(double diagonal, int moduli) {
  if (!(diagonal > 0)) return 1;
  int own = 0;
  int allowed = 0;
  const double fraction = ::frexp(diagonal, &own);
  const double room = ::frexp(0.99 * largest_square(moduli), &allowed);
  return ::ldexp(1.0, (allowed - own - (fraction > room ? 1 : 0)) >> 1);
}

// Finds residues by the dot product of an integer's bytes with their place values.
class Splitter {
 public:
  KILN_FUNCTION constexpr explicit Splitter(int which) : modulus_(modulus(which)) {
    std::uint32_t place = 1;
    for (int byte = 0; byte < 8; ++byte) {
      places_[byte / 4] |= place << byte % 4 * 8;
      if (byte < 7) place = place * 256 % modulus_;
    }
    bias_ = modulus_ - place * 128 % modulus_ + modulus_ / 2;
  }

  // The residue of x from −128 to 127, in the low byte.
  KILN_FUNCTION std::uint32_t operator()(std::int64_t x) const {
    const std::uint64_t lifted = static_cast<std::uint64_t>(x) ^ std::uint64_t{1} << 63;
    const std::uint32_t sum = dot(static_cast<std::uint32_t>(lifted), places_[0],
                                  dot(static_cast<std::uint32_t>(lifted >> 32), places_[1], bias_));
    const std::uint32_t reciprocal = 0xFFFFFFFF / modulus_ + 1;
    return sum - modulus_ / 2 -
           static_cast<std::uint32_t>(std::uint64_t{sum} * reciprocal >> 32) * modulus_;
  }

 private:
  KILN_FUNCTION static std::uint32_t dot(std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
#ifdef __CUDA_ARCH__
    return __dp4a(a, b, sum);
#else
    for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xFF) * (b >> shift & 0xFF);
    return sum;
#endif
  }

  std::uint32_t modulus_;
  std::uint32_t places_[2] = {};
  std::uint32_t bias_ = 0;  // It takes the lift of 2⁶³ away, and centres the residue.
};

// Takes a sum of products of residues to its own residue, from 0 up.
class Reducer {
 public:
  KILN_FUNCTION explicit Reducer(int which)
      : modulus_(modulus(which)),
        reciprocal_(0xFFFFFFFF / modulus_),
        lift_(0x80000000 / modulus_ * modulus_) {}

  KILN_FUNCTION std::uint32_t operator()(int sum) const {
    const std::uint32_t lifted = static_cast<std::uint32_t>(sum) + lift_;
    const std::uint32_t rest =
        lifted - static_cast<std::uint32_t>(std::uint64_t{lifted} * reciprocal_ >> 32) * modulus_;
    return rest - modulus_ < rest ? rest - modulus_ : rest;
  }

 private:
  std::uint32_t modulus_, reciprocal_, lift_;
};

// S/P = Σ rₘ·wₘ modulo 1, where wₘ·pₘ is the inverse of P/pₘ modulo pₘ. The high parts of the
// weights have 40 bits, so that their sum is exact.
template <int Moduli>
class Rebuilder {
 public:
  KILN_FUNCTION constexpr Rebuilder() {
    unsigned __int128 product = 1;
    for (int which = 0; which < Moduli; ++which) {
      const int p = modulus(which);
      product *= p;
      int others = 1;
      for (int other = 0; other < Moduli; ++other)
        others = other == which ? others : others * modulus(other) % p;
      std::int64_t inverse = 1;
      while (inverse * others % p != 1) ++inverse;
      const std::int64_t whole = (inverse << 40) / p;
      high_[which] = static_cast<double>(whole) * 0x1p-40;
      low_[which] = static_cast<double>((inverse << 40) % p) / p * 0x1p-40;
    }
    // By way of 64 bits: nvcc folds conversions between a double and 128 bits wrongly.
    double unit = 1;
    for (; product >> 96 != 0; product >>= 1) unit *= 2;
    product_ = static_cast<double>(static_cast<std::uint64_t>(product >> 43)) * 0x1p43 * unit;
    product_rest_ = static_cast<double>(static_cast<std::uint64_t>(product) % (1ULL << 43)) * unit;
  }

  // entry − S, for the S within ±P/2 that has these residues. S is not rounded first.
  // What is left below the weights' own error is 0, so that a singular matrix gets a pivot of 0.
  KILN_FUNCTION double subtract(double entry, const std::uint32_t (&residues)[Moduli]) const {
    double high = 0;
    double low = 0;
    KILN_UNROLL
    for (int which = 0; which < Moduli; ++which) {
      const auto r = static_cast<double>(residues[which]);
      high = ::fma(r, high_[which], high);
      low = ::fma(r, low_[which], low);
    }
    high -= ::rint(high + low);
    const double rest = ::fma(-high, product_, entry) - ::fma(high, product_rest_, low * product_);
    return ::fabs(rest) < 0x1p-70 * ::fabs(entry) ? 0 : rest;
  }

 private:
  double high_[Moduli] = {}, low_[Moduli] = {};
  double product_ = 0, product_rest_ = 0;
};

}  // namespace kiln::cuda::residues
