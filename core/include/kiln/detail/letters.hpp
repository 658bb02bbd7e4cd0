#pragma once

// The BLAS's arguments for a side, a triangle, a transposition and a diagonal. As there, only the
// first letter counts, in either case.

#include <kiln/ops/syrk/problem.hpp>

namespace kiln::detail {

KILN_FUNCTION bool starts_with(const char* text, char capital) {
  return text[0] == capital || text[0] == capital - 'A' + 'a';
}

KILN_FUNCTION Side side_of(const char* text) {
  return starts_with(text, 'L') ? Side::left : Side::right;
}
KILN_FUNCTION Triangle triangle_of(const char* text) {
  return starts_with(text, 'L') ? Triangle::lower : Triangle::upper;
}
KILN_FUNCTION Transposition transposition_of(const char* text) {
  if (starts_with(text, 'C')) return Transposition::conjugated;
  return starts_with(text, 'N') ? Transposition::none : Transposition::transposed;
}
KILN_FUNCTION Diagonal diagonal_of(const char* text) {
  return starts_with(text, 'N') ? Diagonal::stored : Diagonal::unit;
}

template <class T, int Rank>
KILN_FUNCTION Strided<T, Rank> apply_op(const char* trans, const Strided<T, Rank>& matrix) {
  return starts_with(trans, 'N') ? matrix : transposed(matrix);
}

// The problem for op(a). A complex aᴴ·a is the transpose of b·bᴴ for b = aᵀ.
template <class T>
KILN_FUNCTION SyrkProblem<T> with_op(const char* trans, SyrkProblem<T> p) {
  p.a = apply_op(trans, p.a);
  if (is_complex<T> && p.symmetry == Symmetry::hermitian && !starts_with(trans, 'N')) {
    p.c = transposed(p.c);
    p.triangle = p.triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
  }
  return p;
}

// `allowed` is as the message shows it.
inline void require_letter(const Checker& c, const char* name, const char* text,
                           const char* allowed) {
  if (text == nullptr) text = "";
  bool found = false;
  for (const char* at = allowed; *at != '\0'; ++at)
    found |= *at >= 'A' && *at <= 'Z' && starts_with(text, *at);
  c.require(found, name, " is \"", text, "\"; it must be ", allowed);
}

inline constexpr const char* side_letters = R"("L" or "R")";
inline constexpr const char* triangle_letters = R"("L" or "U")";
inline constexpr const char* transposition_letters = R"("N", "T" or "C")";
inline constexpr const char* diagonal_letters = R"("N" or "U")";

template <class T>
const char* rank_k_letters(Symmetry symmetry) {
  if (!is_complex<T>) return transposition_letters;
  return symmetry == Symmetry::hermitian ? R"("N" or "C")" : R"("N" or "T")";
}

}  // namespace kiln::detail
