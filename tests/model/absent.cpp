// The program with the planted faults has the library's own sum, scan and GEMV for Blackwell, which
// an H100 cannot start.

#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(PlantedAbsence, OnTarget);

TEST_P(PlantedAbsence, AKernelThatCannotStartIsRetired) {
  constexpr Index n = 5000;
  const Array<int, 1> x(target(), {n});
  const Array<int, 1> total(target(), {1});
  const SumProblem<int, int> problem{*x.fill(1), total.data()};
  EXPECT_THROW(run(problem), std::runtime_error);

  const std::string report = testing::PrintToString(target().self_check());
  EXPECT_NE(report.find("sm100::sum: retired; it does not start"), std::string::npos) << report;
  EXPECT_NE(report.find("sm100::gemm: passed"), std::string::npos) << report;
  run(problem);
  EXPECT_EQ(total.get()[0], n);
}

}  // namespace
}  // namespace kiln::support
