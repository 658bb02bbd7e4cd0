#include <set>

#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

class GemmFixture : public OnTarget {
 protected:
  struct Case {
    Index m, n, k;
    Layout a = Layout::padded_right;
    Layout b = Layout::padded_right;  // Of b(n, k), which is passed transposed.
    Layout c = Layout::right;
    double alpha = 1;
    double beta = 0;
  };

  bool is_hopper() const { return target().capability() == 90; }

  // Returns the name of the kernel that ran.
  template <class In, class Out>
  std::string_view check(const Case& t) const {
    SCOPED_TRACE(testing::Message()
                 << typeid(Types<In, Out>).name() << ", " << t.m << " x " << t.n << " x " << t.k
                 << ", layouts " << int(t.a) << int(t.b) << int(t.c));
    const auto a_values = random_values<In>(t.m * t.k, 1);
    const auto b_values = random_values<In>(t.n * t.k, 2);
    const auto c_values = random_values<Out>(t.beta == 0 ? 0 : t.m * t.n, 3);
    const Array<In, 2> a(target(), {t.m, t.k}, t.a);
    const Array<In, 2> b(target(), {t.n, t.k}, t.b);
    const Array<Out, 2> c(target(), {t.m, t.n}, t.c);
    if (t.beta != 0) c.set(c_values);

    using Scalar = decltype(GemmProblem<In, Out>::alpha);
    const GemmProblem<In, Out> problem{*a.set(a_values), transposed(*b.set(b_values)), *c,
                                       static_cast<Scalar>(t.alpha), static_cast<Scalar>(t.beta)};
    const auto suits_tma = [&](Layout layout) {
      return layout == Layout::padded_right || (layout == Layout::right && t.k % 8 == 0);
    };
    if (run_if(is_hopper() && sizeof(In) == 2 && suits_tma(t.a) && suits_tma(t.b), problem)) {
      Product product(t.m, t.n, t.k, doubles(a_values), doubles(b_values));
      product.scale(t.alpha, t.beta, doubles(c_values));
      Verdict verdict;
      product.judge(verdict, c.get().data());
      expect_right(verdict);
    }
    return target().kernel(problem).name;
  }

  void check_every_type(const Case& t) const {
    GemmTypes::for_each([&](auto types) {
      check<typename decltype(types)::Input, typename decltype(types)::Output>(t);
    });
  }
};

KILN_SUITE(Gemm, GemmFixture);
KILN_SUITE(LongGemm, GemmFixture);

TEST_P(Gemm, EveryTypeWithAlphaAndBeta) {
  check_every_type({70, 96, 1304, Layout::right, Layout::right});
  check_every_type(
      {33, 75, 100, Layout::padded_right, Layout::padded_right, Layout::padded_left, -0.5, 2});
}

TEST_P(Gemm, EveryLayoutOfEveryOperand) {
  for (const Layout a : all_layouts) {
    for (const Layout b : all_layouts) {
      for (const Layout c : all_layouts) {
        check<half, half>({19, 66, 24, a, b, c, 1.5, c == Layout::left ? 0.25 : 0});
        check<double, double>({37, 45, 9, a, b, c, 2, -1});
      }
    }
  }
}

TEST_P(Gemm, AroundEveryTileEdge) {
  for (const Index m : {1, 7, 63, 65, 127, 129}) {
    for (const Index n : {1, 31, 33, 63, 65, 129}) check<half, half>({m, n, 17});
  }
  for (const Index k : {1, 15, 16, 17, 63, 64, 65, 129}) check_every_type({33, 31, k});
}

TEST_P(Gemm, NothingIsReadThroughAZeroFactor) {
  const Array<half, 2> a(target(), {5, 8});
  const Array<half, 2> b(target(), {6, 8});
  const Array<half, 2> c(target(), {5, 6});
  const auto expect_c = [&](bool covered, Index k, float alpha, float beta, double expected) {
    const GemmProblem<half, half> problem{block(*a, 0, 0, 5, k), transposed(block(*b, 0, 0, 6, k)),
                                          *c, alpha, beta};
    if (run_if(covered, problem)) {
      EXPECT_EQ(c.values(), std::vector<double>(30, expected));
    }
  };
  c.fill(3);
  expect_c(false, 8, 0, 2, 6);  // a and b are NaN.
  a.fill(1);
  b.fill(1);
  c.fill(not_a_number);
  expect_c(is_hopper(), 8, 1, 0, 8);
  c.fill(not_a_number);
  expect_c(false, 0, 1, 0, 0);
}

TEST_P(Gemm, PartialSumsPassWhatHalfCanHold) {
  const Array<half, 2> a(target(), {1, 8192});
  const Array<half, 2> c(target(), {1, 1});
  if (run_if(is_hopper(), GemmProblem<half, half>{*a.fill(4), transposed(*a), *c, 0x1p-10F, 0})) {
    EXPECT_EQ(c.values()[0], 128);
  }
}

// Shapes that take each Hopper configuration on a card of 132 multiprocessors, with ragged edges,
// with several tiles to a block, and with enough steps to go round the ring of stages.
TEST_P(LongGemm, EveryConfiguration) {
  const bool on_gpu = target().capability() > 0;
  const Case cases[] = {{63, 4223, 1},   {63, 8447, 1},   {61, 29567, 1},  {127, 16895, 1},
                        {127, 29567, 1}, {255, 16895, 1}, {2049, 4097, 1}, {129, 60001, 1}};
  std::set<std::string_view> kernels;
  for (Case t : cases) {
    t.k = !on_gpu ? 9 : t.n < 10000 && t.m < 100 ? 1201 : 457;
    t.c = Layout::padded_right;
    kernels.insert(check<half, half>(t));
    t.k = on_gpu ? 65 : 3;
    t.beta = 0.5;
    if (t.m < 256) check<bfloat16, float>(t);
  }
  if (is_hopper() && target().uses_handwritten_kernels()) {
    EXPECT_GE(kernels.size(), 5);  // Six, unless the card has fewer multiprocessors.
  }
}

TEST_P(LongGemm, BothSidesOfEverySelectorThreshold) {
  constexpr Index k = 16;
  constexpr Index tallest = 300;
  const Array<half, 2> a(target(), {tallest, k});
  const Array<half, 2> b(target(), {28672, k});
  const Buffer<half> c(target(), tallest * 28672);
  for (const Index n : {6144, 28672}) {
    const auto kernel = [&](Index m) {
      return target()
          .kernel(GemmProblem<half, half>{block(*a, 0, 0, m, k), transposed(block(*b, 0, 0, n, k)),
                                          row_major(c.data(), m, n)})
          .name;
    };
    check<half, half>({1, n, k});
    for (Index m = 2; m <= tallest; ++m) {
      if (kernel(m) != kernel(m - 1)) {
        const std::string_view below = check<half, half>({m - 1, n, k});
        EXPECT_NE((check<half, half>({m, n, k})), below);
      }
    }
  }
}

}  // namespace
}  // namespace kiln::support
