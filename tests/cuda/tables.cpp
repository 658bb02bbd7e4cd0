// The self-check's coverage of the tables, and retirement by name. Nothing is launched, so these
// need no GPU.

#include <gtest/gtest.h>

#include <set>

#include "cuda/devices.hpp"
#include "cuda/dry_trials.hpp"

namespace kiln::cuda {
namespace {

TEST(Tables, EveryRowHasAKnownAnswerOnEveryDeviceThatRunsIt) {
  if (!has_sm100) GTEST_SKIP() << "the build has no kernels for Blackwell";
  std::set<std::string_view> tried;
  // Each set of rows once, at the first capability that runs it.
  std::set<std::vector<bool>> seen;
  for (int capability = 80; capability < 200; ++capability) {
    std::vector<bool> runs;
    ops::OnEveryTarget::for_each([&](auto op) {
      for (const auto& row : table<typename decltype(op)::type>())
        runs.push_back(row.needs({capability, 100}));
    });
    // 8.9 has the rows of 8.0, but other plans.
    if (!seen.insert(runs).second && capability != 89) continue;
    SelfCheckReport report;
    DryTrials({capability, 100}, report).try_every_table();
    EXPECT_TRUE(report.passed()) << capability << '\n' << report;
    for (const auto& entry : report.kernels) tried.insert(entry.kernel);
  }
  // A row that none of those devices runs is missing here, and so is one with another's name.
  ops::OnEveryTarget::for_each([&](auto op) {
    for (const auto& row : table<typename decltype(op)::type>())
      EXPECT_EQ(tried.erase(row.name), 1U) << row.name;
  });
}

Plan accept(Any<ops::Sum> /*problem*/, const Device& /*device*/) { return Plan::accept(); }

constexpr Row<ops::Sum> new_rows[] = {{"kiln::cuda::sm120::sum", exactly<120>, accept, nullptr},
                                      {"kiln::cuda::new_sum", since<80>, accept, nullptr},
                                      {"kiln::cuda::sum", since<80>, accept, nullptr}};

TEST(Tables, ARowWithoutAKnownAnswerFailsTheSelfCheck) {
  SelfCheckReport report;
  DryTrials trials({90, 132}, report);
  check::known_answers<ops::Sum>(trials);
  trials.require_tried<ops::Sum>(new_rows);
  EXPECT_FALSE(report.passed());
  EXPECT_EQ(testing::PrintToString(report),
            "kiln::cuda::sum: passed\nkiln::cuda::new_sum: retired; it has no known answer\n");
}

TEST(Tables, ARowWithoutAKernelIdIsRetiredByItsName) {
  const Table<ops::Sum> rows = new_rows;
  const SumProblem<float, float> problem;
  EXPECT_EQ(rows.select(problem, {90, 132}).name(), "kiln::cuda::new_sum");
  const Retirement retired{"kiln::cuda::new_sum", nullptr};
  const auto chosen = rows.select(problem, {90, 132, 0, &retired});
  EXPECT_EQ(chosen.name(), "kiln::cuda::sum");
  EXPECT_EQ(chosen.reason, "kiln::cuda::new_sum is retired: it failed the self-check");
}

// The variable is read once, so each case has a process of its own.
class RetireByEnvironment : public testing::Test {
 protected:
  template <class Print>
  static void expect_with(const char* names, const Print& print, const char* pattern) {
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    const auto child = [&] {
      setenv("KILN_RETIRE", names, 1);
      print(std::cerr);
      std::_Exit(0);
    };
    EXPECT_EXIT(child(), testing::ExitedWithCode(0), pattern) << names;
  }
};

TEST_F(RetireByEnvironment, TakesARowsNameOrThatOfOneOfItsTilings) {
  const auto print = [](std::ostream& out) {
    const Choice gemm = select_gemm({64, 64, 64, 2, {128, 1, 0}, {128, 1, 0}}, h100);
    out << gemm.kernel << " for " << gemm.reason << "; " << select_sum(1000, h100).kernel << ';';
  };
  const char* const retired =
      "sm80::gemm.* for kiln::cuda::sm90::gemm is retired: KILN_RETIRE names it; kiln::cuda::sum;";
  expect_with("kiln::cuda::sm90::gemm", print, retired);
  expect_with(" kiln::cuda::sum_rows, kiln::cuda::sm90::gemm_64x32_short,\n", print, retired);
  expect_with("", print, "sm90::gemm.* for ; kiln::cuda::sum;");
}

TEST_F(RetireByEnvironment, TheSelfCheckLaunchesNoneOfThem) {
  const auto print = [](std::ostream& out) {
    SelfCheckReport report;
    DryTrials trials(b200, report);
    check::known_answers<ops::Scan>(trials);
    out << report;
  };
  expect_with("kiln::cuda::scan", print, "kiln::cuda::scan: retired; KILN_RETIRE names it");
}

TEST_F(RetireByEnvironment, TheSelfCheckRefusesAMisspeltName) {
  const auto print = [](std::ostream& out) {
    SelfCheckReport report;
    out << self_check(nullptr, report).message;
  };
  expect_with("kiln::cuda::sum,sm100::gemm", print,
              "has \"sm100::gemm\", which is no kernel's name");
}

}  // namespace
}  // namespace kiln::cuda
