// The public functions on the kinds of View that applications have.

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

using Kokkos::ALL;
using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::View;

TEST(Views, SumReturnsAWideEnoughValue) {
  const Instance on;
  const auto halves = sum(on.exec, make_view<View<half*>>({1}, 100000));
  const auto ints = sum(on.exec, make_view<View<int*>>({2e9}, 3));
  static_assert(std::is_same_v<decltype(halves), const float>);
  static_assert(std::is_same_v<decltype(ints), const std::int64_t>);
  EXPECT_EQ(halves, 100000);
  EXPECT_EQ(ints, 6000000000);
  EXPECT_EQ(sum(on.exec, View<double*>("empty", 0)), 0);
}

TEST(Views, ADefaultConstructedOneIsRefused) {
  const Exec exec;
  const View<double*> vector;
  const View<double**> matrix;
  const View<double***> batch;
  const View<int*> info;
  EXPECT_THROW(sum(exec, vector), std::invalid_argument);
  EXPECT_THROW(inclusive_scan(exec, vector, vector), std::invalid_argument);
  EXPECT_THROW(cholesky(exec, batch, info), std::invalid_argument);
  EXPECT_THROW(cholesky(exec, matrix, View<int>("info")), std::invalid_argument);
  EXPECT_THROW(cholesky_solve(exec, matrix, vector), std::invalid_argument);
  EXPECT_THROW(cholesky_logdet(exec, batch, vector), std::invalid_argument);
  EXPECT_THROW(gemm(exec, "N", "N", 1, matrix, matrix, 0, matrix), std::invalid_argument);
  const Nvfp4 q{Rows{}, Rows{}};
  EXPECT_THROW(gemv(exec, q, View<float*>{}, View<float*>{}), std::invalid_argument);
  EXPECT_THROW(quantize(exec, View<float**>{}, q), std::invalid_argument);
  EXPECT_THROW(kiln::dequantize(exec, q, View<float**>{}), std::invalid_argument);
  EXPECT_EQ(sum(exec, View<double*, Kokkos::MemoryUnmanaged>{}), 0);
}

TEST(Views, ATriangleMayBePassedOnItsOwn) {
  const Exec exec;
  const View<int> info("info");
  const auto a = make_view<View<double**>>({4, 2, -9, 5}, 2, 2);
  const auto l = make_view<View<double**>>({7}, 2, 2);
  const auto b = make_view<View<double*>>({10, 17}, 2);
  cholesky(exec, a, l, info, Triangle::upper, Options{});
  EXPECT_EQ(values_of(l), (Values{2, 1, 0, 2}));
  cholesky(exec, a, info, Accuracy::fast, Triangle::upper);
  EXPECT_EQ(values_of(a), (Values{2, 1, -9, 2}));
  cholesky_solve(exec, a, b, Triangle::upper);
  EXPECT_EQ(values_of(b), (Values{1, 3}));
  EXPECT_EQ(cholesky_kernel(exec, a, info, Triangle::upper).name,
            cholesky_kernel(exec, a, info).name);
  EXPECT_EQ(cholesky_solve_kernel(exec, a, b, Triangle::upper).name,
            cholesky_solve_kernel(exec, a, b).name);
}

TEST(Views, SumOfAConstColumn) {
  const Instance on;
  const View<const float**, LayoutRight> matrix =
      make_view<View<float**, LayoutRight>>({1, 2, 3, 4, 5, 6}, 3, 2);
  Workspace workspace;
  EXPECT_EQ(sum(on.exec, Kokkos::subview(matrix, ALL, 1), {&workspace}), 12);
}

TEST(Views, CountsToOffsetsWithTheTotalAtTheEnd) {
  const Instance on;
  const auto counts = make_view<View<int*>>({3, 1, 4, 1, 5}, 5);
  const auto offsets = make_view<View<std::size_t*>>({99}, 6);
  exclusive_scan(on.exec, counts, Kokkos::subview(offsets, Kokkos::make_pair(0, 5)),
                 Kokkos::subview(offsets, 5));
  EXPECT_EQ(values_of(offsets), (Values{0, 3, 4, 8, 9, 14}));
  inclusive_scan(on.exec, counts, counts);
  EXPECT_EQ(values_of(counts), (Values{3, 4, 8, 9, 14}));
}

TEST(Views, OneMatrixIsShiftedFactoredAndSolvedWith) {
  const Instance on;
  const auto a = make_view<View<double**>>({3, 2, 2, 4}, 2, 2);
  const auto info = make_view<View<int>>({-7});
  const auto one = make_view<View<double*>>({10, 17}, 2);
  const auto two = make_view<View<double**>>({10, 16, 17, 24}, 2, 2);
  const auto logdet = make_view<View<double>>({0});
  EXPECT_THROW(cholesky(on.exec, a, info, Shift{View<double>{}}), std::invalid_argument);
  EXPECT_THROW(cholesky(on.exec, a, info, Shift{View<double*>{}}), std::invalid_argument);
  cholesky(on.exec, a, info, Shift{make_view<View<double>>({1})});
  const View<const double**> l = a;
  cholesky_solve(on.exec, l, one);
  cholesky_solve(on.exec, l, two);
  cholesky_logdet(on.exec, l, logdet);
  EXPECT_EQ(values_of(one), (Values{1, 3}));
  EXPECT_EQ(values_of(two), (Values{1, 2, 3, 4}));
  EXPECT_DOUBLE_EQ(values_of(logdet)[0], std::log(16.0));
}

struct FillDiagonals {
  MixedBatch<Exec::memory_space> batch;
  View<float*> a, b;

  KOKKOS_INLINE_FUNCTION void operator()(int matrix) const {
    for (int i = 0; i < batch.order(matrix); ++i) {
      a(batch.entry(matrix, i, i)) = 4;
      b(batch.first_row(matrix) + i) = static_cast<float>(4 * matrix);
    }
  }
};

TEST(Views, AMixedBatchSaysWhereThingsAreInAKernelAndOnTheHost) {
  const Instance on;
  const MixedBatch batch(on.exec, {1, 0, 3, 2});
  EXPECT_EQ((std::vector{batch.size(), batch.entries(), batch.rows(), batch.first_row(3),
                         batch.entry(3, 1, 0)}),
            (std::vector<Index>{4, 14, 6, 4, 12}));
  const FillDiagonals fill{batch, make_view<View<float*>>({0}, 14),
                           make_view<View<float*>>({0}, 6)};
  Kokkos::parallel_for("test", Kokkos::RangePolicy<Exec>(on.exec, 0, 4), fill);
  const auto info = make_view<View<int*>>({-7}, 4);
  cholesky(on.exec, fill.a, info, batch);
  cholesky_solve(on.exec, fill.a, fill.b, batch);
  EXPECT_EQ(values_of(fill.b), (Values{0, 2, 2, 2, 3, 3}));
}

TEST(Views, AnUnallocatedTotalIsRefused) {
  const auto x = make_view<View<int*>>({1}, 5);
  EXPECT_THROW(inclusive_scan(Exec{}, x, x, View<int>{}), std::invalid_argument);
  EXPECT_EQ(values_of(x), Values(5, 1));
}

template <class Layout>
void check_single_cholesky() {
  const Instance on;
  const auto a = make_view<View<double**, Layout>>({4, 2, 2, 5}, 2, 2);
  const auto l = make_view<View<double**>>({7}, 2, 2);
  const auto info = make_view<View<int>>({-7});
  cholesky(on.exec, View<const double**, Layout>(a), l, info);
  EXPECT_EQ(values_of(l), (Values{2, 0, 1, 2}));
  EXPECT_EQ(values_of(info), Values{0});
  Options upper;
  upper.triangle = Triangle::upper;
  cholesky(on.exec, a, info, upper);
  EXPECT_EQ(values_of(a), (Values{2, 1, 2, 2}));
}

TEST(Views, CholeskyOfOneMatrix) {
  check_single_cholesky<LayoutLeft>();
  check_single_cholesky<LayoutRight>();
}

TEST(Views, CholeskyOfABlockWithFixedExtents) {
  const Instance on;
  const auto whole = make_view<View<float[3][3]>>({7, 7, 7, 7, 9, 7, 7, 3, 5});
  const auto info = make_view<View<int>>({-7});
  cholesky(on.exec, Kokkos::subview(whole, Kokkos::make_pair(1, 3), Kokkos::make_pair(1, 3)), info);
  EXPECT_EQ(values_of(whole), (Values{7, 7, 7, 7, 3, 7, 7, 1, 2}));
}

template <class T, class Layout>
void check_transposes() {
  const Instance on;
  using Matrix = View<T**, Layout>;
  const auto a = make_view<Matrix>({1, 2, 3, 4, 5, 6}, 2, 3);
  const auto at = make_view<Matrix>({1, 4, 2, 5, 3, 6}, 3, 2);
  const auto b = make_view<Matrix>({1, 0, 2, 1, 0, 3}, 3, 2);
  const auto bt = make_view<Matrix>({1, 2, 0, 0, 1, 3}, 2, 3);
  for (const char* trans_a : {"N", "t", "C"}) {
    for (const char* trans_b : {"no", "Transpose"}) {
      const auto c = make_view<Matrix>({1}, 2, 2);
      gemm(on.exec, trans_a, trans_b, from_double<T>(2), *trans_a == 'N' ? a : at,
           *trans_b == 'n' ? b : bt, -1, c);
      EXPECT_EQ(values_of(c), (Values{9, 21, 27, 45})) << trans_a << trans_b;
    }
  }
}

TEST(Views, GemmTakesEveryTranspose) {
  check_transposes<half, LayoutLeft>();
  check_transposes<Kokkos::Experimental::half_t, LayoutRight>();
}

TEST(Views, GemmOfABatchOfDefaultViewsWithASharedOperand) {
  const Instance on;
  const auto a = make_view<View<double***>>({1, 2, 3, 4, 5, 6, 7, 8}, 2, 2, 2);
  const auto shared = make_view<View<double**>>({1, 1, 0, 2}, 2, 2);
  const auto c = make_view<View<double***>>({1}, 2, 2, 2);
  gemm(on.exec, "T", "N", 1, a, shared, 1, c);
  EXPECT_EQ(values_of(c), (Values{2, 8, 3, 11, 6, 20, 7, 23}));
  const auto lone = make_view<View<double***>>({1}, 1, 2, 2);
  EXPECT_THROW(gemm(on.exec, "N", "N", 1, lone, shared, 0, c), std::invalid_argument);
}

TEST(Views, GemmRefusesAnUnknownTranspose) {
  const auto a = make_view<View<half**>>({1}, 2, 2);
  const auto c = make_view<View<half**>>({7}, 2, 2);
  for (const char* mode : {"X", "", " N", static_cast<const char*>(nullptr)}) {
    EXPECT_THROW(gemm(Exec{}, "N", mode, 1, a, a, 0, c), std::invalid_argument);
  }
  EXPECT_EQ(values_of(c), Values(4, 7));
}

}  // namespace
}  // namespace kiln::support
