#pragma once

#include <kiln/detail/returned.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/cholesky/teams.hpp>
#include <kiln/ops/refinement/convergence.hpp>
#include <kiln/ops/refinement/teams.hpp>
#include <kiln/ops/solve/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class A, class B, class X, class Info>
LinearSystems linear_systems(const A& a, const B& b, const X& x, const Info& info,
                             Triangle triangle) {
  constexpr int vector_rank = rank_of<A> == 3 ? 2 : 1;
  static_assert(is_instance<Exec>, "kiln::refined_solve: exec must be an execution space instance");
  static_assert(rank_of<A> == 2 || rank_of<A> == 3,
                "kiln::refined_solve: a must be a View a(n, n) or a(batch, n, n)");
  static_assert(rank_of<B> == vector_rank || rank_of<B> == vector_rank + 1,
                "kiln::refined_solve: b must be a View b(n) or b(n, columns), after the batch "
                "index if a has one");
  static_assert(rank_of<X> == rank_of<B>, "kiln::refined_solve: x must be a View of the rank of b");
  static_assert(rank_of<Info> == vector_rank - 1,
                "kiln::refined_solve: info must be a View of rank 0 for one matrix, and of rank 1 "
                "for a batch");
  static_assert(std::is_same_v<Element<A>, double> && std::is_same_v<Element<B>, double> &&
                    std::is_same_v<Element<X>, double>,
                "kiln::refined_solve: a, b and x must hold double");
  static_assert(std::is_same_v<Element<Info>, int>, "kiln::refined_solve: info must hold int");
  static_assert(is_readable<Exec, A> && is_readable<Exec, B>,
                "kiln::refined_solve: a and b must be accessible from exec");
  static_assert(is_writable<Exec, X> && is_writable<Exec, Info>,
                "kiln::refined_solve: x and info must be non-const and accessible from exec");
  const Checker c("kiln::refined_solve");
  require_allocated(c, "a", a);
  require_allocated(c, "b", b);
  require_allocated(c, "x", x);
  require_allocated(c, "info", info);
  constexpr bool one_column = rank_of<B> == vector_rank;
  LinearSystems p{strided<3>(a), right_sides<3, one_column>(b), right_sides<3, one_column>(x),
                  strided<1>(info)};
  check_systems(p);
  if (triangle == Triangle::upper) p.a = transposed(p.a);
  return p;
}

template <class Exec>
class Refinement {
 public:
  Refinement(const Exec& exec, const LinearSystems& p, const Options& options)
      : exec_(exec), p_(p), options_(options) {
    dispatch::check(options);
  }

  int run() const {
    Convergence convergence;
    if (refines() && refine(convergence)) return convergence.steps();
    solve_in_double();
    return -1 - convergence.steps();
  }

  // Plans look at addresses, but never through them.
  dispatch::Answer query() const {
    constexpr std::uintptr_t nowhere = std::uintptr_t{1} << 62;
    if (refines()) {
      const RefinementMemory memory(p_, nowhere);
      return query(memory.bytes, factorisation(memory), memory.corrections);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return query(double_bytes(), factorisation(reinterpret_cast<void*>(nowhere)), p_.x);
  }

 private:
  bool refines() const { return p_.x.size() > 0 && p_.columns() <= most_refined_columns; }
  std::size_t double_bytes() const { return p_.a.size() * sizeof(double); }

  CholeskyProblem<float> factorisation(const RefinementMemory& memory) const {
    return {memory.factor,   memory.factor,       p_.info,
            Triangle::lower, OtherTriangle::keep, options_.accuracy};
  }

  CholeskyProblem<double> factorisation(void* memory) const {
    const auto l = row_major(static_cast<double*>(memory), p_.batch(), p_.order(), p_.order());
    return {p_.a,
            lies_by_rows(p_.a) ? l : transposed(l),
            p_.info,
            Triangle::lower,
            OtherTriangle::keep,
            options_.accuracy};
  }

  template <class T>
  dispatch::Answer query(std::size_t kept_bytes, const CholeskyProblem<T>& cholesky,
                         const Strided<T, 3>& b) const {
    const dispatch::Answer factor = dispatch::query(exec_, cholesky, options_);
    const dispatch::Answer solve =
        dispatch::query(exec_, CholeskySolveProblem<T>{cholesky.l, b}, options_);
    return {factor.kernel, kept_bytes + std::max(factor.workspace_bytes, solve.workspace_bytes)};
  }

  std::shared_ptr<void> borrow(std::size_t bytes) const {
    if (bytes == 0) return {};
    return dispatch::borrow(exec_, options_.workspace, Workspace::Part::panels, bytes);
  }

  void take(const RefinementProblem& step) const {
    dispatch::dispatcher<ops::Refinement, Exec>().run(exec_, step, options_);
  }

  bool refine(Convergence& convergence) const {
    const auto borrowed = borrow(RefinementMemory(p_, 0).bytes);
    const RefinementMemory memory(p_, reinterpret_cast<std::uintptr_t>(borrowed.get()));
    take({RefinementStep::start, p_, memory});
    dispatch::run(exec_, factorisation(memory), options_);
    for (;;) {
      dispatch::run(exec_, CholeskySolveProblem<float>{memory.factor, memory.corrections},
                    options_);
      const auto verdict = convergence.judge(
          returned<BackwardErrors>("kiln::refined_solve", exec_, options_, [&](const auto& errors) {
            take({RefinementStep::correct, p_, memory, errors.data()});
          }));
      if (verdict != Convergence::go_on) return verdict == Convergence::converged;
    }
  }

  void solve_in_double() const {
    const auto memory = borrow(double_bytes());
    const CholeskyProblem<double> cholesky = factorisation(memory.get());
    dispatch::run(exec_, cholesky, options_);
    take({RefinementStep::restart, p_});
    dispatch::run(exec_, CholeskySolveProblem<double>{cholesky.l, p_.x}, options_);
    fence(exec_, "kiln::refined_solve");
  }

  const Exec& exec_;
  LinearSystems p_;
  Options options_;
};

template <class Exec, class A, class B, class X, class Info>
Refinement<Exec> refinement(const Exec& exec, const A& a, const B& b, const X& x, const Info& info,
                            const Options& options) {
  return {exec, linear_systems<Exec>(a, b, x, info, options.triangle), options};
}

}  // namespace detail

/// Solves A·x = b to the accuracy of `double`, by iterative refinement on a `float` factor. If that
/// stalls, it factors in `double`. It reads `options.triangle` of `a`, changes neither `a` nor `b`,
/// and waits for `exec`. `info` is that of `cholesky`.
///
/// a(n, n) takes b(n) or b(n, columns), and a(batch, n, n) takes b(batch, n) or b(batch, n,
/// columns). Returns the number of solves with the `float` factor, or, if it factored in `double`,
/// −1 minus that number.
template <class Exec, class A, class B, class X, class Info>
int refined_solve(const Exec& exec, const A& a, const B& b, const X& x, const Info& info,
                  const Options& options = {}) {
  return detail::refinement(exec, a, b, x, info, options).run();
}

/// A `Triangle` may come before the options, and then takes the place of theirs.
template <class Exec, class A, class B, class X, class Info>
int refined_solve(const Exec& exec, const A& a, const B& b, const X& x, const Info& info,
                  Triangle triangle, Options options = {}) {
  options.triangle = triangle;
  return refined_solve(exec, a, b, x, info, options);
}

/// The kernel of the first factorisation that `refined_solve` would run for these arguments.
template <class Exec, class A, class B, class X, class Info>
Kernel refined_solve_kernel(const Exec& exec, const A& a, const B& b, const X& x, const Info& info,
                            const Options& options = {}) {
  return detail::refinement(exec, a, b, x, info, options).query().kernel;
}

/// The scratch memory that `refined_solve` would take for these arguments, unless it stalls.
template <class Exec, class A, class B, class X, class Info>
std::size_t refined_solve_workspace_bytes(const Exec& exec, const A& a, const B& b, const X& x,
                                          const Info& info, const Options& options = {}) {
  return detail::refinement(exec, a, b, x, info, options).query().workspace_bytes;
}

}  // namespace kiln
