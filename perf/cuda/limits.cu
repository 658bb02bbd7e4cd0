// Kernels that only move an operation's bytes, in whole 16-byte words.

#include "cuda/machine.hpp"

namespace kiln::perf {
namespace {

constexpr int threads = 256;
constexpr int loads = 4;
constexpr Index chunk = threads * loads;

struct Range {
  uint4* data = nullptr;
  Index words = 0;

  Range() = default;
  Range(const void* address, Index bytes)
      : data(static_cast<uint4*>(const_cast<void*>(address))), words(bytes / 16) {}
  template <class T, int Rank>
  Range(const Strided<T, Rank>& contiguous)
      : Range(contiguous.data, contiguous.size() * sizeof(T)) {}

  __host__ __device__ Index chunks() const { return detail::ceil_div(words, chunk); }
};

__device__ unsigned never_written;

// Each block reads a chunk of `first` or `second`, or writes one of `written`.
__global__ __launch_bounds__(threads) void touch_kernel(Range first, Range second, Range written) {
  Index block = blockIdx.x;
  if (block < written.chunks()) {
    for (Index i = block * chunk + threadIdx.x;
         i < detail::smaller(written.words, (block + 1) * chunk); i += threads) {
      written.data[i] = make_uint4(threadIdx.x, blockIdx.x, 1, 2);
    }
    return;
  }
  block -= written.chunks();
  const Range range = block < first.chunks() ? first : second;
  if (block >= first.chunks()) block -= first.chunks();
  unsigned mixed = 0;
#pragma unroll
  for (int load = 0; load < loads; ++load) {
    const Index i = block * chunk + load * threads + threadIdx.x;
    const uint4 word = i < range.words ? __ldg(range.data + i) : uint4{};
    mixed ^= word.x ^ word.y ^ word.z ^ word.w;
  }
  if (mixed == 0x9E3779B9) never_written = mixed;  // Keeps the loads.
}

__global__ __launch_bounds__(threads) void copy_kernel(Range from, Range to) {
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  if (i < from.words) to.data[i] = from.data[i];
}

__global__ void empty_kernel() {}

void touch(cudaStream_t stream, Range first, Range second = {}, Range written = {}) {
  touch_kernel<<<first.chunks() + second.chunks() + written.chunks(), threads, 0, stream>>>(
      first, second, written);
  check_cuda(cudaGetLastError());
}

void copy(cudaStream_t stream, Range from, Range to) {
  copy_kernel<<<std::max<Index>(1, detail::ceil_div(from.words, threads)), threads, 0, stream>>>(
      from, to);
  check_cuda(cudaGetLastError());
}

}  // namespace

void read_only(const void* data, Index bytes, cudaStream_t stream) { touch(stream, {data, bytes}); }

void add_limits(Machine& machine) {
  const cudaStream_t stream = stream_of(machine);
  const auto add = [&](const char* operation, const Call& call) {
    machine.contenders.push_back(
        {operation, "limit", Role::limit, [call](const Workload&) { return call; }, false});
  };
  add("sum", [=](const AnyProblem& any) { touch(stream, std::get<Sum>(any).x); });
  add("scan",
      [=](const AnyProblem& any) { copy(stream, std::get<Scan>(any).x, std::get<Scan>(any).y); });
  add(row_sum_peers, [=](const AnyProblem& any) {
    touch(stream, std::get<RowSums>(any).x, {}, std::get<RowSums>(any).results);
  });
  add(row_scan_peers, [=](const AnyProblem& any) {
    copy(stream, std::get<RowScans>(any).x, std::get<RowScans>(any).y);
  });
  add("dot",
      [=](const AnyProblem& any) { touch(stream, std::get<Dot>(any).x, std::get<Dot>(any).y); });
  add(real_gemm_peers, [=](const AnyProblem& any) {
    visit_real_gemm(any, [=](const auto& p) { touch(stream, p.a, p.b, p.c); });
  });
  add("gemv", [=](const AnyProblem& any) {
    touch(stream, gemv_matrix(any).values, gemv_matrix(any).scales);
  });
  add(nvfp4_gemm_peers, [=](const AnyProblem& any) {
    touch(stream, std::get<Nvfp4Gemm>(any).w.values, std::get<Nvfp4Gemm>(any).w.scales);
  });
  add("quantize", [=](const AnyProblem& any) {
    visit_quantized_bytes(any, [=](const auto& x, const auto& q) { touch(stream, x, {}, q); });
  });
  add("gemm", [=](const AnyProblem& any) {
    visit_gemm(any, [=](const auto& p) { touch(stream, p.a, p.b, p.c); });
  });
  add("cholesky", [=](const AnyProblem& any) {
    visit_real_or_complex<CholeskyProblem>(any, [=](const auto& p) { copy(stream, p.a, p.l); });
  });
  const Call bare = [=](const AnyProblem&) { empty_kernel<<<1, 32, 0, stream>>>(); };
  machine.contenders.push_back(
      {"launch", "bare", Role::vendor, [bare](const Workload&) { return bare; }, false});
}

}  // namespace kiln::perf
