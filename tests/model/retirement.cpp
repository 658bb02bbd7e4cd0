// With one of the model's instructions answering wrongly, the self-check retires the kernels that
// use it and no others, and calls get right answers again.

#include <set>

#include "cholesky/fixture.hpp"
#include "gemm/fixture.hpp"
#include "gemv/fixture.hpp"
#include "model/state.hpp"
#include "runtime/device.hpp"

namespace kiln::support {
namespace {

using model::Fault;
using Names = std::set<std::string_view>;

template <class Fixture>
class WithAFault : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (!this->IsSkipped() && !this->target().uses_handwritten_kernels())
      GTEST_SKIP() << "KILN_FORCE_PORTABLE is set";
    if (!this->IsSkipped() && this->target().capability() == 103)
      GTEST_SKIP() << "the self-check takes the model for 10.0, whatever a target poses as";
  }

  void TearDown() override {
    if (this->IsSkipped()) return;
    int ordinal = 0;
    EXPECT_EQ(cudaGetDevice(&ordinal), cudaSuccess);
    cuda::findings_on(ordinal).retirements = nullptr;
    model::plant(Fault::none);
  }

  // Without "kiln::cuda::sm100::", where they have it.
  Names retired_by(Fault fault) const {
    model::plant(fault);
    const SelfCheckReport report = this->target().self_check();
    EXPECT_FALSE(report.passed());
    Names names;
    for (const auto& [kernel, why] : report.kernels) {
      if (!why.empty())
        names.insert(kernel.substr(kernel.rfind(prefix, 0) == 0 ? prefix.size() : 0));
    }
    return names;
  }

  static void expect_stand_in(const Kernel& kernel, std::string_view name, const char* retired) {
    EXPECT_EQ(kernel.name, name);
    EXPECT_EQ(kernel.reason,
              std::string(prefix) + retired + " is retired: it failed the self-check");
  }

 private:
  static constexpr std::string_view prefix = "kiln::cuda::sm100::";
};

KILN_SUITE(RetiredGemm, WithAFault<GemmFixture>);
KILN_SUITE(RetiredCholesky, WithAFault<CholeskyFixture>);
KILN_SUITE(RetiredLoads, WithAFault<GemvFixture>);

TEST_P(RetiredGemm, LeavesTheCallToMmaSyncForGood) {
  const Array<half, 2> a(target(), {40, 72});
  const Array<float, 2> c(target(), {40, 40});
  const GemmProblem<half, float> problem{*a.fill(2), transposed(*a), *c};
  const std::vector<double> expected(1600, 288);
  model::plant(Fault::wrong_product);
  run(problem);
  EXPECT_NE(c.values(), expected);

  const Names retired = retired_by(Fault::wrong_product);
  EXPECT_EQ(retired, (Names{"gemm",
                            "paired_gemm",
                            "nvfp4_gemm",
                            "nvfp4_gemm_block_scaled",
                            "cholesky_tiles",
                            "complex_cholesky_tiles",
                            "cholesky_fast_tiles",
                            "cholesky_residues",
                            "update_tiles",
                            "trsm_tiles",
                            "trmm_tiles",
                            "syrk_tiles",
                            "inverse_tiles",
                            "batched_gemm_tiles",
                            "real_gemm_tiles",
                            "paired_cholesky_tiles",
                            "paired_update_tiles",
                            "paired_trsm_tiles",
                            "paired_trmm_tiles",
                            "paired_syrk_tiles",
                            "paired_batched_gemm_tiles",
                            "paired_real_gemm_tiles",
                            "kiln::cuda::batched_gemm_in_turn"}));
  run(problem);
  EXPECT_EQ(last_kernel().name.rfind("kiln::cuda::sm80::gemm", 0), 0U);
  expect_stand_in(last_kernel(), last_kernel().name, "gemm");
  EXPECT_EQ(c.values(), expected);
  EXPECT_EQ(retired_by(Fault::none), retired);
}

TEST_P(RetiredGemm, PairsServeOnlyOnceTheSelfCheckHasPassedThem) {
  const Array<half, 2> a(target(), {4096, 4096});
  const Array<half, 2> c(target(), {4096, 4096});
  const GemmProblem<half, half> problem{*a, transposed(*a), *c};
  int ordinal = 0;
  ASSERT_EQ(cudaGetDevice(&ordinal), cudaSuccess);
  cuda::findings_on(ordinal).is_checked = false;
  const Kernel before = target().kernel(problem);
  EXPECT_EQ(before.name.rfind("kiln::cuda::sm100::gemm_", 0), 0U) << before.name;
  EXPECT_EQ(before.reason,
            "kiln::cuda::sm100::paired_gemm serves once kiln::self_check has passed it");

  EXPECT_TRUE(target().self_check().passed());
  const Kernel after = target().kernel(problem);
  EXPECT_EQ(after.name.rfind("kiln::cuda::sm100::paired_gemm_", 0), 0U) << after.name;
  EXPECT_EQ(after.reason, "");
}

TEST_P(RetiredCholesky, LeavesTheCallToMmaSync) {
  retired_by(Fault::wrong_product);
  expect_accurate(dense_batch<float>(2, 300), 300);
  expect_stand_in(last_kernel(), "kiln::cuda::sm80::cholesky_tiles", "cholesky_tiles");
  EXPECT_FALSE(last_kernel().is_portable());
}

TEST_P(RetiredLoads, LeaveTheCallsToNarrowerOnes) {
  EXPECT_EQ(retired_by(Fault::wrong_load), (Names{"sum", "scan", "gemv_32_byte"}));
  check_random<float>({2, 9, 2048});
  expect_stand_in(last_kernel(), "kiln::cuda::sm100::gemv_16_byte", "gemv_32_byte");

  constexpr Index n = 100000;
  const Array<int, 1> x(target(), {n});
  const Array<int, 1> total(target(), {1});
  run(SumProblem<int, int>{*x.fill(1), total.data()});
  expect_stand_in(last_kernel(), "kiln::cuda::sum", "sum");
  EXPECT_EQ(total.get()[0], n);
  run(ScanProblem<int, int>{ScanKind::inclusive, *x, *x});
  expect_stand_in(last_kernel(), "kiln::cuda::scan", "scan");
  EXPECT_EQ(x.get().back(), n);
}

TEST_P(RetiredLoads, AWrongConversionRetiresEveryGemvThatConverts) {
  EXPECT_EQ(retired_by(Fault::wrong_conversion),
            (Names{"gemv_8_byte", "gemv_16_byte", "gemv_32_byte"}));
  check_random<float, half>({2, 9, 2048});
  expect_stand_in(last_kernel(), "kiln::cuda::gemv_16_byte", "gemv_32_byte");
}

}  // namespace
}  // namespace kiln::support
