#pragma once

// Lists of types. An operation lists its problems once, and everything else goes through that.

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

}  // namespace kiln::ops
