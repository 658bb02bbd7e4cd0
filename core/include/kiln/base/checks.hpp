#pragma once

// The run-time argument checks. `check` throws std::invalid_argument and touches no data.

#include <kiln/base/overlap.hpp>
#include <kiln/base/problems.hpp>
#include <sstream>
#include <stdexcept>

namespace kiln::detail {

template <class T, int Rank>
struct Extents {
  const Strided<T, Rank>& array;

  friend std::ostream& operator<<(std::ostream& out, const Extents& self) {
    for (int i = 0; i < Rank; ++i) out << (i == 0 ? "(" : ", ") << self.array.extent[i];
    return out << ")";
  }
};

template <class T, int Rank>
Extents<T, Rank> extents(const Strided<T, Rank>& array) {
  return {array};
}

class Checker {
 public:
  explicit Checker(const char* function) : function_(function) {}

  template <class... Parts>
  void require(bool holds, const Parts&... message) const {
    if (holds) return;
    std::ostringstream text;
    ((text << function_ << ": ") << ... << message);
    throw std::invalid_argument(text.str());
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
  const char* function_;
};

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

template <class T>
void check(const CholeskyProblem<T>& p) {
  const Checker c("kiln::cholesky");
  const Index* a = p.a.extent;
  c.require(a[1] == a[2], "a is ", a[1], " x ", a[2], ", which is not square");
  c.require(std::equal(a, a + 3, p.l.extent), "(batch, n, n) is ", extents(p.a), " for a but ",
            extents(p.l), " for l");
  c.require(p.info.size() == a[0], "a holds ", a[0], " matrices but info has ", p.info.size(),
            " entries");
  c.input("a", p.a);
  c.output(coincide(p.l, p.a) ? "a" : "l", p.l);
  c.output("info", p.info);
  c.same_or_apart("l", p.l, "a", p.a);
  c.apart("info", p.info, "a", p.a);
  c.apart("info", p.info, "l", p.l);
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

template <class Out>
void check(const GemvProblem<Out>& p) {
  const Checker c("kiln::gemv");
  const auto [batch, m, bytes] = p.a_values.extent;
  c.require(bytes % nvfp4_block_bytes == 0, "a.values has ", bytes, " bytes a row, so k is ",
            2 * bytes, ", which is not a multiple of ", nvfp4_block);
  const auto expect = [&](const char* name, const auto& array, auto... wanted) {
    const auto shape = row_major(array.data, wanted...);
    c.require(std::equal(shape.extent, shape.extent + sizeof...(wanted), array.extent), name,
              " is ", extents(array), ", batch first, but a.values", extents(p.a_values), " needs ",
              extents(shape));
  };
  expect("a.scales", p.a_scales, batch, m, bytes / nvfp4_block_bytes);
  expect("x.values", p.x_values, batch, bytes);
  expect("x.scales", p.x_scales, batch, bytes / nvfp4_block_bytes);
  expect("y", p.y, batch, m);
  c.output("y", p.y);
  const auto operand = [&](const char* name, const auto& array) {
    c.input(name, array);
    c.apart("y", p.y, name, array);
  };
  operand("a.values", p.a_values);
  operand("a.scales", p.a_scales);
  operand("x.values", p.x_values);
  operand("x.scales", p.x_scales);
}

}  // namespace kiln::detail
