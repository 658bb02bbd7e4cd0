#include "inverse/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Inverse, InverseFixture);
KILN_SUITE(LargeInverse, WhenAsked<InverseFixture>);

TEST_P(Inverse, AKnownAnswerInPlaceAndEmptyCalls) {
  const Array<float, 3> a(target(), {1, 2, 2});
  const Array<int, 1> info(target(), {1});
  run(CholeskyProblem<float>{*a.set({4, 2, 2, 5}), *a, *info});
  run(CholeskyInverseProblem<float>{*a, *a});
  run(CholeskyInverseProblem<float>{segment(*a, 0, 0), segment(*a, 0, 0)});
  run(CholeskyInverseProblem<float>{block(*a, 0, 0, 0, 0), block(*a, 0, 0, 0, 0)});
  EXPECT_EQ(a.values(), (std::vector<double>{5.0 / 16, -2.0 / 16, -2.0 / 16, 4.0 / 16}));
}

TEST_P(Inverse, EverySizeEdge) {
  std::uint64_t turn = 0;
  for (const Index n : edge_orders) {
    const std::vector<int> orders(batch_for(n), static_cast<int>(n));
    for (const bool in_place : {false, true}) {
      const Form form{random_layout(1, ++turn), Triangle(random_bits(2, turn) % 2), in_place};
      expect_rule(dense<float>(orders), form, random_layout(3, turn));
      expect_rule(dense<double>(orders), form, random_layout(3, turn));
      if (n > 129) continue;
      for_complex(turn + n, [&](auto zero) {
        expect_rule(dense<decltype(zero)>(orders), form, random_layout(3, turn));
      });
    }
  }
}

TEST_P(Inverse, OneLargeMatrix) {
  expect_rule(dense<float>({650}), {Layout::left, Triangle::lower, true});
  expect_rule(dense<double>({531}), {Layout::right, Triangle::upper});
  expect_rule(dense<c64>({530}), {Layout::left, Triangle::upper, true});
  expect_rule(dense<c128>({290}));
}

TEST_P(Inverse, AMixedBatch) {
  expect_rule(dense<float>(mixed_orders()), {Layout::right, Triangle::lower, true}, Layout::right,
              true);
  expect_rule(dense<double>(mixed_orders()), {Layout::right, Triangle::upper}, Layout::strided,
              true);
  expect_rule(dense<c64>(mixed_orders()), {Layout::right, Triangle::upper, true}, Layout::right,
              true);
  expect_rule(dense<c128>(mixed_orders()), {}, Layout::strided, true);
}

TEST_P(Inverse, EveryFamilyMeetsTheRule) {
  for (const Index n : {13, 30, 100, 200}) {
    expect_families<float>(n);
    expect_families<double>(n);
    if (n > 100) continue;
    expect_families<c64>(n);
    expect_families<c128>(n);
  }
}

TEST_P(LargeInverse, EveryFamilyMeetsTheRule) {
  expect_families<float>(1500);
  expect_families<double>(1500);
  expect_families<c64>(600);
  expect_families<c128>(600);
}

// These need more scratch memory than a call may take at once.
TEST_P(LargeInverse, GroupsOfMatricesAndOfColumns) {
  expect_rule(dense<float>(std::vector<int>(400, 130)), {Layout::right, Triangle::lower, true});
  expect_rule(dense<float>({4500}), {Layout::right, Triangle::upper, true});
}

}  // namespace
}  // namespace kiln::support
