#include <kiln/cuda/cuda.hpp>

#include "support/cuda_check.hpp"
#include "support/target.hpp"

namespace kiln::support {
namespace {

class CudaTarget final : public Target {
 public:
  CudaTarget() { check_cuda(cuda::current_device(device_)); }

  int capability() const override { return device_.capability; }
  bool uses_handwritten_kernels() const override { return true; }
  void* cuda_stream() const override { return stream_.get(); }
  std::unique_ptr<Target> another() const override { return std::make_unique<CudaTarget>(); }

  Kernel kernel(const AnyProblem& problem) const override {
    const auto choice =
        std::visit([&](const auto& p) { return cuda::choose(p, device_); }, problem);
    return {choice.kernel, choice.reason};
  }

  void run(const AnyProblem& problem, Workspace* workspace) const override {
    const auto status = std::visit(
        [&](const auto& p) { return cuda::launch(p, stream_.get(), workspace); }, problem);
    if (status.error == cudaErrorInvalidValue) throw std::invalid_argument(status.message);
    if (status.code != cuda::Status::launched) throw std::runtime_error(status.message);
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const override {
    return allocate_on_gpu(bytes);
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
  std::shared_ptr<CUstream_st> stream_ = make_stream();
  cuda::Device device_;
};

}  // namespace

std::unique_ptr<Target> make_cuda_target() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return nullptr;
  return std::make_unique<CudaTarget>();
}

}  // namespace kiln::support
