#include <cublas_v2.h>

#include "cuda/family.hpp"

namespace kiln::perf {
namespace {

constexpr int threads = 256;
constexpr int blocks = 4096;

__global__ void fill_kernel(Fill kind, void* data, Index count, std::uint64_t seed) {
  for (Index i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
    fill_element(kind, data, i, seed);
}

template <class T>
__global__ void shift_kernel(T* a, Index batch, Index n) {
  for (Index i = blockIdx.x * threads + threadIdx.x; i < batch * n; i += blocks * threads)
    a[i * n + i % n] = detail::real_part(a[i * n + i % n]) + Real<T>(0.01);
}

template <class T>
__global__ void ones_kernel(T* a, Index batch, Index n) {
  for (Index i = blockIdx.x * threads + threadIdx.x; i < batch * n; i += blocks * threads)
    a[i * n + i % n] = 1;
}

class CudaMachine final : public Machine {
 public:
  explicit CudaMachine(std::unique_ptr<Target> on) : Machine(std::move(on)) {
    check_library(cublasSetStream(blas_.get(), stream_), "cuBLAS");
    check_cuda(cudaMemsetAsync(flush_.get(), 1, flush_bytes, stream_));
  }

  std::string description() const override {
    int device = 0;
    cudaDeviceProp properties{};
    check_cuda(cudaGetDevice(&device));
    check_cuda(cudaGetDeviceProperties(&properties, device));
    return std::string(properties.name) + ", CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
           std::to_string(CUDART_VERSION % 1000 / 10);
  }

  void fill(Fill kind, void* data, Index count, std::uint64_t seed) const override {
    fill_kernel<<<blocks, threads, 0, stream_>>>(kind, data, count, seed);
    check_cuda(cudaGetLastError());
  }

  void gram(const float* g, float* a, Index batch, Index n) const override {
    gram_with(cublasSgemmStridedBatched_64, g, a, batch, n);
  }
  void gram(const double* g, double* a, Index batch, Index n) const override {
    gram_with(cublasDgemmStridedBatched_64, g, a, batch, n);
  }
  void gram(const c64* g, c64* a, Index batch, Index n) const override {
    gram_with(taking_complex(cublasCgemmStridedBatched_64), g, a, batch, n);
  }
  void gram(const c128* g, c128* a, Index batch, Index n) const override {
    gram_with(taking_complex(cublasZgemmStridedBatched_64), g, a, batch, n);
  }

  void download_lines(void* to, const void* from, Index lines, Index bytes,
                      Index pitch) const override {
    check_cuda(
        cudaMemcpy2DAsync(to, bytes, from, pitch, bytes, lines, cudaMemcpyDeviceToHost, stream_));
    check_cuda(cudaStreamSynchronize(stream_));
  }

  // By reading: written lines would leave their write-back to the timed call.
  void flush_cache() const override { read_only(flush_.get(), flush_bytes, stream_); }

  Timer timer(const Work& work, bool as_graph) const override {
    return [this, timed = as_graph ? capture(work) : work] {
      check_cuda(cudaEventRecord(start_.get(), stream_));
      timed();
      check_cuda(cudaEventRecord(stop_.get(), stream_));
      check_cuda(cudaEventSynchronize(stop_.get()));
      float milliseconds = 0;
      check_cuda(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
      return 1e-3 * milliseconds;
    };
  }

 private:
  static constexpr Index flush_bytes = Index{256} << 20;

  template <class Gemm, class T>
  void gram_with(Gemm gemm, const T* g, T* a, Index batch, Index n) const {
    alignas(16) const T scale = 1 / static_cast<Real<T>>(n);
    alignas(16) const T zero = 0;
    check_library(gemm(blas_.get(), CUBLAS_OP_C, CUBLAS_OP_N, n, n, n, &scale, g, n, n * n, g, n,
                       n * n, &zero, a, n, n * n, batch),
                  "cuBLAS");
    shift_kernel<<<blocks, threads, 0, stream_>>>(a, batch, n);
    check_cuda(cudaGetLastError());
  }

  Work capture(const Work& work) const {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed));
    try {
      work();
    } catch (...) {
      cudaStreamEndCapture(stream_, &graph);
      throw;
    }
    check_cuda(cudaStreamEndCapture(stream_, &graph));
    const auto replay = own(cudaGraphInstantiateWithFlags, cudaGraphExecDestroy, graph, 0);
    check_cuda(cudaGraphDestroy(graph));
    check_cuda(cudaGraphUpload(replay.get(), stream_));
    return [this, replay] { check_cuda(cudaGraphLaunch(replay.get(), stream_)); };
  }

  cudaStream_t stream_ = stream_of(*this);
  std::shared_ptr<CUevent_st> start_ =
      own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault);
  std::shared_ptr<CUevent_st> stop_ =
      own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault);
  std::shared_ptr<cublasContext> blas_ = own(cublasCreate, cublasDestroy);
  std::shared_ptr<void> flush_ = support::allocate_on_gpu(flush_bytes);
};

}  // namespace

template <class T>
void write_identities(const Strided<T, 3>& matrices, cudaStream_t stream) {
  check_cuda(cudaMemsetAsync(matrices.data, 0, matrices.size() * sizeof(T), stream));
  ones_kernel<<<blocks, threads, 0, stream>>>(matrices.data, matrices.extent[0],
                                              matrices.extent[1]);
  check_cuda(cudaGetLastError());
}

template void write_identities(const Strided<float, 3>&, cudaStream_t);
template void write_identities(const Strided<double, 3>&, cudaStream_t);

std::unique_ptr<Machine> make_cuda_machine(std::unique_ptr<Target> target) {
  if (!target) throw std::runtime_error("there is no GPU");
  auto machine = std::make_unique<CudaMachine>(std::move(target));
  add_kiln(*machine, machine->target(), "kiln", Role::kiln);
  add_kiln(*machine, machine->target(), "kiln-fast", Role::fast);
  add_kiln(*machine, machine->target(), "kiln-batch-fastest", Role::batch_fastest);
  add_kiln(*machine, machine->target(), "kiln-padded", Role::padded);
  // The two sizes of shared memory. 8.6 is the first to have the smaller.
  for (const int capability : {80, 86}) {
    if (machine->target().capability() < 90) break;
    const auto& older = machine->other_targets.emplace_back(support::make_cuda_target(
        support::Pose{capability, 0, {}, machine->target().cuda_stream()}));
    add_kiln(*machine, *older, "kiln-sm" + std::to_string(capability), Role::older);
  }
  add_cusolver(*machine);
  add_cublas(*machine);
  add_cublas_family(*machine);
  add_cub(*machine);
  add_limits(*machine);
  return machine;
}

}  // namespace kiln::perf
