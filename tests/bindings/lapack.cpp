// What LAPACK's own test programs leave out: threads, and the entries that a call must not touch.

#include <gtest/gtest.h>

#include <cmath>
#include <thread>
#include <vector>

extern "C" {
void dposv_(const char* uplo, const int* n, const int* nrhs, double* a, const int* lda, double* b,
            const int* ldb, int* info);
void dpotri_(const char* uplo, const int* n, double* a, const int* lda, int* info);
}

namespace {

// A(i, j) = min(i, j) + 1 has a factor of ones, and a tridiagonal inverse.
void solve_and_invert(int n, char uplo) {
  const int lda = n + 3, one = 1;
  const auto is_held = [&](int i, int j) { return i < n && (uplo == 'L' ? j <= i : i <= j); };
  std::vector<double> a, b(n, 1);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < lda; ++i) a.push_back(is_held(i, j) ? std::min(i, j) + 1 : std::nan(""));
  }
  int info = 7;
  dposv_(&uplo, &n, &one, a.data(), &lda, b.data(), &n, &info);
  EXPECT_EQ(info, 0);
  for (int i = 0; i < n; ++i) ASSERT_EQ(b[i], i == 0 ? 1 : 0);
  dpotri_(&uplo, &n, a.data(), &lda, &info);
  EXPECT_EQ(info, 0);
  for (int at = 0; at < lda * n; ++at) {
    const int i = at % lda, j = at / lda;
    const int exact = i == j ? (i == n - 1 ? 1 : 2) : std::abs(i - j) == 1 ? -1 : 0;
    ASSERT_TRUE(is_held(i, j) ? a[at] == exact : std::isnan(a[at])) << i << ", " << j;
  }
}

constexpr int orders[] = {3, 70, 530, 750};

TEST(Lapack, ThreadsCallAtOnce) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (const int n : orders) threads.emplace_back(solve_and_invert, n, 'L');
  for (std::thread& thread : threads) thread.join();
}

TEST(Lapack, SoDoThoseOfAParallelRegion) {
#pragma omp parallel for num_threads(4)
  for (int at = 0; at < 4; ++at) solve_and_invert(orders[at], 'U');
}

TEST(Lapack, InfoNamesAZeroOfTheFactorAndAWrongArgument) {
  double a[] = {1, 1, 1, 0};
  const int one = 1, two = 2;
  int info = 0;
  dpotri_("Lower", &two, a, &two, &info);
  EXPECT_EQ(info, 2);
  dpotri_("Lower", &two, a, &one, &info);
  EXPECT_EQ(info, -4);
}

}  // namespace
