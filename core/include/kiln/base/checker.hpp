#pragma once

// What the argument checks are made of. A check throws std::invalid_argument and touches no data.

#include <kiln/base/overlap.hpp>
#include <sstream>
#include <stdexcept>

namespace kiln::detail {

struct Extents {
  const Index* extent;
  int rank;

  friend std::ostream& operator<<(std::ostream& out, const Extents& self) {
    for (int i = 0; i < self.rank; ++i) out << (i == 0 ? "(" : ", ") << self.extent[i];
    return out << ")";
  }
};

template <class T, int Rank>
Extents extents(const Strided<T, Rank>& array) {
  return {array.extent, Rank};
}

class Checker {
 public:
  explicit Checker(const char* function) : function_(function) {}

  template <class... Parts>
  void require(bool holds, const Parts&... message) const {
    if (!holds) refuse(message...);
  }

  template <class T, int Rank>
  void input(const char* name, const Strided<T, Rank>& array) const {
    for (int i = 0; i < Rank; ++i) {
      require(array.extent[i] >= 0 && array.stride[i] >= 0, name, " has extent ", array.extent[i],
              " and stride ", array.stride[i], " at index ", i, "; neither may be negative");
    }
    require(array.data != nullptr || array.size() == 0, name, " is not allocated");
  }

  template <class T, int Rank>
  void output(const char* name, const Strided<T, Rank>& array) const {
    input(name, array);
    require(!overlaps_itself(array), "the strides of ", name, extents(array),
            " make its elements overlap");
  }

  template <class A, class B>
  void apart(const char* a_name, const A& a, const char* b_name, const B& b,
             const char* advice = "") const {
    require(!overlap(a, b), a_name, extents(a), " overlaps ", b_name, extents(b), advice);
  }

  template <class A, class B>
  void same_or_apart(const char* a_name, const A& a, const char* b_name, const B& b) const {
    if (!coincide(a, b)) apart(a_name, a, b_name, b, " without being the same array");
  }

 private:
  template <class... Parts>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): references would keep numbers in memory.
  [[noreturn, gnu::noinline, gnu::cold]] void refuse(Parts... message) const {
    std::ostringstream text;
    ((text << function_ << ": ") << ... << message);
    throw std::invalid_argument(text.str());
  }

  const char* function_;
};

}  // namespace kiln::detail
