#pragma once

#include "cases/nvfp4.hpp"

namespace kiln::support {

// Every value and scale starts as 1. The scales are row-major here whatever layout the call has.
struct Layer {
  Index tokens, n, k;
  bool tiles = false;  // The padding is NaN.
  Bytes w_values = Bytes(n * k / 2, 0x22);
  Bytes w_scales = Bytes(n * k / 16, 0x38);
  Bytes x_values = Bytes(tokens * k / 2, 0x22);
  Bytes x_scales = Bytes(tokens * k / 16, 0x38);
  std::vector<double> x = std::vector<double>(tokens * k, 1);  // Unquantised.
  std::vector<double> y = std::vector<double>(tokens * n, not_a_number);
  Global w_global{}, x_global{};
  float alpha = 1, beta = 0;
  Layout w_layout = Layout::right, x_layout = Layout::right, y_layout = Layout::right;
};

class Nvfp4GemmFixture : public OnTarget {
 protected:
  // Empty if the target cannot run this.
  template <class In, class Out = float>
  std::vector<Out> gemm(const Layer& l) const {
    const Nvfp4Operand w(target(), {1, l.n, l.k}, l.w_values, l.w_scales, l.w_global, l.tiles,
                         l.w_layout);
    const Array<Out, 2> y(target(), {l.tokens, l.n}, l.y_layout);
    const auto result = [&](const auto& x) {
      const Nvfp4GemmProblem<In, Out> p{x, w.array, *y.set(narrowed<Out>(l.y)), l.alpha, l.beta};
      const bool covered = (l.w_layout == Layout::right || l.w_layout == Layout::padded_right) &&
                           y.size() > 0 && !p.adds_nothing();
      return run_if(covered, p) ? y.get() : std::vector<Out>{};
    };
    if constexpr (std::is_same_v<In, Nvfp4Activations>) {
      return result(Nvfp4Operand(target(), {1, l.tokens, l.k}, l.x_values, l.x_scales, l.x_global,
                                 l.tiles, l.x_layout)
                        .array);
    } else {
      return result(*Array<In, 2>(target(), {l.tokens, l.k}, l.x_layout).set(narrowed<In>(l.x)));
    }
  }

  template <class In, class Out>
  static Layer randomised(Layer l) {
    // The whole range of scales would overflow a half.
    const unsigned largest_scale = std::is_same_v<Out, half> ? 0x40 : 0x7E;
    randomise(l.w_values, 1, 0x7F);
    randomise(l.x_values, 2, 0x7F);
    randomise(l.w_scales, 3, largest_scale);
    randomise(l.x_scales, 4, largest_scale);
    if constexpr (std::is_same_v<In, Nvfp4Activations>) {
      l.x = dequantize(l.x_values, l.x_scales);
      for (Index i = 0; i < l.tokens * l.k; ++i) l.x[i] *= l.x_global.at(0, i / l.k);
    } else {
      l.x = doubles(random_values<In>(l.tokens * l.k, 5));
    }
    return l;
  }

  template <class In, class Out = float>
  void check_random(const Layer& given) const {
    const Layer l = randomised<In, Out>(given);
    SCOPED_TRACE(testing::Message() << l.tokens << " x " << l.n << " x " << l.k << ", tiled "
                                    << l.tiles << ", x " << typeid(In).name());
    const std::vector<Out> y = gemm<In, Out>(l);
    if (y.empty()) return;
    std::vector<double> w = dequantize(l.w_values, l.w_scales);
    for (Index i = 0; i < l.n * l.k; ++i) w[i] *= l.w_global.at(0, i / l.k);
    Verdict verdict;
    Product(l.tokens, l.n, l.k, l.x, w).judge(verdict, y.data());
    expect_right(verdict);
  }

  // Each row has one byte of values and one scale, and the tokens tell the two nibbles apart.
  template <class In>
  void expect_every_byte_and_scale(Index tokens, Index k) const {
    Layer l{tokens, Index{256} * 16, k};
    const auto byte_of = [](Index row) {
      return static_cast<unsigned>((row + row / 256) % 16 * 16 + row % 16);
    };
    const auto scale_of = [](Index row) { return static_cast<unsigned>(row / 16 % 256); };
    for (Index row = 0; row < l.n; ++row) {
      std::fill_n(&l.w_values[row * k / 2], k / 2, byte_of(row));
      std::fill_n(&l.w_scales[row * k / 16], k / 16, scale_of(row));
    }
    for (Index i = 0; i < tokens * k; ++i) l.x[i] = i % 2 == i / k % 2 ? 1 : 0;
    for (Index i = 0; i < tokens * k / 2; ++i) l.x_values[i] = 2 * i / k % 2 == 0 ? 0x02 : 0x20;
    const std::vector<float> y = gemm<In>(l);
    for (Index i = 0; i < static_cast<Index>(y.size()); ++i) {
      const double expected = 0.5 * static_cast<double>(k) * e4m3_value(scale_of(i % l.n)) *
                              e2m1_value(byte_of(i % l.n) >> i / l.n % 2 * 4 & 15);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(y[i]) : y[i] == expected) << i;
    }
  }

  template <class Visit>
  static void for_each_activation(const Visit& visit) {
    visit(half{});
    visit(bfloat16{});
    visit(Nvfp4Activations{});
  }
};

}  // namespace kiln::support
