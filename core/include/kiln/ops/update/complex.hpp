#pragma once

#include <kiln/induced/product.hpp>

namespace kiln::induced {

template <class Machine, class T>
void run(const Steps<Machine>& steps, const UpdateProblem<T>& p) {
  using detail::batch_of_one;
  multiply(steps, Product<T>{batch_of_one(p.left),
                             batch_of_one(p.above),
                             batch_of_one(p.c),
                             -1,
                             1,
                             {false, true},
                             true,
                             p.rows,
                             p.columns});
}

}  // namespace kiln::induced
