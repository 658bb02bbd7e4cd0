#include "solve/fixture.hpp"

namespace kiln::support {
namespace {

template <class T>
Strided<T, 3> as_mixed(const Strided<T, 1>& entries) {
  return {entries.data, {1, 1, entries.size()}, {0, 0, entries.stride[0]}};
}

class MixedFixture : public CholeskyFixture {
 protected:
  // Factors, solves and takes log-determinants.
  template <class T>
  void expect_right(const std::vector<int>& orders, Index columns, const Form& form) const {
    const MixedOrders mixed = target().mix(orders);
    std::vector<System<T>> systems;
    std::vector<T> given;
    std::vector<T> sides;
    for (const Index n : orders) {
      const auto& system =
          systems.emplace_back(make_matrix<T>(Family::dense, n, systems.size()), n, columns, n);
      for (Index at = 0; at < n * n; ++at)
        given.push_back(is_held(at, n, form) ? system.a[at] : quiet_nan<T>());
      system.append_right_sides(sides);
    }
    const Array<T, 1> a(target(), {mixed.entries}, form.layout);
    const Array<T, 1> separate(target(), {form.in_place ? 0 : mixed.entries}, form.layout);
    const Array<T, 1>& l = form.in_place ? a : separate;
    const Array<T, 3> b(target(), {1, mixed.rows, columns}, form.layout);
    const Array<int, 1> info(target(), {mixed.count}, form.layout);
    const Array<Real<T>, 1> logdet(target(), {mixed.count}, form.layout);
    CholeskyProblem<T> p{as_mixed(*a.set(given)), as_mixed(*l), *info.fill(-7), form.triangle,
                         form.in_place ? OtherTriangle::keep : OtherTriangle::zero};
    p.mixed = mixed;
    run(p);
    run(CholeskySolveProblem<T>{p.l, *b.set(sides), form.triangle, mixed});
    run(CholeskyLogdetProblem<T>{p.l, *logdet, mixed});

    EXPECT_EQ(info.get(), std::vector<int>(orders.size()));
    const std::vector<T> factors = l.get();
    const std::vector<T> x = b.get();
    const auto logdets = logdet.get();
    for (const MixedMember& member : mixed_members(orders)) {
      const Index n = member.order;
      SCOPED_TRACE(testing::Message() << "matrix " << member.index << " of order " << n);
      const System<T>& system = systems[member.index];
      const std::vector<T> own(factors.data() + member.first_entry,
                               factors.data() + member.first_entry + n * n);
      for (Index at = 0; at < n * n; ++at)
        ASSERT_TRUE(is_held(at, n, form) || (form.in_place ? is_nan(own[at]) : own[at] == T{0}));
      const auto lower = lower_factor(own, n, form.triangle);
      EXPECT_LE(residual(doubles(system.a), lower, n, n), allowed_residual(system.a, n));
      system.expect_solved_by(x.data() + member.first_row * columns);
      EXPECT_NEAR(logdets[member.index], log_determinant(lower, n),
                  16 * roundoff<T> * static_cast<double>(n));
    }
  }

  static std::vector<int> random_orders(int count, double least, double most) {
    std::vector<int> orders(count);
    for (int at = 0; at < count; ++at)
      orders[at] =
          static_cast<int>(least * std::pow((most + 1) / least, random_uniform(count, at)));
    return orders;
  }

 private:
  static bool is_held(Index at, Index n, const Form& form) {
    return form.triangle == Triangle::lower ? at % n <= at / n : at % n >= at / n;
  }
};

KILN_SUITE(Mixed, MixedFixture);
KILN_SUITE(LargeMixed, WhenAsked<MixedFixture>);

TEST_P(Mixed, FourToAThousandInOneCall) {
  expect_right<float>({4, 1000, 33, 0, 129, 17, 256, 1, 128}, 1, {});
  expect_right<double>({300, 4, 0, 130, 64}, 18, {Layout::strided, Triangle::upper, true});
  expect_right<c64>({4, 400, 33, 0, 129, 17, 310, 1, 64}, 1, {Layout::right, Triangle::upper});
  expect_right<c128>({200, 4, 0, 65, 60}, 18, {Layout::strided, Triangle::lower, true});
}

TEST_P(Mixed, EachKernelTakesSmallerMatricesToo) {
  int turn = 0;
  for (const int largest : {1, 8, 16, 32, 64, 128}) {
    std::vector<int> orders = random_orders(20, 1, largest);
    orders.insert(orders.begin() + 3, {0, largest});
    const Triangle triangle = turn % 2 == 0 ? Triangle::lower : Triangle::upper;
    expect_right<float>(orders, 17, {all_layouts[turn], triangle, turn % 3 == 0});
    expect_right<double>(orders, 1, {all_layouts[turn], triangle, turn % 3 != 0});
    expect_right<c64>(orders, 1, {all_layouts[turn], triangle, turn % 3 != 0});
    expect_right<c128>(orders, 3, {all_layouts[turn], triangle, turn % 3 == 0});
    ++turn;
  }
}

// Seventeen of an order are enough for some warp to hold none larger.
TEST_P(Mixed, EverySmallOrderAmongItsLikeAndItsNeighbours) {
  std::vector<int> orders(Index{17} * 33);
  for (std::size_t at = 0; at < orders.size(); ++at) orders[at] = static_cast<int>(at % 33);
  expect_right<float>(orders, 1, {});
  expect_right<float>(orders, 5, {Layout::strided, Triangle::upper, true});
  expect_right<double>(orders, 1, {Layout::right, Triangle::upper, false});
  expect_right<double>(orders, 2, {Layout::strided, Triangle::lower, true});
  expect_right<c64>(orders, 1, {Layout::strided, Triangle::upper, true});
  expect_right<c128>(orders, 1, {});
}

TEST_P(Mixed, EveryPivotOfEverySmallOrderIsNamed) {
  const auto check = [&](auto zero) {
    using T = decltype(zero);
    std::vector<int> orders;
    std::vector<int> expected;
    std::vector<T> given;
    for (int n = 1; n <= 32; ++n) {
      for (int copy = 0; copy <= std::max(n, 16); ++copy) {
        const int bad = copy % (n + 1);  // From 1, or 0 for none.
        std::vector<T> a = scaled_identity(n, T{4});
        if (bad > 0) a[Index{bad - 1} * (n + 1)] = -1;
        given.insert(given.end(), a.begin(), a.end());
        orders.push_back(n);
        expected.push_back(bad);
      }
    }
    const MixedOrders mixed = target().mix(orders);
    const Array<T, 1> a(target(), {mixed.entries});
    const Array<int, 1> info(target(), {mixed.count});
    CholeskyProblem<T> p{as_mixed(*a.set(given)), as_mixed(*a), *info.fill(-7)};
    p.mixed = mixed;
    run(p);
    EXPECT_EQ(info.get(), expected) << 8 * sizeof(T) << " bits";
  };
  check(0.0F);
  check(0.0);
}

TEST_P(Mixed, ALongBatchRunsInGroups) {
  std::vector<int> orders = random_orders(1100, 2, 40);
  orders[500] = 140;
  expect_right<float>(orders, 2, {});
}

TEST_P(Mixed, EmptyBatchesAndMatrices) {
  expect_right<float>({}, 1, {});
  expect_right<float>({0, 0}, 1, {});
  EXPECT_THROW(target().mix({3, -1}), std::invalid_argument);
}

TEST_P(Mixed, FailuresAreNamedInBatchOrderAndRetried) {
  for (const int large : {30, 100, 200}) {
    const std::vector<int> orders{3, large, 20, large - 1};
    std::vector<double> given;
    for (const Index n : orders) {
      const std::vector<double> identity = scaled_identity(n, 9.0);
      given.insert(given.end(), identity.begin(), identity.end());
      if (n == 3 || n == large - 1) given.back() = -7;
    }
    const Array<double, 1> a(target(), {static_cast<Index>(given.size())});
    const Array<double, 1> l(target(), {a.size()});
    const Array<int, 1> info(target(), {4});
    const Array<double, 1> shift(target(), {4});
    CholeskyProblem<double> p{as_mixed(*a.set(given)), as_mixed(*l), *info, Triangle::lower,
                              OtherTriangle::zero};
    p.mixed = target().mix(orders);
    run(p);
    EXPECT_EQ(info.get(), (std::vector{3, 0, 0, large - 1}));
    p.shift = *shift.set({16, 0, 0, 11});
    p.unshifted = Unshifted::skip;
    info.fill(-7);
    run(p);
    EXPECT_EQ(info.get(), (std::vector{0, -7, -7, 0}));
    const std::vector<double> found = l.get();
    EXPECT_EQ((std::vector{found[0], found[8], found[9], found.back()}),
              (std::vector<double>{5, 3, 3, 2}));
  }
}

TEST_P(LargeMixed, ManyOfEverySize) {
  expect_right<float>(random_orders(900, 4, 1000), 1, {});
  expect_right<double>(random_orders(300, 4, 1000), 2, {Layout::right, Triangle::upper, true});
}

}  // namespace
}  // namespace kiln::support
