#pragma once

#include <kiln/induced/product.hpp>

namespace kiln::induced {

template <class Machine, class T>
void run(const Steps<Machine>& steps, const BatchedGemmProblem<T, T>& p) {
  multiply(steps, Product<T>{p.a, transposed(p.b), p.c, p.alpha, p.beta, p.conjugated});
}

template <class Machine, class T>
void run(const Steps<Machine>& steps, const GemmProblem<T, T>& p) {
  run(steps, detail::as_batch(p));
}

}  // namespace kiln::induced
