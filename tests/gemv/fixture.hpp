#pragma once

#include "cases/nvfp4.hpp"

namespace kiln::support {

// Every value and scale starts as 1. The scales are row-major here whatever layout the call has.
struct Operands {
  Index batch, m, k;
  Bytes a_values = Bytes(batch * m * k / 2, 0x22);
  Bytes a_scales = Bytes(batch * m * k / 16, 0x38);
  Bytes x_values = Bytes(batch * k / 2, 0x22);
  Bytes x_scales = Bytes(batch * k / 16, 0x38);
  std::vector<double> x = std::vector<double>(batch * k, 1);  // Unquantised.
  Global a_global{}, x_global{};
  bool a_tiled = false, x_tiled = false;  // The padding is NaN.
  bool shared = false;                    // The first matrix serves the batch.
};

inline Operands with_tiles(Operands o, bool tiles = true) {
  o.a_tiled = o.x_tiled = tiles;
  return o;
}

// In these functions `X` is the type of an unquantised vector, or void for NVFP4.
class GemvFixture : public OnTarget {
 protected:
  // Empty if the target cannot run this layout.
  template <class Out = float, class X = void>
  std::vector<Out> gemv(const Operands& o, Layout layout = Layout::right,
                        Layout y_layout = Layout::right) const {
    const Nvfp4Operand matrix(target(), {o.batch, o.m, o.k}, o.a_values, o.a_scales, o.a_global,
                              o.a_tiled, layout);
    Nvfp4Array<const std::uint8_t> a = matrix.array;
    if (o.shared) a.values.stride[0] = a.scales.stride[0] = 0;
    const Array<Out, 2> y(target(), {o.batch, o.m}, y_layout);
    const auto result = [&](const AnyProblem& problem) {
      const bool covered = layout == Layout::right || layout == Layout::padded_right;
      return run_if(covered, problem) ? y.get() : std::vector<Out>{};
    };
    if constexpr (std::is_void_v<X>) {
      const Nvfp4Operand vectors(target(), {1, o.batch, o.k}, o.x_values, o.x_scales, o.x_global,
                                 o.x_tiled, layout);
      const auto& x = vectors.array;
      return result(GemvProblem<Out>{a.values, a.scales, slice(x.values, 0), slice(x.scales, 0), *y,
                                     a.scaling, x.scaling});
    } else {
      const Array<X, 2> x(target(), {o.batch, o.k}, layout);
      return result(WeightGemvProblem<X, Out>{a, *x.set(narrowed<X>(o.x)), *y});
    }
  }

  template <class Out, class X = void>
  void check_random(Operands o, Layout layout = Layout::right,
                    Layout y_layout = Layout::right) const {
    SCOPED_TRACE(testing::Message()
                 << o.batch << " x " << o.m << " x " << o.k << ", layout " << int(layout)
                 << ", tiled " << o.a_tiled << o.x_tiled << ", x " << typeid(X).name());
    // The whole range of scales would overflow a half.
    const unsigned largest_scale = std::is_same_v<Out, half> ? 0x40 : 0x7E;
    randomise(o.a_values, 1, 0x7F);
    randomise(o.x_values, 2, 0x7F);
    randomise(o.a_scales, 3, largest_scale);
    randomise(o.x_scales, 4, largest_scale);
    if constexpr (std::is_void_v<X>) {
      o.x = dequantize(o.x_values, o.x_scales);
      for (Index i = 0; i < o.batch * o.k; ++i) o.x[i] *= o.x_global.at(0, i / o.k);
    } else {
      o.x = doubles(random_values<X>(o.batch * o.k, 5));
    }
    const std::vector<Out> y = gemv<Out, X>(o, layout, y_layout);
    if (y.empty()) return;
    const std::vector<double> all = dequantize(o.a_values, o.a_scales);
    Verdict verdict;
    for (Index b = 0; b < o.batch; ++b) {
      std::vector<double> a(o.m * o.k);
      for (Index i = 0; i < o.m * o.k; ++i)
        a[i] = all[(o.shared ? 0 : b) * o.m * o.k + i] * o.a_global.at(b, i / o.k);
      Product(o.m, 1, o.k, a, {o.x.begin() + b * o.k, o.x.begin() + (b + 1) * o.k})
          .judge(verdict, &y[b * o.m]);
    }
    expect_right(verdict);
  }

  // Calls `visit(Types<X, float>)` for each kind of vector.
  template <class Visit>
  static void for_each_vector(const Visit& visit) {
    visit(Types<void, float>{});
    visit(Types<half, float>{});
    visit(Types<bfloat16, float>{});
    visit(Types<float, float>{});
  }
};

}  // namespace kiln::support
