// The team policy's arithmetic, in loops that compilers vectorise. They compare magnitudes by their
// bits, so that a NaN raises no exception.

#include "quantize/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "blocks/move.hpp"

namespace kiln::host {
namespace {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

template <class To, class From>
KILN_INLINE To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

template <class T>
KILN_INLINE Bits<T> size_bits(T value) {
  return same_bits<Bits<T>>(value) & std::numeric_limits<Bits<T>>::max();
}

// A group of blocks, with one in each lane.
constexpr Index group = 16;

// As `detail::encode_e2m1`.
KILN_INLINE std::uint32_t code_of(double value) {
  // A midpoint needs the upper word alone, so the lower one matters only if it is not 0.
  const auto bits = same_bits<std::uint64_t>(value);
  const auto word = static_cast<std::uint32_t>((bits | ((bits & 0xFFFFFFFF) + 0xFFFFFFFF)) >> 32);
  const auto size = static_cast<std::int32_t>(word & 0x7FFFFFFF);
  const auto above = [size](double midpoint, int tie_goes_up) KILN_INLINED {
    const auto upper = static_cast<std::int32_t>(same_bits<std::uint64_t>(midpoint) >> 32);
    return static_cast<std::uint32_t>(size > upper - tie_goes_up);
  };
  return (word >> 28 & 8) + above(0.25, 0) + above(0.75, 1) + above(1.25, 0) + above(1.75, 1) +
         above(2.5, 0) + above(3.5, 1) + above(5, 0);
}

// As `detail::encode_e4m3`. Adding a power of two whose last place is e4m3's does the rounding, and
// leaves the number of such places in the low bits.
struct RoundedScale {
  unsigned code;
  double value;

  KILN_INLINE explicit RoundedScale(double exact) {
    constexpr std::int64_t first_binade = 1023 - 6;
    const std::int64_t bits = smaller(size_bits(exact), size_bits(detail::largest_e4m3));
    const std::int64_t binade = bits >> 52 > first_binade ? bits >> 52 : first_binade;
    const auto power = same_bits<double>((binade + 52 - 3) << 52);
    const double sum = same_bits<double>(bits) + power;
    code = static_cast<unsigned>(8 * (binade - first_binade) + (same_bits<std::int64_t>(sum) & 31));
    value = sum - power;
  }
};

struct GroupCodes {
  unsigned scale[group];
  std::uint32_t word[2][group] = {};  // Of each half of a block.

  // x[j][i] is element j of block i.
  template <class T>
  KILN_INLINE GroupCodes(const T (&x)[nvfp4_block][group], const GlobalScale& global) {
    Bits<T> largest[group] = {};
    for (const auto& elements : x) {
      KILN_PRAGMA(GCC unroll 1)
      for (Index i = 0; i < group; ++i)
        largest[i] = largest[i] > size_bits(elements[i]) ? largest[i] : size_bits(elements[i]);
    }
    const double times = global.divides ? global.value : 1;
    const double under = global.divides ? 1 : global.value;
    const Bits<T> infinity = size_bits(std::numeric_limits<T>::infinity());
    double over[group];
    KILN_PRAGMA(GCC unroll 1)
    for (Index i = 0; i < group; ++i) {
      const bool finite = largest[i] < infinity;
      const T size = same_bits<T>(largest[i] & -Bits<T>{finite});
      const RoundedScale rounded(size * times / (under * detail::largest_e2m1));
      scale[i] = rounded.code | (finite ? 0 : detail::e4m3_nan);
      over[i] = (rounded.value + static_cast<int>(rounded.code == 0)) * under;
    }
    for (int j = 0; j < nvfp4_block; ++j) {
      KILN_PRAGMA(GCC unroll 1)
      for (Index i = 0; i < group; ++i)
        word[j / 8][i] |= code_of(x[j][i] * times / over[i]) << j % 8 * 4;
    }
  }

  KILN_INLINE bool has_values(Index i) const {
    return scale[i] != 0 && scale[i] != detail::e4m3_nan;
  }

  KILN_INLINE void store(Index i, std::uint8_t* to, Index stride) const {
    const std::uint64_t codes = has_values(i) ? word[0][i] | std::uint64_t{word[1][i]} << 32 : 0;
    KILN_UNROLLED
    for (Index j = 0; j < nvfp4_block_bytes; ++j)
      to[j * stride] = static_cast<std::uint8_t>(codes >> 8 * j);
  }
};

template <class In>
struct Quantizers final : QuantizeMicrokernels<In> {
  using T = Accumulator<In>;

  void quantize(const QuantizeProblem<In>& p, Index member, Index row, Index first,
                Index count) const override {
    const GlobalScale global{p.q.scaling.global(member, row), {}, p.q.scaling.global.divides};
    const auto scales = p.q.scale_row(member, row);
    const Index along = p.x.stride[2];
    const Index stride = p.q.values.stride[2];
    for (const Index end = first + count; first < end; first += group) {
      const Index blocks = smaller(group, end - first);
      T x[nvfp4_block][group];
      if (blocks < group) std::memset(x, 0, sizeof(x));
      for (Index i = 0; i < blocks; i += lanes<T>) {
        gather_columns<In>({&p.x(member, row, (first + i) * nvfp4_block),
                            {smaller(lanes<T>, blocks - i), nvfp4_block},
                            {nvfp4_block * along, along}},
                           &x[0][i], group);
      }
      const GroupCodes codes(x, global);
      std::uint8_t* to = &p.q.values(member, row, first * nvfp4_block_bytes);
      for (Index i = 0; i < blocks; ++i, to += nvfp4_block_bytes * stride) {
        stride == 1 ? codes.store(i, to, 1) : codes.store(i, to, stride);
        scales[first + i] = static_cast<std::uint8_t>(codes.scale[i]);
      }
    }
  }

  double largest_finite(const Strided<const In, 1>& x) const override {
    constexpr Index chunk = 256;
    const Bits<T> infinity = size_bits(std::numeric_limits<T>::infinity());
    Bits<T> largest = 0;
    for (Index first = 0; first < x.extent[0]; first += chunk) {
      const Index count = smaller(chunk, x.extent[0] - first);
      T values[chunk];
      widen_line(&x(first), count, x.stride[0], values);
      for (Index i = 0; i < count; ++i) {
        const Bits<T> size = size_bits(values[i]) & -Bits<T>{size_bits(values[i]) < infinity};
        largest = largest > size ? largest : size;
      }
    }
    return same_bits<T>(largest);
  }
};

constexpr QuantizeFamily family{&object<Quantizers<half>>, &object<Quantizers<bfloat16>>,
                                &object<Quantizers<float>>, &object<Quantizers<double>>};

}  // namespace

KILN_TARGET_END

template <>
const QuantizeFamily& built_for<QuantizeFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
