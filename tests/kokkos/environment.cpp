// Calls on a host, under the settings of threads and of floating point that an application may
// have.

#include <cfenv>

#include "cholesky/fixture.hpp"
#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

// Factors, solves and sums in memory of its own. The last matrix fails at its last pivot.
struct Step {
  Index batch, n;
  std::vector<float> a, b;
  std::vector<int> info;
  float total = 0;

  Step(Index count, Index order, Family family = Family::dense)
      : batch(count), n(order), b(random_values<float>(batch * n, 1)), info(batch, -7) {
    const std::vector<float> matrix = make_matrix<float>(family, n, 1);
    for (Index at = 0; at < batch; ++at) a.insert(a.end(), matrix.begin(), matrix.end());
    a.back() = -1;
  }

  Step& run(const Target& target) {
    const auto l = row_major(a.data(), batch, n, n);
    target.run(CholeskyProblem<float>{l, l, row_major(info.data(), batch)}, nullptr);
    target.run(
        CholeskySolveProblem<float>{segment(l, 0, batch - 1), row_major(b.data(), batch - 1, n, 1)},
        nullptr);
    target.run(SumProblem<float, float>{row_major(a.data(), (batch - 1) * n * n), &total}, nullptr);
    return *this;
  }

  void expect_same_as(const Step& usual) const {
    EXPECT_EQ(info.back(), n);
    EXPECT_EQ(info, usual.info);
    EXPECT_TRUE(same_bits(b, usual.b)) << n;
    EXPECT_EQ(total, usual.total);
  }
};

class HostFixture : public OnTarget {
 protected:
  void SetUp() override {
    if (!detail::is_host<Exec>) GTEST_SKIP() << "the default execution space is not the host";
    OnTarget::SetUp();
  }

  // `run(step)` runs it in some other environment.
  template <class Run>
  void expect_usual_answers(const Run& run) const {
    for (const Step& given : {Step(21, 3), Step(64, 8), Step(5, 70), Step(2, 520),
                              Step(3, 40, Family::near_underflow)}) {
      Step step = given;
      run(step);
      step.expect_same_as(Step(given).run(target()));
    }
  }
};

KILN_SUITE(Environment, HostFixture);

#ifdef __GLIBC__
TEST_P(Environment, TrapsAndARoundingModeChangeNothingAndStayAsTheyWere) {
  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  const auto on_every_thread = [](const auto& change) {
#ifdef KOKKOS_ENABLE_OPENMP
#pragma omp parallel
#endif
    change();
  };
  expect_usual_answers([&](Step& step) {
    on_every_thread([] {
      std::feclearexcept(FE_ALL_EXCEPT);
      std::fesetround(FE_UPWARD);
      feenableexcept(traps);
    });
    const int enabled = fegetexcept();
    step.run(target());
    const bool kept = fegetexcept() == enabled && std::fegetround() == FE_UPWARD;
    on_every_thread([] { std::fesetenv(FE_DFL_ENV); });
    EXPECT_TRUE(kept);
  });
}
#endif

#ifdef KOKKOS_ENABLE_OPENMP
TEST_P(Environment, OpenMpMayGiveFewerThreadsThanKokkosStartedWith) {
  const int threads = omp_get_max_threads();
  expect_usual_answers([&](Step& step) {
    omp_set_dynamic(1);
    omp_set_num_threads(1);
    step.run(target());
    EXPECT_TRUE(omp_get_dynamic());
    omp_set_dynamic(0);
    omp_set_num_threads(threads);
  });
}

TEST_P(Environment, CallsRunInsideTheApplicationsOwnParallelLoop) {
  for (const int threads : {1, 3}) {
    expect_usual_answers([&](Step& step) {
      std::vector<Step> copies(3, step);
#pragma omp parallel for num_threads(threads)
      for (Step& copy : copies) copy.run(target());
      for (const Step& copy : copies) copy.expect_same_as(copies[0]);
      step = copies[0];
    });
  }
}

TEST(EnvironmentOfCallsThatWait, TheyTooRunInsideAParallelLoop) {
  const Kokkos::OpenMP exec;
  const auto x = make_view<Kokkos::View<float*, Kokkos::HostSpace>>({1}, 100000);
  std::vector<double> found(6);
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < 6; ++i)
    found[i] = sum(exec, x) + static_cast<float>(MixedBatch(exec, {2, 3}).entries());
  EXPECT_EQ(found, Values(6, 100013));
}
#endif

}  // namespace
}  // namespace kiln::support
