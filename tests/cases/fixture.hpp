#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>

#include "cases/array.hpp"
#include "support/random.hpp"

namespace kiln::support {

struct NamedTarget {
  std::string name;
  std::function<std::unique_ptr<Target>()> make;
  bool repeats_another = false;  // It differs from another target only in one thread's arithmetic.

  friend std::ostream& operator<<(std::ostream& out, const NamedTarget& self) {
    return out << self.name;
  }
};

// Each test program defines this.
std::vector<NamedTarget> targets();

inline std::vector<NamedTarget> distinct_targets() {
  std::vector<NamedTarget> distinct;
  for (const NamedTarget& target : targets()) {
    if (!target.repeats_another) distinct.push_back(target);
  }
  return distinct;
}

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

class OnTarget : public testing::TestWithParam<NamedTarget> {
 protected:
  void SetUp() override {
    target_ = GetParam().make();
    if (!target_) GTEST_SKIP() << "there is no GPU for this target";
  }

  // The Kokkos-free CUDA interface has no portable path, so a case may have had no number to check.
  void TearDown() override {
    if (declined_ && !ran_ && !HasFailure())
      GTEST_SKIP() << "this target has no kernel for the case";
  }

  const Target& target() const { return *target_; }
  const Kernel& last_kernel() const { return last_kernel_; }
  bool has_cuda_kernels() const { return target_->capability() >= 80; }
  // Those on wgmma or tcgen05.
  bool has_own_tiles() const { return target_->capability() == 90 || is_blackwell(); }
  bool has_fast_fp64() const {
    const int capability = target_->capability();
    return capability == 80 || capability == 90 || capability == 100;
  }
  bool is_blackwell() const { return target_->capability() == 100 || target_->capability() == 103; }
  // Whether a hand-written kernel multiplies floats, if the least of the three extents is this.
  bool multiplies_floats(Index least) const {
    return has_fast_fp64() || (is_blackwell() && least >= 64);
  }
  void switch_to(std::unique_ptr<Target> target) { target_ = std::move(target); }

  // Runs the problem, asserting which path takes it, so that a silent fallback cannot pass.
  // `covered` says whether a hand-written kernel should, unless it yields to a vendor's gemm. False
  // if the target has no way to run it.
  bool run_if(bool covered, const AnyProblem& problem, Workspace* workspace = nullptr) const {
    const Kernel& kernel = last_kernel_ = target_->kernel(problem);
    const bool by_vendor = kernel.name == "kiln::kokkos_kernels::gemm";
    EXPECT_EQ(is_handwritten(kernel), covered && !by_vendor && target_->uses_handwritten_kernels())
        << "kernel: " << kernel.name << "; reason: " << kernel.reason;
    if (kernel.name.empty()) {
      EXPECT_THROW(target_->run(problem, workspace), std::runtime_error);
      declined_ = true;
      return false;
    }
    target_->run(problem, workspace);
    ran_ = true;
    return true;
  }

  void run(const AnyProblem& problem, Workspace* workspace = nullptr) const {
    run_if(true, problem, workspace);
  }

  // For a call in T that, if complex, may have a real gemm among its steps. Without fast fp64, a
  // card declines some of those in floats.
  template <class T>
  bool run_with_products(const AnyProblem& problem) const {
    const bool is_certain = !std::is_same_v<T, complex<float>> || has_fast_fp64();
    return run_if(is_certain || is_handwritten(target_->kernel(problem)), problem);
  }

 private:
  static bool is_handwritten(const Kernel& kernel) {
    return kernel.name.rfind("kiln::cuda::", 0) == 0;
  }

  std::unique_ptr<Target> target_;
  mutable Kernel last_kernel_;
  mutable bool ran_ = false, declined_ = false;
};

// For cases that need gigabytes or n > 2048.
template <class Fixture>
class WhenAsked : public Fixture {
 protected:
  void SetUp() override {
    if (std::getenv("KILN_LARGE_TESTS") == nullptr)
      GTEST_SKIP() << "run these with tests/run -L large";
    Fixture::SetUp();
    if (!this->IsSkipped() && this->target().capability() == 0) GTEST_SKIP() << "these need a GPU";
  }
};

template <class Fixture>
class OnHopperOrB200 : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (!this->IsSkipped() && !(this->has_own_tiles() && this->has_fast_fp64()))
      GTEST_SKIP() << "these need compute capability 9.0 or 10.0";
  }
};

inline void expect_right(const Verdict& verdict) {
  EXPECT_EQ(verdict.wrong, 0) << "first at " << verdict.first_wrong << "; error " << verdict.error;
}

// Standard normal. Integers span as much of T as leaves room to add a million of them in Out.
template <class T, class Out = T>
std::vector<T> random_values(Index count, std::uint64_t seed) {
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i) {
    if constexpr (std::is_integral_v<T>) {
      constexpr int bits = std::min(8 * sizeof(T), 8 * sizeof(Out) - 22);
      values[i] = static_cast<T>(static_cast<std::int64_t>(random_bits(seed, i)) >> (64 - bits));
    } else {
      values[i] = from_double<T>(random_normal(seed, i) * random_phase<T>(seed, i));
    }
  }
  return values;
}

}  // namespace kiln::support

#define KILN_SUITE_ON(Suite, Fixture, list) \
  typedef Fixture Suite;                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(list), testing::PrintToStringParamName())

// Declares a suite that runs on every target.
#define KILN_SUITE(Suite, Fixture) KILN_SUITE_ON(Suite, Fixture, targets())
// For long cases about threads and memory.
#define KILN_CONCURRENCY_SUITE(Suite, Fixture) KILN_SUITE_ON(Suite, Fixture, distinct_targets())
