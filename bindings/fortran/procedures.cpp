// What the interfaces of kiln.f90 are bound to.

#include <cstdio>
#include <cstdlib>

#include "fortran/arguments.hpp"

namespace kiln::fortran {
namespace {

// The indices that are an array's own, before that of the batch.
constexpr int scalars = 0, vectors = 1, matrices = 2;

// For the right-hand sides of a.
int sides_of(Descriptor a) { return a->rank == 3 ? vectors : matrices; }

void report(kiln_status status, const char* message, int* stat, Descriptor errmsg) {
  if (stat != nullptr) *stat = status;
  if (status == KILN_SUCCESS) return;
  if (stat == nullptr) {
    std::fprintf(stderr, "%s\n", message);
    std::exit(EXIT_FAILURE);
  }
  if (errmsg == nullptr) return;
  std::memset(errmsg->base_addr, ' ', errmsg->elem_len);
  std::memcpy(errmsg->base_addr, message, std::min(errmsg->elem_len, std::strlen(message)));
}

// `call(arguments)` makes the call in C.
template <class Call>
void serve(const kiln_options* options, int* stat, Descriptor errmsg, const Call& call) noexcept {
  try {
    Arguments arguments(options);
    const kiln_status status = call(arguments);
    if (status == KILN_SUCCESS) arguments.copy_back();
    report(status, kiln_message(), stat, errmsg);
  } catch (const std::bad_alloc&) {
    report(KILN_OUT_OF_MEMORY, "kiln: out of memory", stat, errmsg);
  } catch (const std::exception& fault) {
    report(KILN_INVALID_ARGUMENT, fault.what(), stat, errmsg);
  }
}

// The input of a call that works in place if it has no output.
kiln_array source(Arguments& all, Descriptor input, Descriptor output, int own) {
  return output == nullptr ? all.out(input, own) : all.in(input, own);
}

template <auto Function>
void triangular(Descriptor a, Descriptor b, const char* side, const char* uplo, const char* trans,
                const char* diag, Descriptor alpha, const kiln_options* options, int* stat,
                Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return Function(options, letter_of(side, 'L'), letter_of(uplo, 'L'), letter_of(trans, 'N'),
                    letter_of(diag, 'N'), number_of(alpha, 1), all.in(a, matrices),
                    all.out(b, sides_of(a)));
  });
}

template <auto Function>
void rank_k(Descriptor a, Descriptor c, const char* uplo, const char* trans, Descriptor alpha,
            Descriptor beta, const kiln_options* options, int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return Function(options, letter_of(uplo, 'L'), letter_of(trans, 'N'), number_of(alpha, 1),
                    all.in(a, matrices), number_of(beta, 0), all.out(c, matrices));
  });
}

template <auto Function>
void scan(Descriptor x, Descriptor y, Descriptor offsets, Descriptor total,
          const kiln_options* options, int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    const kiln_array from = source(all, x, y, vectors);
    return Function(options, from, all.optional_in(offsets, vectors),
                    y == nullptr ? from : all.out(y, vectors), all.optional_out(total, scalars));
  });
}

}  // namespace

extern "C" {

void kiln_fortran_cholesky(Descriptor a, Descriptor info, const char* uplo, Descriptor l,
                           Descriptor shift, const kiln_options* options, int* stat,
                           Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    const kiln_array from = source(all, a, l, matrices);
    const kiln_array* const to = all.optional_out(l, matrices);
    const kiln_array pivots = all.out(info, scalars);
    if (shift == nullptr) return kiln_cholesky(options, letter_of(uplo, 'L'), from, to, pivots);
    return kiln_cholesky_shifted(options, letter_of(uplo, 'L'), from, all.in(shift, scalars), 0, to,
                                 pivots);
  });
}

void kiln_fortran_cholesky_solve(Descriptor l, Descriptor b, const char* uplo,
                                 const kiln_options* options, int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return kiln_cholesky_solve(options, letter_of(uplo, 'L'), all.in(l, matrices),
                               all.out(b, sides_of(l)));
  });
}

void kiln_fortran_cholesky_logdet(Descriptor l, Descriptor logdet, const kiln_options* options,
                                  int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return kiln_cholesky_logdet(options, all.in(l, matrices), all.out(logdet, scalars));
  });
}

void kiln_fortran_cholesky_inverse(Descriptor l, const char* uplo, Descriptor inverse,
                                   const kiln_options* options, int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    const kiln_array from = source(all, l, inverse, matrices);
    return kiln_cholesky_inverse(options, letter_of(uplo, 'L'), from,
                                 inverse == nullptr ? from : all.out(inverse, matrices));
  });
}

void kiln_fortran_refined_solve(Descriptor a, Descriptor b, Descriptor x, Descriptor info,
                                const char* uplo, int* steps, const kiln_options* options,
                                int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return kiln_refined_solve(options, letter_of(uplo, 'L'), all.in(a, matrices),
                              all.in(b, sides_of(a)), all.out(x, sides_of(a)),
                              all.out(info, scalars), steps);
  });
}

void kiln_fortran_trsm(Descriptor a, Descriptor b, const char* side, const char* uplo,
                       const char* trans, const char* diag, Descriptor alpha,
                       const kiln_options* options, int* stat, Descriptor errmsg) {
  triangular<kiln_trsm>(a, b, side, uplo, trans, diag, alpha, options, stat, errmsg);
}

void kiln_fortran_trmm(Descriptor a, Descriptor b, const char* side, const char* uplo,
                       const char* trans, const char* diag, Descriptor alpha,
                       const kiln_options* options, int* stat, Descriptor errmsg) {
  triangular<kiln_trmm>(a, b, side, uplo, trans, diag, alpha, options, stat, errmsg);
}

void kiln_fortran_syrk(Descriptor a, Descriptor c, const char* uplo, const char* trans,
                       Descriptor alpha, Descriptor beta, const kiln_options* options, int* stat,
                       Descriptor errmsg) {
  rank_k<kiln_syrk>(a, c, uplo, trans, alpha, beta, options, stat, errmsg);
}

void kiln_fortran_herk(Descriptor a, Descriptor c, const char* uplo, const char* trans,
                       Descriptor alpha, Descriptor beta, const kiln_options* options, int* stat,
                       Descriptor errmsg) {
  rank_k<kiln_herk>(a, c, uplo, trans, alpha, beta, options, stat, errmsg);
}

void kiln_fortran_gemm(Descriptor a, Descriptor b, Descriptor c, const char* trans_a,
                       const char* trans_b, Descriptor alpha, Descriptor beta,
                       const kiln_options* options, int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return kiln_gemm(options, letter_of(trans_a, 'N'), letter_of(trans_b, 'N'), number_of(alpha, 1),
                     all.in(a, matrices), all.in(b, matrices), number_of(beta, 0),
                     all.out(c, matrices));
  });
}

void kiln_fortran_sum(Descriptor x, Descriptor result, Descriptor offsets,
                      const kiln_options* options, int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return kiln_sum(options, all.in(x, vectors), all.optional_in(offsets, vectors),
                    all.out(result, scalars));
  });
}

void kiln_fortran_dot(Descriptor x, Descriptor y, Descriptor result, const kiln_options* options,
                      int* stat, Descriptor errmsg) {
  serve(options, stat, errmsg, [&](Arguments& all) {
    return kiln_dot(options, all.in(x, vectors), all.in(y, vectors), all.out(result, scalars));
  });
}

void kiln_fortran_inclusive_scan(Descriptor x, Descriptor y, Descriptor offsets, Descriptor total,
                                 const kiln_options* options, int* stat, Descriptor errmsg) {
  scan<kiln_inclusive_scan>(x, y, offsets, total, options, stat, errmsg);
}

void kiln_fortran_exclusive_scan(Descriptor x, Descriptor y, Descriptor offsets, Descriptor total,
                                 const kiln_options* options, int* stat, Descriptor errmsg) {
  scan<kiln_exclusive_scan>(x, y, offsets, total, options, stat, errmsg);
}

}  // extern "C"

}  // namespace kiln::fortran
