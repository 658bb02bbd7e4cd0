#pragma once

#include <kiln/base/strided.hpp>

namespace kiln::cuda {

// Divides numbers below 2^31 by multiplying, because division on the device is slow.
class Divisor {
 public:
  Divisor() : Divisor(1) {}
  explicit Divisor(int value) : value_(value) {
    while (Index{1} << (shift_ - 31) < value) ++shift_;
    reciprocal_ = static_cast<std::uint32_t>(((std::uint64_t{1} << shift_) - 1) / value + 1);
  }

  KILN_FUNCTION int value() const { return value_; }

  // Returns the quotient and leaves the remainder.
  KILN_FUNCTION int divide(int& number) const {
    const auto product = std::uint64_t{reciprocal_} * static_cast<std::uint32_t>(number);
    const auto quotient = static_cast<int>(product >> shift_);
    number -= quotient * value_;
    return quotient;
  }

 private:
  int value_;
  int shift_ = 31;
  std::uint32_t reciprocal_;
};

}  // namespace kiln::cuda
