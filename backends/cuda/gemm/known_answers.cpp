// Known answers for the GEMM: one product of small integers, in several layouts, on every tiling.

#include "batched_gemm/known_answers.hpp"

#include <numeric>

#include "gemm/plan.hpp"

namespace kiln::cuda::check {
namespace {

constexpr Index m = 264;
constexpr Index n = 280;
constexpr Index k = 1000;

enum class Lay { by_rows, by_columns, for_packing };

// Row-major integers.
struct Matrix {
  Index rows, columns;
  std::vector<int> values = std::vector<int>(rows * columns);

  template <class T>
  Strided<T, 2> at(T* memory, Lay lay) const {
    if (lay == Lay::by_columns) return transposed(row_major(memory, columns, rows));
    return {memory, {rows, columns}, {lay == Lay::by_rows ? columns : columns + 1, 1}};
  }

  template <class T>
  std::vector<T> laid(Lay lay) const {
    std::vector<T> memory(rows * (lay == Lay::for_packing ? columns + 1 : columns));
    const Strided<T, 2> matrix = at(memory.data(), lay);
    for (Index i = 0; i < rows * columns; ++i)
      matrix(i / columns, i % columns) = detail::convert<T>(values[i]);
    return memory;
  }
};

// c = a·bᵀ
struct Product {
  Matrix a{m, k}, b{n, k}, c{m, n};

  Product() {
    for (Index i = 0; i < m * k; ++i) a.values[i] = scattered(i, 3) - 1;
    for (Index i = 0; i < n * k; ++i) b.values[i] = scattered(m * k + i, 3) - 1;
    for (Index i = 0; i < m * n; ++i) {
      const int* const row = &a.values[i / n * k];
      c.values[i] = std::inner_product(row, row + k, &b.values[i % n * k], 0);
    }
  }

  template <class In, class Out>
  void try_as(Trials& trials, Lay lay_a, Lay lay_b, Lay lay_c, int splits = 1) const {
    const Answer answer = trials.expect(c.laid<Out>(lay_c));
    const GemmProblem<In, Out> problem{a.at(trials.upload(a.laid<In>(lay_a)), lay_a),
                                       transposed(b.at(trials.upload(b.laid<In>(lay_b)), lay_b)),
                                       c.at(static_cast<Out*>(answer.memory), lay_c)};
    trials.run(problem, {answer}, [&](const Plan& own) {
      const GemmKernel& kernel = *own.parameters<GemmLaunch>().kernel;
      std::vector<Plan> plans;
      for (Tiling tiling : kernel.unsplit_tilings(trials.device())) {
        tiling.splits = splits;
        if (const Plan plan = plan_tiling(gemm_shape(problem), kernel, tiling))
          plans.push_back(plan);
      }
      return plans;
    });
    trials.release();
  }
};

}  // namespace

template <>
void known_answers<ops::Gemm>(Trials& trials) {
  const Product product;
  product.try_as<half, half>(trials, Lay::by_rows, Lay::by_rows, Lay::by_rows);
  product.try_as<half, float>(trials, Lay::by_columns, Lay::by_columns, Lay::by_rows);
  product.try_as<bfloat16, bfloat16>(trials, Lay::by_columns, Lay::by_rows, Lay::by_columns);
  product.try_as<bfloat16, bfloat16>(trials, Lay::for_packing, Lay::by_rows, Lay::by_rows, 2);
  try_real_gemms(trials);
}

}  // namespace kiln::cuda::check
