#pragma once

// Lists of types. An operation lists its problems once, and everything else goes through that.

#include <kiln/complex.hpp>
#include <type_traits>

namespace kiln::ops {

template <class T>
struct Type {
  using type = T;
};

template <class... Ts>
struct List {
  // The place of T, or -1.
  template <class T>
  static constexpr int find() {
    int at = 0;
    return ((++at, std::is_same_v<T, Ts>) || ...) ? at - 1 : -1;
  }

  // Calls `visit(Type<T>{})` for each.
  template <class Visit>
  static void for_each(const Visit& visit) {
    (visit(Type<Ts>{}), ...);
  }

  template <class... More>
  List<Ts..., More...> operator+(List<More...>) const;

  template <template <class> class Wrap>
  using Map = List<Wrap<Ts>...>;
};

template <class... Lists>
using Join = decltype((Lists{} + ...));

template <template <class> class Wrap, class Types>
using Each = typename Types::template Map<Wrap>;

using Reals = List<float, double>;
using Complexes = List<complex<float>, complex<double>>;

// An operation on complex numbers has the check of the real one, whose `ComplexProblems` it takes,
// and tables of its own.
template <class Op>
struct Complex : Op {
  using Problems = typename Op::ComplexProblems;
};

template <class Op>
inline constexpr bool is_on_complex = false;
template <class Op>
inline constexpr bool is_on_complex<Complex<Op>> = true;

}  // namespace kiln::ops
