#pragma once

// What the routines of LAPACK and ScaLAPACK share.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <kiln/base/scalar.hpp>
#include <kiln/detail/letters.hpp>
#include <string>

namespace kiln::lapack {

// LAPACKE's code for a failed allocation. LAPACK itself has none.
inline constexpr int work_memory_error = -1010;

template <class T>
inline constexpr char letter =
    "SDCZ"[(detail::is_complex<T> ? 2 : 0) + sizeof(detail::Real<T>) / 8];

inline bool is_triangle(const char* uplo) {
  return detail::starts_with(uplo, 'L') || detail::starts_with(uplo, 'U');
}

// A static object in each routine. With KILN_LAPACK_REPORT set, it counts the calls, and prints
// their number when the program ends.
class Routine {
 public:
  Routine(const char* prefix, char type, const char* stem) {
    std::snprintf(name_, sizeof(name_), "%s%c%s", prefix, type, stem);
  }
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  ~Routine() {
    if (counts_) std::fprintf(stderr, "kiln: %s served %ld calls\n", name_, calls_.load());
  }

  const char* name() const { return name_; }

  // Sets `info` to what `body()` returns. An exception has no other way out than a message.
  template <class Body>
  void serve(int* info, const Body& body) noexcept {
    if (counts_) ++calls_;
    try {
      *info = body();
    } catch (const std::exception& fault) {
      std::fprintf(stderr, "kiln: %s failed: %s\n", name_, fault.what());
      *info = work_memory_error;
    }
  }

 private:
  char name_[8] = {};
  bool counts_ = std::getenv("KILN_LAPACK_REPORT") != nullptr;
  std::atomic<long> calls_{0};
};

}  // namespace kiln::lapack
