#include <kiln/cuda/cuda.hpp>

#include "support/cuda_check.hpp"
#include "support/target.hpp"

namespace kiln::support {
namespace {

// Later operations have none.
template <class Problem, class = void>
constexpr bool has_enqueue = false;
template <class Problem>
constexpr bool
    has_enqueue<Problem, std::void_t<decltype(cuda::enqueue(std::declval<Problem>(), {}, {}))>> =
        true;
static_assert(has_enqueue<GemmProblem<half, half>>);

class CudaTarget final : public Target {
 public:
  explicit CudaTarget(const std::optional<Pose>& pose)
      : pose_(pose), capability_(device().capability) {}

  int capability() const override { return capability_; }
  bool uses_handwritten_kernels() const override { return true; }
  void* cuda_stream() const override { return stream_.get(); }
  std::unique_ptr<Target> another() const override { return make_cuda_target(pose_); }

  SelfCheckReport self_check() const override {
    SelfCheckReport report;
    const cuda::Status status = cuda::self_check(stream_.get(), report);
    if (status.code == cuda::Status::failed) throw std::runtime_error(status.message);
    return report;
  }

  Kernel kernel(const AnyProblem& problem) const override {
    const auto choice =
        std::visit([&](const auto& p) { return cuda::choose(p, device()); }, problem);
    return {choice.kernel, choice.reason};
  }

  std::size_t workspace_bytes(const AnyProblem& problem) const override {
    return std::visit([&](const auto& p) { return cuda::workspace_bytes(p, device()); }, problem);
  }

  void run(const AnyProblem& problem, Workspace* workspace) const override {
    const auto status = std::visit([&](const auto& p) { return launch(p, workspace); }, problem);
    if (status.error == cudaErrorInvalidValue) throw std::invalid_argument(status.message);
    if (status.code != cuda::Status::launched) throw std::runtime_error(status.message);
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const override {
    return allocate_on_gpu(bytes);
  }

  MixedOrders mix(const std::vector<int>& orders) const override {
    const std::vector<MixedMember>& sorted =
        tables_.emplace_back(largest_first(mixed_members(orders)));
    const std::size_t bytes = sorted.size() * sizeof(MixedMember);
    void* const members = memory_.emplace_back(allocate(bytes)).get();
    copy(members, sorted.data(), bytes, Direction::upload);
    return MixedOrders::of(static_cast<MixedMember*>(members), sorted.data(),
                           static_cast<Index>(sorted.size()));
  }

  void* reserve(Workspace& workspace, std::size_t bytes) const override {
    std::shared_ptr<void> memory;
    check_cuda(cuda::borrow(stream_.get(), &workspace, Workspace::Part::scratch, bytes, memory));
    return memory.get();
  }

  void copy(void* to, const void* from, std::size_t bytes, Direction direction) const override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()));
    if (direction != Direction::within) check_cuda(cudaStreamSynchronize(stream_.get()));
  }

 private:
  cuda::Device device() const {
    cuda::Device facts;
    check_cuda(cuda::current_device(facts));
    if (pose_ && pose_->capability != 0) facts.capability = pose_->capability;
    if (pose_ && pose_->multiprocessors != 0) facts.multiprocessors = pose_->multiprocessors;
    if (pose_ && pose_->is_checked) facts.is_checked = *pose_->is_checked;
    return facts;
  }

  template <class Problem>
  cuda::Status launch(const Problem& problem, Workspace* workspace) const {
    if (!pose_) return cuda::launch(problem, stream_.get(), workspace);
    using Op = ops::OperationOf<Problem>;
    const auto canonical = detail::canonical(problem);
    Op::check(canonical);
    const cuda::Queue queue{stream_.get(), workspace, device()};
    const auto chosen = cuda::table<Op>().select(canonical, queue.device);
    if (!chosen) return {cuda::Status::unsupported, cudaSuccess, std::string(chosen.reason)};
    // The released `enqueue` gets its test from every case that poses.
    if constexpr (has_enqueue<Problem> && !ops::is_on_complex<Op>) {
      if (!pose_->replan) {
        check_cuda(cuda::enqueue(problem, cuda::choose(problem, queue.device), queue));
        return {};
      }
    }
    const dispatch::Plan plan = pose_->replan ? pose_->replan(problem, chosen.plan) : chosen.plan;
    check_cuda(chosen.row->launch(canonical, plan, queue));
    return {};
  }

  std::optional<Pose> pose_;
  std::shared_ptr<CUstream_st> stream_ =
      pose_ && pose_->stream != nullptr
          ? std::shared_ptr<CUstream_st>(static_cast<cudaStream_t>(pose_->stream),
                                         [](cudaStream_t) {})
          : make_stream();
  int capability_;
  mutable std::vector<std::vector<MixedMember>> tables_;
  mutable std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace

extern "C" Target* kiln_make_target_on_80(const Pose& pose);

#ifdef KILN_IS_ON_80
Target* kiln_make_target_on_80(const Pose& pose) { return new CudaTarget(pose); }
#endif

std::unique_ptr<Target> make_cuda_target(const std::optional<Pose>& pose) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return nullptr;
#ifdef KILN_HAS_BUILD_FOR_80
  if (pose && pose->capability / 10 == 8)
    return std::unique_ptr<Target>(kiln_make_target_on_80(*pose));
#endif
  return std::make_unique<CudaTarget>(pose);
}

}  // namespace kiln::support
