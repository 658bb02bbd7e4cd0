#pragma once

// Terms that every machine makes alike, because no step rounds, and the sums that Kiln must give.

#include <algorithm>
#include <kiln/base/types.hpp>

#include "support/random.hpp"
#include "support/reference.hpp"

namespace kiln::support {

// They use all the digits of T, and their sizes vary by 2¹³, so that the order of additions shows.
template <class T>
std::vector<T> exact_terms(Index count) {
  constexpr int digits = std::is_same_v<T, half>       ? 11
                         : std::is_same_v<T, bfloat16> ? 8
                                                       : std::numeric_limits<T>::digits;
  std::vector<T> terms(count);
  for (Index i = 0; i < count; ++i) {
    const std::uint64_t bits = random_bits(7, i);
    const auto whole = static_cast<double>(static_cast<std::int64_t>(bits) >> (63 - digits));
    terms[i] = from_double<T>(std::ldexp(whole, -digits - static_cast<int>(bits % 14)));
  }
  return terms;
}

// The documented order, written plainly.
template <class Out, class In>
Out sum_by_levels(const std::vector<In>& x) {
  using Acc = detail::Accumulator<Out>;
  std::vector<Acc> sums(x.size());
  std::transform(x.begin(), x.end(), sums.begin(), detail::convert<Acc, In>);
  for (std::size_t reach = 1; reach < sums.size(); reach *= 2) {
    for (std::size_t i = 0; i + reach < sums.size(); i += 2 * reach) sums[i] += sums[i + reach];
  }
  return detail::convert<Out>(sums.empty() ? Acc{0} : sums[0]);
}

struct KnownSum {
  Index n;
  float of_floats;
  double of_doubles;
  float of_halves, of_bfloats;
};

// From a NumPy loop of `x = x[0::2] + x[1::2]`, with a zero appended to each odd length.
inline constexpr KnownSum known_sums[] = {
    {5, -0x1.28398ep-1F, -0x1.28398cbaa91fbp-1, -0x1.2856f8p-1F, -0x1.29af6p-1F},
    {2049, -0x1.2ac67ap+1F, -0x1.2ac62cd672bb5p+1, -0x1.340492p+1F, -0x1.74b4ecp+1F},
    {300007, 0x1.5580cp+6F, 0x1.5582168d9e1fep+6, 0x1.2b851cp+6F, 0x1.9a34p+0F}};

}  // namespace kiln::support
