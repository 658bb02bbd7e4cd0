// Every kernel must give the codes of the scalar encoders, which have tests of their own.

#include "cases/nvfp4.hpp"

namespace kiln::support {
namespace {

class QuantizeFixture : public OnTarget {
 protected:
  // The rows are of whole units of 16 bytes.
  template <class In>
  static bool is_covered(Layout layout) {
    return sizeof(In) <= 4 && (layout == Layout::right || layout == Layout::padded_right);
  }

  template <class In>
  void check(const std::array<Index, 3>& e, const std::vector<double>& given, const Global& global,
             bool tiles, Layout layout = Layout::right) const {
    SCOPED_TRACE(testing::Message() << e[1] << " x " << e[2] << " of " << typeid(In).name()
                                    << ", scale " << global.values[0] << ", tiled " << tiles);
    const Array<In, 3> x(target(), e, layout);
    const std::vector<double> held = doubles(narrowed<In>(given));
    const Nvfp4Operand q(target(), e, Bytes(held.size() / 2, 0xAB), Bytes(held.size() / 16, 0xAB),
                         global, tiles, layout);
    const QuantizeProblem<In> p{*x.set(narrowed<In>(given)),
                                {*q.values, *q.scales, q.array.scaling}};
    if (!run_if(is_covered<In>(layout), p)) return;

    Bytes values(held.size() / 2);
    Bytes scales(held.size() / 16);
    for (Index block = 0; block < static_cast<Index>(scales.size()); ++block) {
      const Index row = 16 * block / e[2];
      const GlobalScale own{global.values[global.extents[1] > 1 ? row : 0], {}, global.divides};
      double largest = 0;
      for (Index i = 16 * block; i < 16 * block + 16; ++i)
        largest = std::isnan(held[i]) ? HUGE_VAL : std::max(largest, std::abs(held[i]));
      const unsigned scale = scales[block] = detail::block_scale_for(largest, own, 0, 0);
      for (Index i = 16 * block; i < 16 * block + 16 && scale != 0 && scale != 0x7F; ++i)
        values[i / 2] |= detail::encode_e2m1(own.solve(held[i], e4m3_value(scale), 0, 0))
                         << i % 2 * 4;
    }
    EXPECT_TRUE(q.values.get() == values);
    EXPECT_TRUE(q.scales.get() == (tiles ? tiled(scales, e[0], e[1], e[2] / 16, 0) : scales));
  }

  // Blocks of every size, from those that round to nothing to those that saturate.
  static std::vector<double> spread(Index count) {
    std::vector<double> x(count);
    for (Index i = 0; i < count; ++i)
      x[i] = std::ldexp(random_normal(1, i), static_cast<int>(random_bits(2, i / 16) % 26) - 13);
    return x;
  }

  template <class Visit>
  static void for_each_input(const Visit& visit) {
    visit(half{});
    visit(bfloat16{});
    visit(float{});
    visit(double{});
  }
};

KILN_SUITE(Quantizing, QuantizeFixture);

TEST_P(Quantizing, RandomBlocksAroundEveryEdge) {
  for_each_input([&](auto in) {
    int turn = 0;
    for (const std::array<Index, 3> e :
         {std::array<Index, 3>{1, 1, 16}, {2, 3, 80}, {1, 130, 48}, {2, 5, 272}, {1, 2, 4112}}) {
      for (const float scale : {1.0F, 0.0213F}) {
        ++turn;
        check<decltype(in)>(e, spread(e[0] * e[1] * e[2]), {{scale}, {}, turn % 4 == 0},
                            turn % 3 == 0);
      }
    }
  });
}

TEST_P(Quantizing, TiesOfValuesAndOfScales) {
  const std::vector<double> ties{0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 6};
  for (const float scale : {1.0F, 3.0F}) {
    for (const bool divides : {false, true}) {
      const double unit = divides ? 1 / scale : scale;
      std::vector<double> x;
      for (unsigned code = 0; code < 0x7E; ++code) {
        for (const double block :
             {e4m3_value(code), (e4m3_value(code) + e4m3_value(code + 1)) / 2}) {
          for (int i = 0; i < 16; ++i) x.push_back(ties[i % 8] * block * (i < 8 ? unit : -unit));
        }
      }
      for_each_input([&](auto in) {
        check<decltype(in)>({1, 1, static_cast<Index>(x.size())}, x, {{scale}, {}, divides}, false);
      });
    }
  }
}

TEST_P(Quantizing, AGlobalScaleForEachRowAndEveryLayout) {
  std::vector<float> scales(10);
  for (int i = 0; i < 10; ++i) scales[i] = 0.01F * static_cast<float>(1 + i * i);
  for (const Layout layout : all_layouts) {
    check<half>({2, 5, 128}, spread(1280), {scales, {2, 5}}, false, layout);
    check<float>({2, 5, 128}, spread(1280), {scales, {2, 5}, true}, true, layout);
  }
}

TEST_P(Quantizing, ExtremeValuesAndScales) {
  std::vector<double> x = spread(256);
  x[3] = HUGE_VAL;
  x[40] = not_a_number;
  x[70] = -3e38;
  std::fill_n(&x[96], 16, -0.0);
  std::fill_n(&x[128], 16, 1e-40);
  x[165] = -0.0;
  for (const float scale : {1e-42F, 1.0F, 3e38F}) {
    for_each_input([&](auto in) {
      for (const bool divides : {false, true})
        check<decltype(in)>({1, 2, 128}, x, {{scale}, {}, divides}, false);
    });
  }
}

TEST_P(Quantizing, GlobalScalesComeFromTheLargestFiniteValues) {
  constexpr Index k = 8208;
  std::vector<double> x(6 * k, 0.5);
  std::fill_n(&x[k], k, 0);
  x[7] = not_a_number;
  x[3 * k - 1] = -2688;
  x[3 * k + 4100] = 42;
  x[5 * k] = -HUGE_VAL;
  const auto small = static_cast<float>(0.5 / 2688);
  for_each_input([&](auto in) {
    using In = decltype(in);
    const Array<In, 3> held(target(), {2, 3, k});
    held.set(narrowed<In>(x));
    const auto expect = [&](Index batch, Index rows, const std::vector<float>& expected) {
      const Array<float, 2> scale(target(), {batch, rows});
      if (!run_if(is_covered<In>(Layout::right), GlobalScaleProblem<In>{*held, *scale.fill(99)}))
        return;
      EXPECT_EQ(scale.get(), expected);
    };
    expect(1, 1, {1});
    expect(2, 1, {1, 0x1p-6F});
    expect(2, 3, {small, 1, 1, 0x1p-6F, small, small});
  });
}

}  // namespace
}  // namespace kiln::support
