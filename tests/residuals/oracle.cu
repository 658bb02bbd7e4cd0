#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>

#include "residuals/oracle.hpp"
#include "support/cuda_check.hpp"
#include "support/family_recipe.hpp"

namespace kiln::support::oracle {
namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error("cuBLAS or cuSOLVER failed: " + std::to_string(status));
}

template <class Handle, class Status>
Handle created(Status (*create)(Handle*)) {
  Handle handle = nullptr;
  check(create(&handle));
  return handle;
}

cublasHandle_t blas() {
  static const cublasHandle_t handle = created(cublasCreate);
  return handle;
}

cusolverDnHandle_t solver() {
  static const cusolverDnHandle_t handle = created(cusolverDnCreate);
  return handle;
}

template <class T = double>
std::shared_ptr<T> allocate(Index count) {
  return std::static_pointer_cast<T>(allocate_on_gpu(count * sizeof(T)));
}

template <class T>
std::vector<T> download(const T* values, Index count) {
  std::vector<T> host(count);
  check_cuda(cudaMemcpy(host.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost));
  return host;
}

template <class Visit>
__global__ void for_each_kernel(Index columns, Visit visit) {
  for (Index j = threadIdx.x; j < columns; j += blockDim.x) visit(Index{blockIdx.x}, j);
}

template <class Visit>
void for_each(Index rows, Index columns, const Visit& visit) {
  for_each_kernel<<<rows, 256>>>(columns, visit);
  check_cuda(cudaGetLastError());
  check_cuda(cudaDeviceSynchronize());
}

// The lower triangle of c ← x·xᵀ + beta·c. cuBLAS sees every matrix transposed.
void add_gram(double* c, const double* x, int n, int columns, double beta) {
  const double one = 1;
  check(cublasDsyrk(blas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, n, columns, &one, x,
                    std::max(1, columns), &beta, c, n));
}

void orthogonalise(double* g, int n) {
  const auto tau = allocate(n);
  const auto info = allocate<int>(1);
  int sizes[2] = {};
  check(cusolverDnDgeqrf_bufferSize(solver(), n, n, g, n, &sizes[0]));
  check(cusolverDnDorgqr_bufferSize(solver(), n, n, n, g, n, tau.get(), &sizes[1]));
  const int size = std::max(sizes[0], sizes[1]);
  const auto work = allocate(size);
  check(cusolverDnDgeqrf(solver(), n, n, g, n, tau.get(), work.get(), size, info.get()));
  check(cusolverDnDorgqr(solver(), n, n, n, g, n, tau.get(), work.get(), size, info.get()));
}

// Of the symmetric matrix whose lower triangle is factor²·a.
template <class T>
double one_norm(const T* a, Index n, double factor) {
  const auto sums = allocate(n);
  check_cuda(cudaMemset(sums.get(), 0, n * sizeof(double)));
  for_each(n, 256, [=, sum = sums.get()] __device__(Index i, Index first) {
    double part = 0;
    for (Index j = first; j < n; j += 256)
      part += fabs(a[max(i, j) * n + min(i, j)] * factor * factor);
    atomicAdd(sum + i, part);
  });
  double norm = 0;
  for (const double sum : download(sums.get(), n)) norm = sum > norm || sum != sum ? sum : norm;
  return norm;
}

}  // namespace

template <class T>
void make_matrix(T* a, Family family, Index n, std::uint64_t seed) {
  const Index columns = gram_columns(family, n);
  const auto memory = allocate(n * (n + columns));
  double* const gram = memory.get();
  double* const g = gram + n * n;
  for_each(n, columns, [=] __device__(Index i, Index j) {
    g[i * columns + j] = random_normal(seed, i * columns + j);
  });
  if (family == Family::spectrum) {
    orthogonalise(g, n);
    for_each(n, n, [=] __device__(Index i, Index j) { g[i * n + j] *= spectrum_root(j, n); });
  }
  add_gram(gram, g, n, columns, 0);
  for_each(n, n, [=] __device__(Index i, Index j) {
    const Index row = max(i, j);
    const Index column = min(i, j);
    a[i * n + j] = family_entry<T>(family, n, gram[row * n + column], row, column, seed);
  });
}

// The host's method: L = H + R, where H·Hᵀ is exact in double. Then L·Lᵀ − H·Hᵀ = R·Mᵀ + M·Rᵀ with
// M = H + R/2. Double is precise enough for a float factor as it is.
template <class T>
double residual(const T* a, const T* l, Index n) {
  constexpr bool splits = sizeof(T) == sizeof(double);
  const auto memory = allocate((splits ? 3 : 2) * n * n);
  double* const difference = memory.get();
  double* const high = difference + n * n;
  double* const rest = high + n * n;
  const double factor = std::ldexp(1.0, -std::ilogb(download(a, 1)[0]) / 2);
  for_each(n, n, [=] __device__(Index i, Index j) {
    const double value = j <= i ? l[i * n + j] * factor : 0;
    const double unit = ldexp(1.0, ilogb(sqrt(a[i * n + i] * factor * factor)) - 24);
    high[i * n + j] = splits ? rint(value / unit) * unit : value;
    if (splits) rest[i * n + j] = value - high[i * n + j];
  });
  add_gram(difference, high, n, n, 0);
  for_each(n, n, [=] __device__(Index i, Index j) {
    if (j <= i) difference[i * n + j] -= a[i * n + j] * factor * factor;
    if (splits) high[i * n + j] += rest[i * n + j] / 2;
  });
  if (splits) {
    const double one = 1;
    check(cublasDsyr2k(blas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, n, n, &one, rest, n, high, n,
                       &one, difference, n));
  }
  return one_norm(difference, n, 1) / one_norm(a, n, factor);
}

// Its lower, column-major form is the one that applications use, and the one that is timed.
template <class T>
double cusolver_residual(const T* a, T* spare, Index n) {
  constexpr cudaDataType type = sizeof(T) == sizeof(float) ? CUDA_R_32F : CUDA_R_64F;
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver(), nullptr, lower, n, type, spare, n, type,
                                    &device_bytes, &host_bytes));
  const auto work = allocate<char>(device_bytes);
  const auto info = allocate<int>(1);
  std::vector<char> host_work(host_bytes);
  check_cuda(cudaMemcpy(spare, a, n * n * sizeof(T), cudaMemcpyDeviceToDevice));
  check(cusolverDnXpotrf(solver(), nullptr, lower, n, type, spare, n, type, work.get(),
                         device_bytes, host_work.data(), host_bytes, info.get()));
  if (download(info.get(), 1)[0] != 0) return std::numeric_limits<double>::quiet_NaN();
  for_each(n, n, [=] __device__(Index i, Index j) {
    if (j < i) spare[i * n + j] = spare[j * n + i];
  });
  return residual(a, spare, n);
}

template void make_matrix(float*, Family, Index, std::uint64_t);
template void make_matrix(double*, Family, Index, std::uint64_t);
template double residual(const float*, const float*, Index);
template double residual(const double*, const double*, Index);
template double cusolver_residual(const float*, float*, Index);
template double cusolver_residual(const double*, double*, Index);

}  // namespace kiln::support::oracle
