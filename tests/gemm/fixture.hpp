#pragma once

#include "cases/fixture.hpp"

namespace kiln::support {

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

  bool runs_own_kernel() const { return has_cuda_kernels() && target().uses_handwritten_kernels(); }

  template <class In>
  bool has_kernel_for(const Case& t) const {
    return sizeof(In) == 4 ? multiplies_floats(std::min({t.m, t.n, t.k})) : has_cuda_kernels();
  }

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
    if (run_if(has_kernel_for<In>(t), problem)) {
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

  void expect_zero_factors_read_nothing() const {
    const Array<half, 2> a(target(), {5, 8});
    const Array<half, 2> b(target(), {6, 8});
    const Array<half, 2> c(target(), {5, 6});
    const auto expect_c = [&](bool covered, Index k, float alpha, float beta, double expected) {
      const GemmProblem<half, half> problem{block(*a, 0, 0, 5, k),
                                            transposed(block(*b, 0, 0, 6, k)), *c, alpha, beta};
      if (run_if(covered, problem)) {
        EXPECT_EQ(c.values(), std::vector<double>(30, expected));
      }
    };
    c.fill(3);
    expect_c(false, 8, 0, 2, 6);  // a and b are NaN.
    a.fill(1);
    b.fill(1);
    c.fill(not_a_number);
    expect_c(has_cuda_kernels(), 8, 1, 0, 8);
    c.fill(not_a_number);
    expect_c(false, 0, 1, 0, 0);
    c.fill(3);
    expect_c(false, 0, INFINITY, 1, 3);
    expect_c(false, 0, NAN, 2, 6);
  }

  void expect_partial_sums_in_float() const {
    const Array<half, 2> a(target(), {1, 8192});
    const Array<half, 2> c(target(), {1, 1});
    if (run_if(has_cuda_kernels(),
               GemmProblem<half, half>{*a.fill(4), transposed(*a), *c, 0x1p-10F, 0})) {
      EXPECT_EQ(c.values()[0], 128);
    }
  }

  // Needs 4.3 GB.
  void expect_output_past_two_to_the_31() const {
    constexpr Index m = 74899;
    constexpr Index n = 28672;
    constexpr Index k = 8;
    const auto a_values = random_values<half>(m * k, 1);
    const auto b_values = random_values<half>(n * k, 2);
    const Array<half, 2> a(target(), {m, k});
    const Array<half, 2> b(target(), {n, k});
    const Buffer<half> c(target(), m * n);
    c.repeat({half(NAN)});
    if (!run_if(has_cuda_kernels(),
                GemmProblem<half, half>{*a.set(a_values), transposed(*b.set(b_values)),
                                        row_major(c.data(), m, n)})) {
      return;
    }
    Verdict verdict;
    Product(1, n, k, doubles(std::vector(a_values.end() - k, a_values.end())), doubles(b_values))
        .judge(verdict, c.read((m - 1) * n, n).data());
    expect_right(verdict);
  }
};

}  // namespace kiln::support
