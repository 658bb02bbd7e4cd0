// kiln_lapack_bench [--quick] [LIBRARY]
//
// Times single calls of ?potrf_ in libkiln_lapack beside those of another LAPACK, which is OpenBLAS
// unless one is named, and prints a table.

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/random.hpp"

namespace {

using Potrf = void (*)(const char* uplo, const int* n, void* a, const int* lda, int* info);
using Clock = std::chrono::steady_clock;

// The libraries take turns, and each keeps its best round.
constexpr int rounds = 3;

Potrf routine_in(const std::string& library, const std::string& name) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const routine = handle == nullptr ? nullptr : dlsym(handle, name.c_str());
  if (routine == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Potrf>(routine);
}

// Real, symmetric and diagonally dominant.
template <class T>
std::vector<T> matrix_of(std::size_t n) {
  using Real = decltype(std::abs(T{}));
  std::vector<T> a(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      a[i * n + j] = a[j * n + i] = static_cast<Real>(kiln::support::random_uniform(1, i * n + j));
    a[i * n + i] = static_cast<Real>(n);
  }
  return a;
}

// Of one call, in µs. A sample factors fresh copies that fit in 256 KiB, or one.
template <class T>
double median_time(Potrf potrf, char uplo, int n, const std::vector<T>& a, std::vector<T>& factor) {
  // The other library's threads stop spinning meanwhile.
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  std::vector<std::vector<T>> copies(std::max<std::size_t>(1, (256 << 10) / sizeof(T) / a.size()));
  std::vector<double> samples;
  const auto end = Clock::now() + std::chrono::milliseconds(50);
  while (samples.size() < 5 || Clock::now() < end) {
    std::fill(copies.begin(), copies.end(), a);
    int info = 0;
    const auto start = Clock::now();
    for (std::vector<T>& copy : copies) potrf(&uplo, &n, copy.data(), &n, &info);
    const std::chrono::duration<double, std::micro> taken = Clock::now() - start;
    if (info != 0) throw std::runtime_error("info is " + std::to_string(info));
    samples.push_back(taken.count() / static_cast<double>(copies.size()));
  }
  factor = copies[0];
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

template <class T>
void compare(const std::string& name, const std::string& peer, const std::vector<int>& orders) {
  const Potrf own = routine_in(KILN_LAPACK_LIBRARY, name), theirs = routine_in(peer, name);
  for (const int n : orders) {
    const std::vector<T> a = matrix_of<T>(n);
    std::printf("| `%s` | %d |", name.c_str(), n);
    for (const char uplo : {'L', 'U'}) {
      std::vector<T> ours, reference;
      double kiln = HUGE_VAL, other = HUGE_VAL;
      for (int round = 0; round < rounds; ++round) {
        kiln = std::min(kiln, median_time(own, uplo, n, a, ours));
        other = std::min(other, median_time(theirs, uplo, n, a, reference));
      }
      const double allowed =
          64 * std::numeric_limits<decltype(std::abs(T{}))>::epsilon() * std::sqrt(n);
      const auto agree = [&](T x, T y) { return std::abs(x - y) <= allowed; };
      if (!std::equal(ours.begin(), ours.end(), reference.begin(), agree))
        throw std::runtime_error("the factors differ");
      std::printf(" %.2f | %.2f | %.2f |", kiln, other, other / kiln);
    }
    std::printf("\n");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool is_quick = !words.empty() && words[0] == "--quick";
  const std::string peer = words.size() > (is_quick ? 1 : 0) ? words.back() : "libopenblas.so.0";
  std::printf(
      "| Routine | n | Lower: Kiln, µs | Peer, µs | Speedup | Upper: Kiln, µs | Peer, µs | Speedup "
      "|\n");
  std::printf("|---|---|---|---|---|---|---|---|\n");
  if (is_quick) {
    compare<double>("dpotrf_", peer, {16, 600});
    return 0;
  }
  compare<double>(
      "dpotrf_", peer,
      {4, 8, 16, 24, 32, 48, 64, 100, 128, 200, 256, 384, 512, 700, 1024, 2048, 4096, 8192});
  compare<float>("spotrf_", peer, {16, 64, 256, 2048});
  compare<std::complex<double>>("zpotrf_", peer, {16, 64, 256, 2048});
} catch (const std::exception& fault) {
  std::fprintf(stderr, "kiln: %s\n", fault.what());
  return 1;
}
