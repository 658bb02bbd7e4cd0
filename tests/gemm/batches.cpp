#include "gemm/batch_fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(BatchedGemm, BatchFixture);
KILN_SUITE(LongBatchedGemm, BatchFixture);

TEST_P(BatchedGemm, EveryTypeInBothOrdersOfTheBatch) {
  GemmTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    for (const Layout l : {Layout::right, Layout::left}) {
      check_batch<In, Out>({37, 12, 6, 12, l, l, l});
      check_batch<In, Out>({9, 40, 72, 35, l, l, l, -0.5, 2});
    }
  });
}

TEST_P(BatchedGemm, AroundEveryEdge) {
  for (const Index size : {1, 3, 4, 5, 8, 9, 16, 17, 25, 32, 33, 49, 64, 65, 128, 129}) {
    check_reals({3, size, 7, 5});
    check_reals({3, 7, size, 5});
    check_reals({3, 7, 5, size});
    check_complex({3, size, 7, 5}, size);
    check_complex({3, 7, size, 5}, size / 2);
    check_complex({3, 7, 5, size}, size / 4);
  }
}

TEST_P(BatchedGemm, EveryTinyWidthAndDepth) {
  for (Index n = 1; n <= 9; ++n) {
    for (Index k = 1; k <= 9; ++k) {
      const Layout l = (n + k) % 2 == 0 ? Layout::right : Layout::padded_right;
      for (const bool turns_b : {false, true}) {
        check_reals(
            {2, 1 + (n + 2 * k) % 8, n, k, l, l, l, -0.5, 0, Shared::neither, k % 3 == 0, turns_b});
      }
    }
  }
}

TEST_P(BatchedGemm, SeededSmallShapesAndLayouts) {
  for (std::uint64_t seed = 0; seed < 90; ++seed) {
    const Batch t = seeded(seed, 70, seed % 2 == 0 ? 16 : 24);
    seed % 5 == 0 ? (void)check_batch<half, half>(t) : check_reals(t);
    if (seed % 3 == 0) check_complex(t, seed / 3);
  }
}

TEST_P(LongBatchedGemm, SeededLargerShapesAndLayouts) {
  for (std::uint64_t seed = 100; seed < 160; ++seed) {
    const Batch t = seeded(seed, 10, target().capability() > 0 ? 200 : 70);
    seed % 4 == 0 ? (void)check_batch<bfloat16, float>(t) : check_reals(t);
    if (seed < 132) check_complex(t, seed);
  }
}

// A host cuts the first two into blocks, and the last along k.
TEST_P(LongBatchedGemm, LongComplexProducts) {
  check_complex({1, 600, 150, 3, Layout::right, Layout::left, Layout::right, -1, 0.5}, 2);
  check_complex({2, 130, 520, 2, Layout::left, Layout::right, Layout::padded_left}, 5);
  check_complex({1, 40, 3, 7000, Layout::right, Layout::right, Layout::right, 2, 0.5}, 7);
}

TEST_P(BatchedGemm, AnOperandOfRankTwoServesTheBatch) {
  for (const Shared shared : {Shared::a, Shared::b, Shared::both}) {
    for (const Layout l : {Layout::right, Layout::left}) {
      check_reals({21, 12, 1, 12, l, l, l, 1, 1, shared});
      check_reals({21, 12, 12, 6, l, l, l, 1, 1, shared, false, true});
      check_reals({6, 50, 60, 20, l, l, l, 1, 0, shared, false, true});
      check_complex({6, 50, 60, 20, l, l, l, 1, 0, shared, false, true}, static_cast<int>(shared));
    }
  }
}

TEST_P(LongBatchedGemm, MoreMatricesThanSixteenBitsCount) {
  for (const Layout l : {Layout::right, Layout::left}) {
    check_batch<double>({65537, 2, 3, 2, l, l, l});
    check_batch<float>({65537, 1, 2, 17, l, l, l, 1, 0, Shared::b});
  }
}

// Equal terms round the same way again and again, and a long running sum breaks the rule.
TEST_P(BatchedGemm, EqualTermsStayAccurate) {
  const auto equal = [](int seed, Index /*i*/) { return seed == 1 ? 1.0 : 0.7; };
  for (const Layout l : {Layout::right, Layout::left}) {
    for (const Index k : {128, 1000}) {
      check_batch<float, float>({5, 3, 9, k, l, l, l}, equal);
      check_batch<double, double>({5, 3, 9, k, l, l, l}, equal);
    }
  }
}

TEST_P(BatchedGemm, RowsThatSpanThirtyDecades) {
  const auto wide = [](int seed, Index i) {
    return random_normal(seed, i) *
           std::pow(10.0, static_cast<double>(random_bits(seed + 2, i) % 31) - 15);
  };
  for (const Index n : {9, 50}) check_batch<float, float>({4, n, n, n}, wide);
}

TEST_P(BatchedGemm, NothingIsReadThroughAZeroFactor) {
  const Array<float, 3> a(target(), {4, 3, 3});
  const Array<float, 3> c(target(), {4, 3, 3});
  const auto expect_c = [&](Index k, float alpha, float beta, double expected) {
    if (run_if(false, BatchedGemmProblem<float, float>{block(*a, 0, 0, 3, k), block(*a, 0, 0, k, 3),
                                                       *c, alpha, beta})) {
      EXPECT_EQ(c.values(), std::vector<double>(36, expected));
    }
  };
  expect_c(0, 1, 0, 0);  // a and c are NaN.
  c.fill(3);
  expect_c(3, 0, 2, 6);
  expect_c(0, INFINITY, 1, 6);
}

TEST_P(BatchedGemm, BadArgumentsAreRefusedAndNothingIsWritten) {
  const Array<float, 3> a(target(), {4, 3, 3});
  const Array<float, 3> c(target(), {4, 3, 3});
  a.fill(1);
  c.fill(7);
  Strided<float, 3> one_for_all = *c;
  one_for_all.stride[0] = 0;
  using Problem = BatchedGemmProblem<float, float>;
  for (const Problem& p :
       {Problem{segment(*a, 0, 3), *a, *c}, Problem{*a, block(*a, 0, 0, 2, 3), *c},
        Problem{*a, *c, *c}, Problem{*a, *a, one_for_all}})
    EXPECT_THROW(target().run(p, nullptr), std::invalid_argument);
  EXPECT_EQ(c.values(), std::vector<double>(36, 7));
}

}  // namespace
}  // namespace kiln::support
