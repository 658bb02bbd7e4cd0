#pragma once

// A sum or a scan is that of the real parts, and then that of the imaginary ones.

#include <kiln/induced/steps.hpp>

namespace kiln::induced {

template <class T>
Real<T>* part_at(T* number, int part) {
  return parts_of(row_major(number, 1), part).data;
}

template <class In, class Out, class Total>
auto one_part(const ScanProblem<In, Out, Total>& p, int part) {
  return ScanProblem<Real<In>, Real<Out>, Real<Total>>{p.kind, parts_of(p.x, part),
                                                       parts_of(p.y, part), part_at(p.total, part)};
}

template <class Machine, class In, class Out>
void run(const Steps<Machine>& steps, const SumProblem<In, Out>& p) {
  for (const int part : {0, 1})
    steps.call(SumProblem<Real<In>, Real<Out>>{parts_of(p.x, part), part_at(p.result, part)});
}

template <class Machine, class In, class Out, class Total>
void run(const Steps<Machine>& steps, const ScanProblem<In, Out, Total>& p) {
  for (const int part : {0, 1}) steps.call(one_part(p, part));
}

}  // namespace kiln::induced
