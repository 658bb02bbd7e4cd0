#pragma once

// The run-time argument checks. `check` throws std::invalid_argument and touches no data.

#include <kiln/base/checker.hpp>
#include <kiln/base/cholesky_checks.hpp>
#include <kiln/base/nvfp4_checks.hpp>
#include <kiln/base/problems.hpp>
#include <kiln/base/update_problem.hpp>

namespace kiln::detail {

template <class In, class Out>
void check(const SumProblem<In, Out>& p) {
  const Checker c("kiln::sum");
  c.input("x", p.x);
  c.output("result", row_major(p.result, 1));
  c.apart("result", row_major(p.result, 1), "x", p.x);
}

inline const char* scan_name(ScanKind kind) {
  return kind == ScanKind::inclusive ? "kiln::inclusive_scan" : "kiln::exclusive_scan";
}

template <class In, class Out, class Total>
void check(const ScanProblem<In, Out, Total>& p) {
  const Checker c(scan_name(p.kind));
  c.require(p.x.size() == p.y.size(), "x has ", p.x.size(), " elements but y has ", p.y.size());
  c.input("x", p.x);
  c.output("y", p.y);
  c.same_or_apart("y", p.y, "x", p.x);
  if (p.total == nullptr) return;
  c.apart("total", row_major(p.total, 1), "x", p.x);
  c.apart("total", row_major(p.total, 1), "y", p.y);
}

template <class In, class Out>
void check(const GemmProblem<In, Out>& p) {
  const Checker c("kiln::gemm");
  c.require(p.a.extent[0] == p.c.extent[0] && p.b.extent[1] == p.c.extent[1] &&
                p.a.extent[1] == p.b.extent[0],
            "op(a) is ", extents(p.a), ", op(b) is ", extents(p.b), " and c is ", extents(p.c),
            "; they must be (m, k), (k, n) and (m, n)");
  c.input("a", p.a);
  c.input("b", p.b);
  c.output("c", p.c);
  c.apart("c", p.c, "op(a)", p.a);
  c.apart("c", p.c, "op(b)", p.b);
}

}  // namespace kiln::detail
