// The C interface, in each of its places. The Python package's tests take it through more shapes.

#include <gtest/gtest.h>
#include <kiln.h>

#include <cmath>
#include <complex>
#include <memory>
#include <thread>
#include <vector>

#ifdef KILN_C_HAS_CUDA
#include <cuda_runtime.h>
#endif

namespace {

using testing::IsSubstring;
using Doubles = std::vector<double>;

class C : public testing::TestWithParam<kiln_place> {
 protected:
  void SetUp() override {
    own_.place = GetParam();
    if (GetParam() != KILN_CUDA) return;
#ifdef KILN_C_HAS_CUDA
    cudaStream_t stream = nullptr;
    if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess) {
      own_.stream = stream;
      return;
    }
#endif
    EXPECT_NE(kiln_self_check(options), KILN_SUCCESS);
    GTEST_SKIP() << kiln_message();
  }

  // In memory that the host and the place share.
  template <class T>
  T* put(const std::vector<T>& values) {
    void* data = nullptr;
#ifdef KILN_C_HAS_CUDA
    if (GetParam() == KILN_CUDA) {
      EXPECT_EQ(cudaMallocManaged(&data, values.size() * sizeof(T)), cudaSuccess);
      memory_.emplace_back(data, cudaFree);
    }
#endif
    if (data == nullptr)
      memory_.emplace_back(data = std::malloc(values.size() * sizeof(T)), std::free);
    return std::copy_backward(values.begin(), values.end(), static_cast<T*>(data) + values.size());
  }

  template <class T>
  std::vector<T> get(const T* data, int count) const {
#ifdef KILN_C_HAS_CUDA
    if (GetParam() == KILN_CUDA) cudaStreamSynchronize(static_cast<cudaStream_t>(own_.stream));
#endif
    return {data, data + count};
  }

  static void succeeds(kiln_status status) { EXPECT_EQ(status, KILN_SUCCESS) << kiln_message(); }

  // Some calls on a stream need a Kokkos with CUDA.
  static bool is_served(kiln_status status) {
    if (GetParam() == KILN_CUDA && status == KILN_UNSUPPORTED) {
      EXPECT_PRED_FORMAT2(IsSubstring, "needs a Kokkos with CUDA", kiln_message());
      return false;
    }
    succeeds(status);
    return true;
  }

  static kiln_array square(const double* data) { return kiln_row_major(KILN_F64, data, 2, 2); }
  static kiln_array pair(const double* data) { return kiln_vector(KILN_F64, data, 2); }

  kiln_options own_{};
  const kiln_options* options = &own_;

 private:
  std::vector<std::shared_ptr<void>> memory_;
};

INSTANTIATE_TEST_SUITE_P(, C, testing::Values(KILN_OPENMP, KILN_HOST, KILN_CUDA));

TEST_P(C, FactorsSolvesAndInverts) {
  double *a = put<double>({4, -9, 2, 5}), *l = put<double>({7, 7, 7, 7}), *b = put<double>({8, 12});
  int* info = put<int>({7});
  const kiln_array factor = square(l);
  succeeds(kiln_cholesky(options, 'L', square(a), &factor, kiln_scalar(KILN_I32, info)));
  EXPECT_EQ(get(l, 4), (Doubles{2, 0, 1, 2}));
  EXPECT_EQ(*info, 0);
  double* x = put<double>({0, 0});
  int steps = 0;
  if (is_served(kiln_refined_solve(options, 'L', square(a), pair(b), pair(x),
                                   kiln_scalar(KILN_I32, info), &steps))) {
    EXPECT_EQ(get(x, 2), (Doubles{1, 2}));
    EXPECT_GT(steps, 0);
  }
  succeeds(kiln_cholesky_solve(options, 'L', factor, pair(b)));
  EXPECT_EQ(get(b, 2), (Doubles{1, 2}));
  succeeds(kiln_cholesky_logdet(options, factor, kiln_scalar(KILN_F64, b)));
  EXPECT_DOUBLE_EQ(get(b, 1)[0], std::log(16));
  succeeds(kiln_cholesky_inverse(options, 'L', factor, factor));
  EXPECT_EQ(get(l, 4), (Doubles{5.0 / 16, -2.0 / 16, -2.0 / 16, 4.0 / 16}));
  succeeds(kiln_cholesky(options, 'u', kiln_column_major(KILN_F64, a, 2, 2), nullptr,
                         kiln_scalar(KILN_I32, info)));
  EXPECT_EQ(get(a, 4), (Doubles{2, -9, 1, 2}));
}

TEST_P(C, AMixedBatchIsRetriedWithShifts) {
  const int orders[] = {1, 2};
  kiln_mixed_batch* batch = nullptr;
  succeeds(kiln_mixed_batch_create(options, 2, orders, &batch));
  own_.mixed = batch;
  const kiln_array a = kiln_vector(KILN_F64, put<double>({-5, 4, 0, 2, 5}), 5);
  double *l = put(Doubles(5)), *b = put<double>({18, 8, 12});
  int* info = put<int>({7, 7});
  const kiln_array factors = kiln_vector(KILN_F64, l, 5), pivots = kiln_vector(KILN_I32, info, 2);
  succeeds(kiln_cholesky(options, 'L', a, &factors, pivots));
  EXPECT_EQ(get(info, 2), (std::vector{1, 0}));
  succeeds(kiln_cholesky_shifted(options, 'L', a, pair(put<double>({9, 0})), 1, &factors, pivots));
  succeeds(kiln_cholesky_solve(options, 'L', factors, kiln_vector(KILN_F64, b, 3)));
  EXPECT_EQ(get(b, 3), (Doubles{4.5, 1, 2}));
  EXPECT_EQ(kiln_sum(options, a, nullptr, kiln_scalar(KILN_F64, b)), KILN_INVALID_ARGUMENT);
  kiln_mixed_batch_destroy(batch);
}

TEST_P(C, Products) {
  const kiln_array a = square(put<double>({2, 9, 1, 2}));
  double *b = put<double>({1, 2, 3, 4}), *c = put<double>({1, 1, 1, 1});
  const kiln_array vectors = kiln_batch(kiln_row_major(KILN_F64, b, 2, 1), 2, 2);
  succeeds(kiln_trmm(options, 'L', 'L', 'N', 'N', kiln_real(2), a, vectors));
  EXPECT_EQ(get(b, 4), (Doubles{4, 10, 12, 22}));
  succeeds(kiln_trsm(options, 'L', 'L', 'N', 'N', kiln_real(0.5), a, vectors));
  EXPECT_EQ(get(b, 4), (Doubles{1, 2, 3, 4}));
  succeeds(kiln_syrk(options, 'U', 'T', kiln_real(1), square(b), kiln_real(2), square(c)));
  EXPECT_EQ(get(c, 4), (Doubles{12, 16, 1, 22}));
  succeeds(kiln_gemm(options, 'N', 'T', kiln_real(1), a, square(b), kiln_real(0), square(c)));
  EXPECT_EQ(get(c, 4), (Doubles{20, 42, 5, 11}));

  auto* z = put<std::complex<float>>({{1, 2}, 0});
  const kiln_array in = kiln_row_major(KILN_C64, z, 1, 1),
                   out = kiln_row_major(KILN_C64, z + 1, 1, 1);
  succeeds(kiln_herk(options, 'L', 'C', kiln_real(1), in, kiln_real(0), out));
  succeeds(kiln_gemm(options, 'C', 'N', {0, 1}, in, in, kiln_real(2), out));
  EXPECT_EQ(get(z, 2)[1], std::complex<float>(10, 5));
}

TEST_P(C, Nvfp4) {
  using Floats = std::vector<float>;
  using Bytes = std::vector<std::uint8_t>;
  float *x = put(Floats(64, 2688)), *y = put(Floats(64));
  const kiln_array row = kiln_row_major(KILN_F32, x, 1, 64),
                   one = kiln_row_major(KILN_F32, y, 1, 1);
  const kiln_nvfp4 q{kiln_row_major(KILN_U8, put(Bytes(32)), 1, 32),
                     kiln_vector(KILN_U8, put(Bytes(512)), 512),
                     kiln_scalar(KILN_F32, put(Floats(1))), 0, 1};
  succeeds(kiln_find_global_scale(options, row, q.global_scale));
  succeeds(kiln_quantize(options, row, &q));
  if (is_served(kiln_dequantize(options, &q, kiln_row_major(KILN_F32, y, 1, 64)))) {
    EXPECT_EQ(get(y, 64), Floats(64, 2688));
  }
  const auto gives = [&](kiln_status status, float expected) {
    succeeds(status);
    EXPECT_EQ(get(y, 1)[0], expected);
  };
  const kiln_array ones =
      kiln_row_major(KILN_F16, put(std::vector<std::uint16_t>(64, 0x3C00)), 1, 64);
  gives(kiln_gemv(options, &q, ones, one), 64 * 2688);
  gives(kiln_nvfp4_gemm(options, 2, ones, &q, 1, one), 3 * 64 * 2688);
  gives(kiln_gemv_quantized(options, &q, &q, one), 64.0F * 2688 * 2688);
  gives(kiln_nvfp4_gemm_quantized(options, 0.5, &q, &q, 0, one), 32.0F * 2688 * 2688);
}

TEST_P(C, SumsAndScans) {
  using Longs = std::vector<std::int64_t>;
  const kiln_array x = kiln_vector(KILN_I8, put<std::int8_t>({100, 100, -1, 3}), 4);
  const kiln_array offsets = kiln_vector(KILN_I32, put<int>({0, 3, 4}), 3);
  std::int64_t* y = put(Longs(5));
  const kiln_array sums = kiln_vector(KILN_I64, y, 4), total = kiln_scalar(KILN_I64, y + 4);
  succeeds(kiln_exclusive_scan(options, x, nullptr, sums, &total));
  EXPECT_EQ(get(y, 5), (Longs{0, 100, 200, 199, 202}));
  succeeds(kiln_inclusive_scan(options, x, &offsets, sums, nullptr));
  EXPECT_EQ(get(y, 4), (Longs{100, 200, 199, 3}));
  succeeds(kiln_sum(options, x, &offsets, kiln_vector(KILN_I64, y, 2)));
  EXPECT_EQ(get(y, 2), (Longs{199, 3}));
  double* v = put<double>({3, 4, 0});
  succeeds(kiln_dot(options, pair(v), pair(v), kiln_scalar(KILN_F64, v + 2)));
  EXPECT_EQ(get(v, 3)[2], 25);
}

TEST_P(C, AQueryRunsNothingAndAWorkspaceIsTaken) {
  double* x = put(Doubles(100001, 1));
  const auto sum = [&] {
    return kiln_sum(options, kiln_vector(KILN_F64, x + 1, 100000), nullptr,
                    kiln_scalar(KILN_F64, x));
  };
  kiln_query query{};
  own_.query = &query;
  own_.workspace = kiln_workspace_create();
  succeeds(sum());
  EXPECT_PRED_FORMAT2(IsSubstring, GetParam() == KILN_CUDA ? "kiln::cuda::" : "kiln::portable::sum",
                      query.kernel);
  EXPECT_GT(query.workspace_bytes, 0U);
  EXPECT_EQ(get(x, 1)[0], 1);
  own_.query = nullptr;
  succeeds(sum());
  EXPECT_EQ(get(x, 1)[0], 100000);
  kiln_workspace_destroy(own_.workspace);
}

TEST_P(C, FaultsAreNamedAndWriteNothing) {
  double* data = put<double>({4, 2, 2, 5});
  const kiln_array a = square(data), info = kiln_scalar(KILN_I32, put<int>({7}));
  const auto refused = [](kiln_status status, const char* words,
                          kiln_status expected = KILN_INVALID_ARGUMENT) {
    EXPECT_EQ(status, expected);
    EXPECT_PRED_FORMAT2(IsSubstring, words, kiln_message());
  };
  const auto factor = [&](const kiln_array& given) {
    return kiln_cholesky(options, 'L', given, nullptr, info);
  };
  refused(factor(kiln_row_major(KILN_F64, data, 1, 2)), "1 x 2, which is not square");
  refused(factor(pair(data)), "a has rank 1");
  refused(factor(kiln_batch(kiln_batch(a, 1, 0), 1, 0)), "a has rank 4");
  refused(factor(square(nullptr)), "a is not allocated");
  refused(factor(kiln_batch(a, -1, 4)), "negative");
  refused(factor(kiln_row_major(KILN_F64, reinterpret_cast<char*>(data) + 1, 1, 1)), "not aligned");
  refused(factor({}), "a type that Kiln does not know", KILN_WRONG_TYPE);
  refused(kiln_cholesky(options, 'X', a, nullptr, info), "uplo is \"X\"");
  refused(kiln_cholesky_solve(options, 'L', a, info), "rank 0");
  refused(kiln_cholesky_solve(options, 'L', a, a), "overlaps");
  refused(kiln_sum(options, pair(data), nullptr, info), "result holds int32; it must hold float64",
          KILN_WRONG_TYPE);
  refused(kiln_quantize(options, a, nullptr), "null");
  own_.accuracy = 9;
  refused(factor(a), "options.accuracy is 9");
  EXPECT_EQ(get(data, 4), (Doubles{4, 2, 2, 5}));
}

// These two come first in the program, so Kokkos is not yet running.
TEST(CThreads, CallFromAParallelRegion) {
#pragma omp parallel for num_threads(3)
  for (int value = 0; value < 3; ++value) {
    const Doubles x(100000, value);
    double sum = -1;
    kiln_sum(nullptr, kiln_vector(KILN_F64, x.data(), 100000), nullptr,
             kiln_scalar(KILN_F64, &sum));
    EXPECT_EQ(sum, 100000 * value) << kiln_message();
  }
}

TEST(CThreads, CallAtOnceWithoutOptionsAndKeepTheirOwnMessages) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int rank = 3; rank < 7; ++rank) {
    threads.emplace_back([rank] {
      const Doubles x(100000, rank);
      double sum = 0;
      kiln_array given = kiln_vector(KILN_F64, x.data(), 100000);
      EXPECT_EQ(kiln_sum(nullptr, given, nullptr, kiln_scalar(KILN_F64, &sum)), KILN_SUCCESS);
      EXPECT_EQ(sum, 100000 * rank);
      given.rank = rank;
      EXPECT_EQ(kiln_sum(nullptr, given, nullptr, given), KILN_INVALID_ARGUMENT);
      EXPECT_PRED_FORMAT2(IsSubstring, "rank " + std::to_string(rank), kiln_message());
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
