#pragma once

#include <kiln/induced/padding.hpp>
#include <kiln/induced/product.hpp>

namespace kiln::induced {

template <class Machine, class T>
void run(const Steps<Machine>& steps, const SyrkProblem<T>& problem) {
  const detail::RankKForm<T> p = detail::form_of(problem);
  const auto update = [&](const Steps<Machine>& on, const auto& a, const Strided<T, 3>& c) {
    multiply(on, lower_product<T>(a, a, c, p.alpha, p.beta, p.conjugated));
  };
  if (!p.mixed) return update(steps, p.a, p.c);
  for_each_padded_group<T>(steps, p.mixed, 0, p.depth(),
                           [&](Steps<Machine> own, const auto& group) {
                             const auto a = pad<T>(own, {p.a, group, Shape::sides});
                             const auto c = pad<T>(own, {p.c, group, Shape::lower});
                             update(own, a, c);
                             unpad(own, c, {p.c, group, Shape::lower});
                           });
}

}  // namespace kiln::induced
