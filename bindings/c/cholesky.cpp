// Cholesky and its family.

#include <kiln/refined_solve.hpp>

#include "c/call.hpp"

namespace kiln::bindings {
namespace {

// Square ones, which a mixed batch keeps in one vector.
template <class T>
Strided<T, 3> matrices(Call& call, const char* name, const kiln_array& array) {
  return call.mixed() ? call.take<T, 3>(name, array, 1, 1) : call.take<T, 3>(name, array, 2);
}

// b has vectors if it has one index less than a, or than a matrix. On the right, those are rows.
template <class T>
Strided<T, 3> right_sides(Call& call, const char* name, kiln_array b, const kiln_array& a,
                          Side side = Side::left) {
  const int vector_rank = a.rank == 3 ? 2 : 1;
  call.require_rank(name, b, vector_rank, call.mixed() ? 2 : 3);
  if (b.rank > vector_rank) return call.take<T, 3>(name, b);
  b.extent[b.rank] = b.stride[b.rank] = 1;
  ++b.rank;
  const auto columns = call.take<T, 3>(name, b);
  return side == Side::left ? columns : transposed(columns);
}

template <class T>
Strided<const T, 3> factors_for(Call& call, const char* name, const kiln_array& a, Index batch) {
  return call.mixed() ? matrices<const T>(call, name, a) : call.for_batch<T>(name, a, batch);
}

kiln_status cholesky(const kiln_options* options, char uplo, const kiln_array& a,
                     const kiln_array* shift, Unshifted unshifted, const kiln_array* l,
                     const kiln_array& info) {
  return guarded("kiln::cholesky", options, [&](Call& call) {
    call.among(Numbers{}, "a", a, [&](auto zero) {
      using T = decltype(zero);
      CholeskyProblem<T> p{matrices<const T>(call, "a", a),
                           matrices<T>(call, "l", l == nullptr ? a : *l),
                           call.take<int, 1>("info", info),
                           call.triangle(uplo),
                           l == nullptr ? OtherTriangle::keep : OtherTriangle::zero,
                           call.options().accuracy,
                           {},
                           unshifted,
                           call.mixed()};
      if (shift != nullptr) {
        p.shift = call.take<const detail::Real<T>, 1>("shift", *shift);
        call.require(p.shift.size() > 0 || p.info.size() == 0, "shift is empty");
      }
      call.run(p);
    });
  });
}

template <TriangularKind Kind>
kiln_status triangular(const kiln_options* options, char side, char uplo, char trans, char diag,
                       kiln_number alpha, const kiln_array& a, const kiln_array& b) {
  return guarded(ops::Triangular<Kind>::name, options, [&](Call& call) {
    using namespace detail;
    const Side where = side_of(call.letter("side", side, side_letters).c_str());
    call.among(Numbers{}, "a", a, [&](auto zero) {
      using T = decltype(zero);
      const auto sides = right_sides<T>(call, "b", b, a, where);
      call.run(TriangularProblem<Kind, T>{
          factors_for<T>(call, "a", a, sides.extent[0]), sides, where, call.triangle(uplo),
          transposition_of(call.letter("trans", trans, transposition_letters).c_str()),
          diagonal_of(call.letter("diag", diag, diagonal_letters).c_str()),
          call.number<T>("alpha", alpha), call.mixed()});
    });
  });
}

kiln_status rank_k(Symmetry symmetry, const kiln_options* options, char uplo, char trans,
                   kiln_number alpha, const kiln_array& a, kiln_number beta, const kiln_array& c) {
  return guarded(detail::name_of(symmetry), options, [&](Call& call) {
    call.require(symmetry == Symmetry::symmetric || (alpha.im == 0 && beta.im == 0),
                 "alpha and beta must be real");
    call.among(Numbers{}, "a", a, [&](auto zero) {
      using T = decltype(zero);
      const auto results = matrices<T>(call, "c", c);
      const std::string op = call.letter("trans", trans, detail::rank_k_letters<T>(symmetry));
      call.run(detail::with_op(
          op.c_str(), SyrkProblem<T>{call.for_batch<T>("a", a, results.extent[0]), results,
                                     call.triangle(uplo), call.number<T>("alpha", alpha),
                                     call.number<T>("beta", beta), call.mixed(), symmetry}));
    });
  });
}

}  // namespace

extern "C" {

kiln_status kiln_cholesky(const kiln_options* options, char uplo, kiln_array a, const kiln_array* l,
                          kiln_array info) {
  return cholesky(options, uplo, a, nullptr, Unshifted::factor, l, info);
}

kiln_status kiln_cholesky_shifted(const kiln_options* options, char uplo, kiln_array a,
                                  kiln_array shift, int skips_unshifted, const kiln_array* l,
                                  kiln_array info) {
  return cholesky(options, uplo, a, &shift,
                  skips_unshifted != 0 ? Unshifted::skip : Unshifted::factor, l, info);
}

kiln_status kiln_cholesky_solve(const kiln_options* options, char uplo, kiln_array l,
                                kiln_array b) {
  return guarded("kiln::cholesky_solve", options, [&](Call& call) {
    call.among(Numbers{}, "l", l, [&](auto zero) {
      using T = decltype(zero);
      const auto sides = right_sides<T>(call, "b", b, l);
      call.run(CholeskySolveProblem<T>{factors_for<T>(call, "l", l, sides.extent[0]), sides,
                                       call.triangle(uplo), call.mixed()});
    });
  });
}

kiln_status kiln_cholesky_logdet(const kiln_options* options, kiln_array l, kiln_array logdet) {
  return guarded("kiln::cholesky_logdet", options, [&](Call& call) {
    call.among(Numbers{}, "l", l, [&](auto zero) {
      using T = decltype(zero);
      call.run(CholeskyLogdetProblem<T>{matrices<const T>(call, "l", l),
                                        call.take<detail::Real<T>, 1>("logdet", logdet),
                                        call.mixed()});
    });
  });
}

kiln_status kiln_cholesky_inverse(const kiln_options* options, char uplo, kiln_array l,
                                  kiln_array inverse) {
  return guarded("kiln::cholesky_inverse", options, [&](Call& call) {
    call.among(Numbers{}, "l", l, [&](auto zero) {
      using T = decltype(zero);
      call.run(CholeskyInverseProblem<T>{matrices<const T>(call, "l", l),
                                         matrices<T>(call, "inverse", inverse), call.triangle(uplo),
                                         call.mixed()});
    });
  });
}

kiln_status kiln_refined_solve(const kiln_options* options, char uplo, kiln_array a, kiln_array b,
                               kiln_array x, kiln_array info, int* steps) {
  return guarded("kiln::refined_solve", options, [&](Call& call) {
    call.require(call.given().mixed == nullptr, "it takes no mixed batch");
    detail::LinearSystems p{matrices<const double>(call, "a", a),
                            right_sides<const double>(call, "b", b, a),
                            right_sides<double>(call, "x", x, a), call.take<int, 1>("info", info)};
    detail::check_systems(p);
    if (call.triangle(uplo) == Triangle::upper) p.a = transposed(p.a);
    call.with_instance({}, [&](const auto& exec) {
      const detail::Refinement refinement(exec, p, call.options());
      if (call.given().query != nullptr) return call.answer(refinement.query());
      const int taken = refinement.run();
      if (steps != nullptr) *steps = taken;
    });
  });
}

kiln_status kiln_trsm(const kiln_options* options, char side, char uplo, char trans, char diag,
                      kiln_number alpha, kiln_array a, kiln_array b) {
  return triangular<TriangularKind::solve>(options, side, uplo, trans, diag, alpha, a, b);
}

kiln_status kiln_trmm(const kiln_options* options, char side, char uplo, char trans, char diag,
                      kiln_number alpha, kiln_array a, kiln_array b) {
  return triangular<TriangularKind::multiply>(options, side, uplo, trans, diag, alpha, a, b);
}

kiln_status kiln_syrk(const kiln_options* options, char uplo, char trans, kiln_number alpha,
                      kiln_array a, kiln_number beta, kiln_array c) {
  return rank_k(Symmetry::symmetric, options, uplo, trans, alpha, a, beta, c);
}

kiln_status kiln_herk(const kiln_options* options, char uplo, char trans, kiln_number alpha,
                      kiln_array a, kiln_number beta, kiln_array c) {
  return rank_k(Symmetry::hermitian, options, uplo, trans, alpha, a, beta, c);
}

}  // extern "C"

}  // namespace kiln::bindings
