#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

class ShiftFixture : public CholeskyFixture {
 protected:
  // Every third matrix fails until it is shifted. A retry must factor those, and touch no other.
  template <class T>
  void expect_retried(Index batch, Index n, const Form& form, Unshifted unshifted) const {
    SCOPED_TRACE(testing::Message() << "n = " << n << ", layout " << int(form.layout));
    const std::vector<std::vector<T>> sound = dense_batch<T>(static_cast<int>(batch), n);
    std::vector<T> given;
    std::vector<Real<T>> shifts(batch);
    for (Index at = 0; at < batch; ++at) {
      shifts[at] = at % 3 == 1 ? static_cast<Real<T>>(7 + at % 4) : 0;
      for (Index k = 0; k < n * n; ++k)
        given.push_back(sound[at][k] - T(k % (n + 1) == 0 ? shifts[at] : 0));
    }
    const Array<T, 3> a(target(), {batch, n, n}, form.layout);
    const Array<T, 3> separate(target(), {form.in_place ? 0 : batch, n, n}, form.layout);
    const Array<T, 3>& l = form.in_place ? a : separate;
    const Array<int, 1> info(target(), {batch}, form.layout);
    const Array<Real<T>, 1> shift(target(), {batch}, form.layout);
    CholeskyProblem<T> p{*a.set(given), *l, *info, form.triangle,
                         form.in_place ? OtherTriangle::keep : OtherTriangle::zero};
    run(p);
    const std::vector<T> plain = l.get();
    const std::vector<int> failed = info.get();

    separate.fill(-3);
    a.set(given);
    info.fill(-7);
    const std::vector<T> before = l.get();
    p.shift = *shift.set(shifts);
    p.unshifted = unshifted;
    const bool skipping = unshifted == Unshifted::skip;
    run(p);
    const std::vector<T> found = l.get();
    const std::vector<int> codes = info.get();
    for (Index at = 0; at < batch; ++at) {
      const auto part = [&](const std::vector<T>& all) {
        return std::vector<T>(&all[at * n * n], &all[at * n * n] + n * n);
      };
      EXPECT_EQ(failed[at] != 0, shifts[at] != 0) << at;
      EXPECT_EQ(codes[at], skipping && shifts[at] == 0 ? -7 : 0) << at;
      if (shifts[at] == 0) {
        EXPECT_TRUE(same_bits(part(found), part(skipping ? before : plain))) << at;
        continue;
      }
      auto shifted = doubles(part(given));
      for (Index i = 0; i < n; ++i) shifted[i * (n + 1)] += shifts[at];
      EXPECT_LE(residual(shifted, lower_factor(part(found), n, form.triangle), n, n),
                allowed_residual(sound[at], n))
          << at;
    }
  }

  void expect_retried_on_every_kernel(Unshifted unshifted) const {
    int turn = 0;
    for (const Index n : {3, 12, 31, 50, 100, 270}) {
      const Index batch = n <= 32 ? 140 : 5;
      const Triangle triangle = turn % 2 == 0 ? Triangle::lower : Triangle::upper;
      expect_retried<float>(batch, n, {Layout::left, triangle, turn % 3 == 0}, unshifted);
      expect_retried<double>(batch, n, {all_layouts[turn], triangle, turn % 3 != 0}, unshifted);
      for_complex(turn / 2, [&](auto zero) {
        expect_retried<decltype(zero)>(batch, n, {all_layouts[5 - turn], triangle, turn % 3 == 1},
                                       unshifted);
      });
      ++turn;
    }
    expect_retried<float>(3, 530, {}, unshifted);
  }
};

KILN_SUITE(CholeskyShift, ShiftFixture);

TEST_P(CholeskyShift, MendsTheMatricesThatFailedAndKeepsTheBitsOfTheOthers) {
  expect_retried_on_every_kernel(Unshifted::factor);
}

TEST_P(CholeskyShift, ARetryLeavesTheOthersAlone) {
  expect_retried_on_every_kernel(Unshifted::skip);
}

TEST_P(CholeskyShift, EverySmallOrder) {
  for (int n = 1; n <= 32; ++n) {
    const Unshifted unshifted = n % 2 == 0 ? Unshifted::factor : Unshifted::skip;
    const Layout layout = all_layouts[n / 2 % std::size(all_layouts)];
    expect_retried<float>(20, n, {layout, Triangle::lower, n % 3 == 0}, unshifted);
    expect_retried<double>(20, n, {layout, Triangle::upper, n % 3 != 0}, unshifted);
    expect_retried<c64>(20, n, {layout, Triangle::upper, n % 3 == 0}, unshifted);
    expect_retried<c128>(20, n, {layout, Triangle::lower, n % 3 != 0}, unshifted);
  }
}

TEST_P(CholeskyShift, MayBeTheWholeMatrixOrSpoilIt) {
  for (const Index n : {5, 70, 140}) {
    const Array<float, 3> a(target(), {4, n, n});
    const Array<int, 1> info(target(), {4});
    const Array<float, 1> shift(target(), {4});
    CholeskyProblem<float> p{*a.fill(0), *a, *info};
    p.shift = *shift.set({0x1p100F, 0x1p-100F, -1, NAN});
    run(p);
    EXPECT_EQ(info.get(), (std::vector{0, 0, 1, 1}));
    EXPECT_EQ(a.get()[n * n - 1], 0x1p50F);
    EXPECT_EQ(a.get()[2 * n * n - 1], 0x1p-50F);
  }
}

}  // namespace
}  // namespace kiln::support
