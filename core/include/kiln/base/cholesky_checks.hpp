#pragma once

#include <kiln/base/checker.hpp>
#include <kiln/base/cholesky_problems.hpp>

namespace kiln::detail {

template <class T>
void check_matrices(const Checker& c, const char* name, const Strided<T, 3>& matrices,
                    const MixedOrders& mixed) {
  const Index* e = matrices.extent;
  if (mixed) {
    c.require(e[0] == 1 && e[1] == 1 && e[2] == mixed.entries, name, " has ", matrices.size(),
              " entries but must be a vector of the mixed batch's ", mixed.entries);
  } else {
    c.require(e[1] == e[2], name, " is ", e[1], " x ", e[2], ", which is not square");
  }
  c.input(name, matrices);
}

template <class T>
void check(const CholeskyProblem<T>& p) {
  const Checker c("kiln::cholesky");
  check_matrices(c, "a", p.a, p.mixed);
  c.require(std::equal(p.a.extent, p.a.extent + 3, p.l.extent), "(batch, n, n) is ", extents(p.a),
            " for a but ", extents(p.l), " for l");
  const Index batch = batch_of(p);
  c.require(p.info.size() == batch, "a holds ", batch, " matrices but info has ", p.info.size(),
            " entries");
  c.output(coincide(p.l, p.a) ? "a" : "l", p.l);
  c.output("info", p.info);
  c.same_or_apart("l", p.l, "a", p.a);
  c.apart("info", p.info, "a", p.a);
  c.apart("info", p.info, "l", p.l);
  if (p.shift.data == nullptr && p.shift.size() == 0 && p.unshifted == Unshifted::factor) return;
  c.require(p.shift.size() == batch, "a holds ", batch, " matrices but shift has ", p.shift.size(),
            " entries");
  c.input("shift", p.shift);
  c.apart("l", p.l, "shift", p.shift);
  c.apart("info", p.info, "shift", p.shift);
}

template <class T>
void check(const CholeskySolveProblem<T>& p) {
  const Checker c("kiln::cholesky_solve");
  check_matrices(c, "l", p.l, p.mixed);
  c.require(p.b.extent[0] == p.l.extent[0], "l holds ", p.l.extent[0], " matrices but b holds ",
            p.b.extent[0]);
  const Index rows = p.mixed ? p.mixed.rows : p.l.extent[1];
  c.require(p.b.extent[1] == rows, "l has ", rows, " rows but b has ", p.b.extent[1]);
  c.output("b", p.b);
  c.apart("b", p.b, "l", p.l);
}

template <class T>
void check(const CholeskyLogdetProblem<T>& p) {
  const Checker c("kiln::cholesky_logdet");
  check_matrices(c, "l", p.l, p.mixed);
  c.require(p.logdet.size() == batch_of(p), "l holds ", batch_of(p), " matrices but logdet has ",
            p.logdet.size(), " entries");
  c.output("logdet", p.logdet);
  c.apart("logdet", p.logdet, "l", p.l);
}

}  // namespace kiln::detail
