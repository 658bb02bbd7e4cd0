#include "cases/matrices.hpp"

namespace kiln::support {
namespace {

struct SyrkCall {
  Triangle triangle = Triangle::lower;
  double alpha = 1, beta = 0;
  Layout of_a = Layout::right, of_c = Layout::right;
  bool mixed = false, has_like_terms = false;
  bool hermitian = false;

  SyrkCall as_herk(bool wanted = true) const {
    SyrkCall call = *this;
    call.hermitian = wanted;
    return call;
  }
  template <class T>
  Wide<T> scalar(double size) const {
    return hermitian ? size : coefficient<T>(size);
  }
};

class SyrkFixture : public FamilyFixture {
 protected:
  // With a beta of 0, c's triangle starts as NaN. The other must keep its sevens.
  template <class T>
  void expect_rule(const Batch<T>& a, const SyrkCall& call = {}, Index copies = 1) const {
    const bool upper = call.triangle == Triangle::upper;
    Batch<T> before;
    for (std::size_t at = 0; at < a.size() * copies; ++at) {
      const Index n = a[at % a.size()].rows;
      before.push_back(Matrix<T>::of(n, n, [&](Index i, Index j) {
                         return j > i            ? 7
                                : call.beta == 0 ? not_a_number
                                                 : random_uniform(at, i * n + j) *
                                                       random_phase<T>(at, i * n + j);
                       }).turned_if(upper));
    }
    const Uploaded<T> operand(target(), a, call.of_a,
                              call.mixed ? Stacking::rows : Stacking::batch);
    const Uploaded<T> c(target(), before, call.of_c,
                        call.mixed ? Stacking::entries : Stacking::batch);
    const SyrkProblem<T> problem{serving(*operand, (*c).extent[0]),
                                 *c,
                                 call.triangle,
                                 from_double<T>(call.scalar<T>(call.alpha)),
                                 from_double<T>(call.scalar<T>(call.beta)),
                                 mix_if(call.mixed, a),
                                 call.hermitian ? Symmetry::hermitian : Symmetry::symmetric};
    EXPECT_LE(target().workspace_bytes(problem),
              ((*operand).size() + (*c).size()) * sizeof(T) * copies_allowed<T> + (64 << 20));
    run(problem);
    operand.expect_unchanged();
    const Batch<T> after = c.get();
    for (std::size_t at = 0; at < after.size(); ++at)
      expect_product(a[at % a.size()].conjugated_if(upper && call.hermitian),
                     before[at].turned_if(upper), after[at].turned_if(upper), call);
    Workspace workspace;
    const Uploaded<T> again(target(), before, call.of_c,
                            call.mixed ? Stacking::entries : Stacking::batch);
    SyrkProblem<T> repeated = problem;
    repeated.c = *again;
    run(repeated, &workspace);
    EXPECT_TRUE(Uploaded<T>::same_bits(again.get(), after));
  }

  template <class T>
  void expect_random(const std::vector<int>& orders, Index k, const SyrkCall& call = {}) const {
    Batch<T> a;
    for (const int n : orders) a.push_back(Matrix<T>::random(n, k, a.size()));
    expect_rule(a, call);
  }

 private:
  template <class T>
  void expect_product(const Matrix<T>& a, const Matrix<T>& before, const Matrix<T>& after,
                      const SyrkCall& call) const {
    SCOPED_TRACE(testing::Message() << last_kernel().name << ", " << 8 * sizeof(T) << " bits, "
                                    << a.rows << " x " << a.columns);
    const auto symmetric = [&](const Matrix<T>& c) {
      const auto entry = [&](Index i, Index j) {
        if (i == j && call.hermitian) return T{detail::real_part(c(i, i))};
        return j <= i ? c(i, j) : detail::conjugate(c(j, i), call.hermitian);
      };
      return c.of(c.rows, c.rows, entry).values;
    };
    for (Index i = 0; i < a.rows && call.hermitian; ++i)
      EXPECT_EQ(std::imag(value_of(after(i, i))), 0);
    const auto rows = doubles(a.conjugated_if(!call.hermitian).values);
    ProductOf<Wide<T>> product(a.rows, a.rows, a.columns, doubles(a.values), rows);
    if (call.has_like_terms) product.sum_exactly(doubles(a.values), rows);
    product.scale(call.scalar<T>(call.alpha), call.scalar<T>(call.beta),
                  doubles(symmetric(before)));
    Verdict verdict;
    product.judge(verdict, symmetric(after).data());
    expect_right(verdict);
    EXPECT_TRUE(same_bits(after.values, after.lower(7).values)) << "the other triangle was written";
  }
};

KILN_SUITE(Syrk, SyrkFixture);
KILN_SUITE(LargeSyrk, WhenAsked<SyrkFixture>);

TEST_P(Syrk, AKnownAnswer) {
  const Array<float, 3> a(target(), {1, 2, 3});
  const Array<float, 3> c(target(), {1, 2, 2});
  run(SyrkProblem<float>{*a.set({1, 2, 3, 4, 5, 6}), *c.fill(1), Triangle::upper, 2, 3});
  EXPECT_EQ(c.get(), (std::vector<float>{31, 67, 1, 157}));
}

TEST_P(Syrk, EverySizeEdge) {
  std::uint64_t turn = 0;
  for (const Index n : edge_orders) {
    for (const Index k : {1, 17, 131}) {
      const std::uint64_t bits = random_bits(1, ++turn);
      const SyrkCall call{Triangle(bits & 1), (bits & 2) == 0 ? 1 : -0.75,
                          static_cast<double>(bits / 4 % 3) / 2, random_layout(2, turn),
                          random_layout(3, turn)};
      const std::vector<int> orders(batch_for(n), static_cast<int>(n));
      expect_random<float>(orders, k, call);
      expect_random<double>(orders, k, call);
      if (n > 129) continue;
      for_complex(turn, [&](auto zero) {
        expect_random<decltype(zero)>(orders, k, call.as_herk(turn % 4 < 2));
      });
    }
  }
}

// These are split along k.
TEST_P(Syrk, FewDeepProducts) {
  for (const int n : {3, 40, 150}) {
    expect_random<float>({n}, 9001, {Triangle::upper, 2, 0, Layout::left});
    expect_random<double>({n, n}, 4200, {Triangle::lower, -1, 0.5});
  }
  expect_random<c64>({3}, 9001, SyrkCall{Triangle::upper, 2, 0, Layout::left}.as_herk());
  expect_random<c128>({40}, 7000, SyrkCall{Triangle::lower, -1, 0.5}.as_herk());
  expect_random<c64>({600}, 5, {Triangle::upper, -1, 0.5});
}

TEST_P(Syrk, AMixedBatchAndASharedOperand) {
  expect_random<float>(mixed_orders(), 21,
                       {Triangle::lower, 1, 0, Layout::right, Layout::right, true});
  expect_random<double>(mixed_orders(), 3,
                        {Triangle::upper, -1, 2, Layout::left, Layout::strided, true});
  expect_random<c64>(
      mixed_orders(), 5,
      SyrkCall{Triangle::upper, -1, 2, Layout::right, Layout::right, true}.as_herk());
  expect_random<c128>(mixed_orders(), 3,
                      {Triangle::lower, 2, 0, Layout::left, Layout::strided, true});
  expect_rule<c128>({Matrix<c128>::random(50, 9, 1)}, SyrkCall{Triangle::lower, 1, 1}.as_herk(),
                    20);
  for (const Index n : {5, 50, 150})
    expect_rule<float>({Matrix<float>::random(n, 9, 1)}, {Triangle::lower, 1, 1}, 20);
}

// As in the BLAS, herk then makes the diagonal real unless beta is 1.
TEST_P(Syrk, NoDepthLeavesAComplexMatrixOrScalesIt) {
  const Array<c64, 3> a(target(), {1, 2, 0});
  const Array<c64, 3> c(target(), {1, 2, 2});
  const std::vector<c64> before(4, {3, 1});
  SyrkProblem<c64> p{*a, *c.set(before), Triangle::lower, 1, 1, {}, Symmetry::hermitian};
  run(p);
  EXPECT_EQ(c.get(), before);
  p.beta = 2;
  run(p);
  EXPECT_EQ(c.get(), (std::vector<c64>{6, {3, 1}, {6, 2}, 6}));
}

TEST_P(Syrk, NoDepthOrAnAlphaOfZeroOnlyScales) {
  for (const Index n : {3, 40, 140}) {
    const Array<double, 3> a(target(), {1, n, 4});
    const Array<double, 3> c(target(), {1, n, n});
    run(SyrkProblem<double>{*a, *c.fill(3), Triangle::lower, 0, 2});
    run(SyrkProblem<double>{block(*a, 0, 0, n, 0), *c, Triangle::lower, HUGE_VAL, 2});
    run(SyrkProblem<double>{segment(*a, 0, 0), segment(*c, 0, 0)});
    EXPECT_EQ(c.get(),
              Matrix<double>::of(n, n, [](Index i, Index j) { return j <= i ? 12 : 3; }).values);
  }
}

// The large entries of an even row meet the small ones of an odd row, so every term counts.
TEST_P(Syrk, RowsThatSpanThirtyDecades) {
  for (const Index n : {8, 90, 200}) {
    expect_rule<float>({Matrix<float>::of(n, 150, [](Index i, Index k) {
      return random_normal(i, k) *
             std::pow(10.0, (i % 2 == 0 ? 1 : -1) * (30 * random_uniform(1, k) - 15));
    })});
  }
}

// One large term stands first or last, or there is none, and the others are about its roundoff.
TEST_P(Syrk, LikeTermsAddUpAccurately) {
  const auto check = [&](auto zero, Index n, Index k) {
    using T = decltype(zero);
    Batch<T> a;
    for (const Index large : {Index{0}, k - 1, k}) {
      a.push_back(Matrix<T>::of(n, k, [&](Index i, Index at) {
        return (at == large ? 1 : 2 * random_uniform(1, i) * std::sqrt(roundoff<T>)) *
               random_phase<T>(1, i);
      }));
    }
    SyrkCall call;
    call.has_like_terms = true;
    expect_rule(a, call);
  };
  for (const Index n : {8, 30, 140}) {
    for (const Index k : {32, 64, 130, 500}) {
      check(0.0F, n, k);
      check(0.0, n, k);
      if (n <= 30) for_complex(n / 8 + k / 32, [&](auto zero) { check(zero, n, k); });
    }
  }
}

// These need more scratch memory than a call may take at once.
TEST_P(LargeSyrk, GroupsOfMatricesAndOfColumns) {
  expect_random<float>(std::vector<int>(400, 130), 260, {Triangle::upper, 1, 1});
  expect_random<float>({2100}, 30000, {Triangle::lower, -1, 0.5, Layout::left});
  expect_random<double>({130}, 300000);
  if (!has_fast_fp64()) return;  // The blocks beside the diagonal need a gemm of floats.
  expect_random<c64>({4200}, 40, SyrkCall{Triangle::lower, -1, 0.5, Layout::left}.as_herk());
}

}  // namespace
}  // namespace kiln::support
