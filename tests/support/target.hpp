#pragma once

// A way to run problems: the Kokkos interface on some path, or the Kokkos-free CUDA interface. Test
// cases and benchmarks are written once against this, and compile without Kokkos or CUDA.

#include <functional>
#include <kiln/base/self_check_report.hpp>
#include <kiln/dispatch/table.hpp>
#include <kiln/options.hpp>
#include <memory>
#include <optional>
#include <variant>

namespace kiln::support {

template <class In, class Out>
struct Types {
  using Input = In;
  using Output = Out;
};

template <class... Pairs>
struct TypeList {
  template <class Visit>
  static void for_each(const Visit& visit) {
    (visit(Pairs{}), ...);
  }
};

using SumTypes =
    TypeList<Types<float, float>, Types<float, double>, Types<double, double>, Types<half, half>,
             Types<half, float>, Types<half, double>, Types<bfloat16, bfloat16>,
             Types<bfloat16, float>, Types<bfloat16, double>, Types<std::int32_t, std::int32_t>,
             Types<std::int32_t, std::int64_t>, Types<std::uint32_t, std::uint64_t>,
             Types<std::int64_t, std::int64_t>>;
using NarrowSumTypes =
    TypeList<Types<std::uint8_t, std::int32_t>, Types<std::uint8_t, std::int64_t>,
             Types<std::int8_t, std::int32_t>, Types<std::int16_t, std::int64_t>,
             Types<std::uint16_t, std::uint32_t>>;
// One for each way through the kernels of rows and segments. The self-check has all the others.
using SegmentedTypes =
    TypeList<Types<float, float>, Types<double, double>, Types<float, double>, Types<half, half>,
             Types<bfloat16, float>, Types<std::int32_t, std::int64_t>,
             Types<std::uint8_t, std::int32_t>>;
using DotTypes = TypeList<Types<float, float>, Types<double, double>, Types<float, double>,
                          Types<half, half>, Types<bfloat16, float>>;
using GemmTypes = TypeList<Types<half, half>, Types<half, float>, Types<bfloat16, bfloat16>,
                           Types<bfloat16, float>, Types<float, float>, Types<double, double>>;

template <class In, class Out>
using ScanInto = ScanProblem<In, Out>;

// The problems that an operation is tested on: those that it is built for, unless it is listed
// here.
template <class Op>
struct Tested : Op {};
template <template <class...> class Problem, class... S>
ops::List<Problem<typename S::Input, typename S::Output>...> problems_for(TypeList<S...>);
template <template <class...> class Problem, class... Lists>
using ProblemsFor = ops::Join<decltype(problems_for<Problem>(Lists{}))...>;

template <>
struct Tested<ops::Sum> {
  using Problems = ProblemsFor<SumProblem, SumTypes, NarrowSumTypes>;
};
template <>
struct Tested<ops::Scan> {
  using Problems = ops::Join<ProblemsFor<ScanProblem, SumTypes, NarrowSumTypes>,
                             ops::List<ScanProblem<half, half, float>>>;
};
template <>
struct Tested<ops::SegmentedSum> {
  using Problems = ProblemsFor<SegmentedSumProblem, SegmentedTypes>;
};
template <>
struct Tested<ops::SegmentedScan> {
  using Problems = ProblemsFor<SegmentedScanProblem, SegmentedTypes>;
};
template <>
struct Tested<ops::Dot> {
  using Problems = ProblemsFor<DotProblem, DotTypes>;
};

template <>
struct Tested<ops::Logdet> {
  using Problems = ops::Each<CholeskyLogdetProblem, ops::Join<ops::Reals, ops::Complexes>>;
};
template <>
struct Tested<ops::Complex<ops::Scan>> {
  using Problems = ops::ComplexSumsOf<ScanInto>;
};

template <class... Problems>
std::variant<Problems...> variant_of(ops::List<Problems...>);
template <class... Ops>
ops::Join<typename Tested<Ops>::Problems...> problems_of(ops::List<Ops...>);

using AnyProblem = decltype(variant_of(problems_of(ops::OnEveryTarget{})));

enum class Direction { upload, download, within };

class Target {
 public:
  virtual ~Target() = default;

  // The compute capability as in 90, or 0 off CUDA.
  virtual int capability() const = 0;
  virtual bool uses_handwritten_kernels() const = 0;
  virtual void* cuda_stream() const = 0;
  // The same path on an instance or stream of its own.
  virtual std::unique_ptr<Target> another() const = 0;

  virtual SelfCheckReport self_check() const = 0;

  // Has no name if the target cannot run the problem at all.
  virtual Kernel kernel(const AnyProblem& problem) const = 0;
  virtual std::size_t workspace_bytes(const AnyProblem& problem) const = 0;
  // Asynchronous. Throws std::invalid_argument for bad arguments.
  virtual void run(const AnyProblem& problem, Workspace* workspace) const = 0;

  virtual std::shared_ptr<void> allocate(std::size_t bytes) const = 0;
  // The tables of a mixed batch, which last as long as the target.
  virtual MixedOrders mix(const std::vector<int>& orders) const = 0;
  // Grows the workspace's scratch memory as a call would, and returns it.
  virtual void* reserve(Workspace& workspace, std::size_t bytes) const = 0;
  // Ordered with `run`. Waits unless it is `within`.
  virtual void copy(void* to, const void* from, std::size_t bytes, Direction direction) const = 0;
};

// What a target pretends of its device, and how it changes the chosen row's plan. Zero is the
// device's own value.
struct Pose {
  int capability = 0;
  int multiprocessors = 0;
  std::function<dispatch::Plan(const AnyProblem&, const dispatch::Plan&)> replan{};
  void* stream = nullptr;            // One to borrow, in place of a new one.
  std::optional<bool> is_checked{};  // Whether paired kernels serve.
};

// The Kokkos-free CUDA interface on a new stream, or nothing if there is no GPU. One that poses as
// 8.x runs code that is compiled for 8.0.
std::unique_ptr<Target> make_cuda_target(const std::optional<Pose>& pose = {});

// The default execution space. On CUDA it has a new stream, unless it is given one to borrow.
std::unique_ptr<Target> make_kokkos_target(Path path, int team_size = 0,
                                           void* cuda_stream = nullptr,
                                           Simd simd = Simd::automatic);

}  // namespace kiln::support
