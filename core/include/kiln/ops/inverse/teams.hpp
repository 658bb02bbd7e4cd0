#pragma once

// A tiny matrix has a thread, and a small or mixed one a team. For a large one, trsm's teams form V
// in scratch memory, and syrk's multiply it.

#include <kiln/induced/teams.hpp>
#include <kiln/ops/inverse/complex.hpp>
#include <kiln/ops/inverse/problem.hpp>
#include <kiln/ops/syrk/teams.hpp>
#include <kiln/ops/triangular/teams.hpp>

namespace kiln::portable {

template <class T, bool Tiny>
struct InvertWhole {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  CholeskyInverseProblem<T> p;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    if constexpr (Tiny) {
      team::for_each(member, width, [&](int lane) {
        if (task * width + lane < detail::batch_of(p))
          invert(detail::OneThread{}, task * width + lane);
      });
    } else {
      invert(detail::Teammates<Member, true>{member}, task);
    }
  }

  template <class Sharers>
  KOKKOS_INLINE_FUNCTION void invert(const Sharers& sharers, Index matrix) const {
    const auto l = p.mixed.matrix(p.l, matrix);
    const auto x = p.mixed.matrix(p.inverse, matrix);
    const bool lower = p.triangle == Triangle::lower;
    detail::invert_factor(sharers, lower ? l : transposed(l), lower ? x : transposed(x));
  }
};

template <class T>
struct SetIdentity {
  Strided<T, 3> v;

  KOKKOS_INLINE_FUNCTION void operator()(Index matrix, int i, int j) const {
    v(matrix, i, j) = i == j ? 1 : 0;
  }
};

template <>
struct Teams<ops::Inverse> {
  template <class T>
  static std::size_t workspace_bytes(const CholeskyInverseProblem<T>& p) {
    return is_large(p) ? p.inverse.size() * sizeof(T) : 0;
  }

  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskyInverseProblem<T>& p, const Options& options) {
    const Index batch = detail::batch_of(p);
    const Index n = detail::largest_of(p);
    if (p.inverse.size() == 0) return;
    if (n <= 8) {
      return for_each_task("kiln::cholesky_inverse::tiny", exec, options,
                           detail::ceil_div(batch, InvertWhole<T, true>::width),
                           InvertWhole<T, true>{p});
    }
    if (!is_large(p))
      return for_each_task("kiln::cholesky_inverse::whole", exec, options, batch,
                           InvertWhole<T, false>{p});

    const auto memory =
        dispatch::borrow(exec, options.workspace, Workspace::Part::scratch, workspace_bytes(p));
    const Strided<T, 3> v = row_major(static_cast<T*>(memory.get()), batch, n, n);
    for_each_entry("kiln::cholesky_inverse::identity", exec, options, batch, n, SetIdentity<T>{v});
    detail::LeftForm<T> trtri = detail::trtri_form(p, v);
    trtri.from_identity = false;
    // A strip is zero to the left of its diagonal.
    Teams<ops::Trsm>::for_each_strip(trtri, strip_rows, [&](Index first) {
      trtri.b = block(v, 0, first, n, n);
      Teams<ops::Trsm>::step(exec, options, trtri, first);
    });
    Teams<ops::Syrk>::multiply(exec, options, detail::lauum_form(p, v));
  }

 private:
  template <class T>
  static bool is_large(const CholeskyInverseProblem<T>& p) {
    return !p.mixed && p.l.extent[1] > 48;
  }
};

}  // namespace kiln::portable
