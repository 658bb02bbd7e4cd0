#pragma once

#include "gemm/fixture.hpp"

namespace kiln::support {

class BatchFixture : public GemmFixture {
 protected:
  enum class Shared { neither, a, b, both };

  struct Batch {
    Index batch, m, n, k;
    Layout a = Layout::right, b = Layout::right, c = Layout::right;
    double alpha = 1, beta = 0;
    Shared shared = Shared::neither;
    bool turns_a = false, turns_b = false, turns_c = false;  // Whether it is stored transposed.
    Conjugated conjugated{};
  };

  // Matrices of `rows` by `columns`, and their row-major values.
  template <class T>
  struct Matrices {
    Array<T, 3> array;
    bool turned;

    Matrices(const Target& target, Index batch, Index rows, Index columns, Layout layout,
             bool turns)
        : array(target, {batch, turns ? columns : rows, turns ? rows : columns}, layout),
          turned(turns) {}

    Strided<T, 3> operator*() const { return turned ? transposed(*array) : *array; }

    Strided<T, 3> for_batch(Index batch) const {
      Strided<T, 3> all = **this;
      if (all.extent[0] != batch) all.stride[0] = 0;
      all.extent[0] = batch;
      return all;
    }

    // One matrix, or its transpose, from the values as they are stored.
    template <class U>
    std::vector<U> matrix(const std::vector<U>& stored, Index at, bool transposes = false) const {
      const auto [batch, rows, columns] = (*array).extent;
      const auto all = row_major(stored.data(), batch, rows, columns);
      const auto one = slice(turned != transposes ? transposed(all) : all, at % batch);
      std::vector<U> values;
      values.reserve(one.size());
      for (Index i = 0; i < one.size(); ++i)
        values.push_back(one(i / one.extent[1], i % one.extent[1]));
      return values;
    }
  };

  // `entry(seed, index)` gives the operands. Returns the name of the kernel that ran.
  template <class In, class Out, class Entry>
  std::string_view check_batch(const Batch& t, const Entry& entry) const {
    SCOPED_TRACE(testing::Message()
                 << typeid(Types<In, Out>).name() << ", " << t.batch << " x " << t.m << " x " << t.n
                 << " x " << t.k << ", layouts " << int(t.a) << int(t.b) << int(t.c) << ", turned "
                 << t.turns_a << t.turns_b << t.turns_c << ", shared " << int(t.shared));
    const auto count = [&](Shared which) {
      return t.shared == which || t.shared == Shared::both ? 1 : t.batch;
    };
    const Matrices<In> a(target(), count(Shared::a), t.m, t.k, t.a, t.turns_a);
    const Matrices<In> b(target(), count(Shared::b), t.k, t.n, t.b, t.turns_b);
    const Matrices<Out> c(target(), t.batch, t.m, t.n, t.c, t.turns_c);
    const auto fill = [&](const Array<In, 3>& array, int seed) {
      std::vector<In> values(array.size());
      for (Index i = 0; i < array.size(); ++i)
        values[i] = from_double<In>(entry(seed, i) * random_phase<In>(seed, i));
      array.set(values);
      // The reference conjugates b.
      auto wide = doubles(values);
      if (seed == 1 ? t.conjugated.a : !t.conjugated.b) {
        for (auto& value : wide) value = conj_of(value);
      }
      return wide;
    };
    const auto a_values = fill(a.array, 1), b_values = fill(b.array, 2);
    const auto c_values = random_values<Out>(c.array.size(), 3);
    if (t.beta != 0) c.array.set(c_values);

    using Scalar = decltype(GemmProblem<In, Out>::alpha);
    constexpr int parts = detail::Scalar<In>::parts;
    const bool is_small =
        is_complex<In> ? std::max(t.m, t.n) <= 16 && t.k <= 256 : std::max({t.m, t.n, t.k}) <= 16;
    const bool covered = target().capability() >= 80 &&
                         (sizeof(Real<In>) != 4 ||
                          multiplies_floats(std::min({parts * t.m, parts * t.n, t.k})) || is_small);
    if (!run_product(covered, BatchedGemmProblem<In, Out>{
                                  a.for_batch(t.batch), b.for_batch(t.batch), *c,
                                  from_double<Scalar>(coefficient<In>(t.alpha)),
                                  from_double<Scalar>(coefficient<In>(t.beta)), t.conjugated}))
      return {};
    const std::vector<Out> found = c.array.get();
    Verdict verdict;
    for (Index at = 0; at < t.batch; ++at) {
      ProductOf<Wide<In>> product(t.m, t.n, t.k, a.matrix(a_values, at),
                                  b.matrix(b_values, at, true));
      if (entry(0, 0) == entry(0, 1))
        product.sum_exactly(a.matrix(a_values, at), b.matrix(b_values, at, true));
      product.scale(coefficient<In>(t.alpha), coefficient<In>(t.beta),
                    doubles(c.matrix(c_values, at)));
      product.judge(verdict, c.matrix(found, at).data());
    }
    expect_right(verdict);
    return last_kernel().name;
  }

  // A single complex product goes to the call without a batch.
  template <class In, class Out>
  bool run_product(bool covered, const BatchedGemmProblem<In, Out>& p) const {
    return is_complex<In> && p.batch() == 1 ? run_if(covered, p.matrix(0)) : run_if(covered, p);
  }

  template <class In, class Out = In>
  std::string_view check_batch(const Batch& t) const {
    return check_batch<In, Out>(t, [](int seed, Index i) { return random_normal(seed, i); });
  }

  void check_reals(const Batch& t) const {
    check_batch<float>(t);
    check_batch<double>(t);
  }

  // The turn chooses the type, and which operands are conjugated.
  void check_complex(Batch t, std::uint64_t turn) const {
    t.conjugated = {(turn & 2) != 0, (turn & 4) != 0};
    for_complex(turn, [&](auto zero) { check_batch<decltype(zero)>(t); });
  }

  static Batch seeded(std::uint64_t seed, Index most_matrices, Index longest) {
    const auto pick = [&](Index i, Index count) {
      return static_cast<Index>(random_bits(seed, i) % count);
    };
    const auto layout = [&](Index i) { return all_layouts[pick(seed % 3 == 0 ? 4 : i, 6)]; };
    return {1 + pick(0, most_matrices),
            1 + pick(1, longest),
            1 + pick(2, longest),
            1 + pick(3, longest),
            layout(4),
            layout(5),
            layout(6),
            -1.25,
            pick(7, 2) == 0 ? 0 : 0.5,
            static_cast<Shared>(pick(8, 7) % 4 * pick(12, 2)),
            pick(9, 2) == 0,
            pick(10, 2) == 0,
            pick(11, 2) == 0};
  }
};

}  // namespace kiln::support
