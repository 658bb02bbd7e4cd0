// trsm takes the tile kernel only with enough work for the device, so these pose as a tiny one.

#include "triangular/fixture.hpp"

namespace kiln::support {
namespace {

class TrsmTilesFixture : public TriangularFixture {
 protected:
  void SetUp() override {
    TriangularFixture::SetUp();
    if (!IsSkipped()) switch_to(make_cuda_target(Pose{target().capability(), 2}));
  }

  template <class T>
  void expect_solved(const Batch<T>& l, const Batch<T>& b, const TriangularCall& call = {}) const {
    expect_rule<TriangularKind::solve>(l, b, call);
    EXPECT_NE(last_kernel().name.find("trsm_tiles"), std::string::npos) << last_kernel().name;
  }
};

KILN_SUITE(TrsmTiles, TrsmTilesFixture);

TEST_P(TrsmTiles, EveryFormAndLayout) {
  for (int number = 0; number < 16; ++number) {
    TriangularCall call = TriangularCall::numbered(number);
    call.alpha = -0.75;
    call.of_a = random_layout(1, number);
    call.of_b = random_layout(2, number);
    call.mixed = number % 3 == 0;
    const Index n = 380 + 17 * number;
    const Index other = call.mixed ? 131 : n;
    const auto check = [&](auto zero) {
      using T = decltype(zero);
      expect_solved<T>({random_triangle<T>(n, 1), random_triangle<T>(other, 2)},
                       {Matrix<T>::random(n, 250, 3), Matrix<T>::random(other, 250, 4)}, call);
    };
    number % 2 == number / 2 % 2 ? check(0.0F) : check(0.0);
  }
}

TEST_P(TrsmTiles, EveryFamilyAndColumnsOfEveryScale) {
  for (const int number : {0, 4}) {
    const TriangularCall call = TriangularCall::numbered(number);
    const auto check = [&](const auto& l) {
      expect_solved(l, times_modest(l, has_own_tiles() ? 128 : 256, call.turns()), call);
    };
    check(every_factor<float>(640));
    check(every_factor<double>(640));
  }
  expect_solved<float>({random_triangle<float>(640, 1)},
                       {Matrix<float>::of(640, 256, [](Index i, Index j) {
                         return random_normal(i, j) * std::pow(1e30, j % 3 - 1);
                       })});
}

}  // namespace
}  // namespace kiln::support
