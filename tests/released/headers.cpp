// Released headers other than cuda.hpp still give their names.

#include <gtest/gtest.h>

#include <kiln/base/cholesky_problems.hpp>
#include <kiln/base/update_problem.hpp>
#include <kiln/cuda/gemm.hpp>
#include <kiln/cuda/runtime.hpp>
#include <kiln/cuda/sum.hpp>

namespace released {
namespace {

TEST(Released, AnOperationsOwnHeaderHasItsSelector) {
  EXPECT_EQ(kiln::cuda::select_sum(10, kiln::cuda::Device{80, 108}).kernel, "kiln::cuda::sum");
}

}  // namespace
}  // namespace released
