#pragma once

// Operands as Kokkos Kernels hands them to a vendor's BLAS.

#include <climits>
#include <kiln/kokkos_kernels/backend.hpp>
#include <mutex>

namespace kiln::kokkos_kernels {

using detail::blas_takes_instance;
using dispatch::Any;
using dispatch::Plan;

template <class Exec, class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutLeft, typename Exec::device_type,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// Asks the trait by which Kokkos Kernels itself chooses between a vendor's routine and its own.
template <template <class...> class Trait, class Exec, class... Elements>
constexpr bool vendor_has() {
  if constexpr (blas_takes_instance) {
    return Trait<Exec, Matrix<Exec, Elements>...>::value;
  } else {
    // Calls then ran on the default instance, the only one that a serial build has.
    return std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace> &&
           Trait<Matrix<Exec, Elements>...>::value;
  }
}

// The same as a row's `needs`.
template <template <class...> class Trait, class... Elements>
bool vendor_serves(const Instance& instance) {
  bool found = false;
  instance.visit([&](const auto& exec) {
    found = vendor_has<Trait, std::decay_t<decltype(exec)>, Elements...>();
  });
  return found;
}

// Kokkos Kernels has one handle to a GPU's library, whose stream it sets for each call.
inline std::mutex vendor_handle;

// Calls `routine(exec)`, or `routine()` where Kokkos Kernels takes no instance.
template <class Exec, class Routine>
void on_instance([[maybe_unused]] const Exec& exec, const Routine& routine) {
  std::unique_lock lock(vendor_handle, std::defer_lock);
  if constexpr (!detail::is_host<Exec>) lock.lock();
  if constexpr (blas_takes_instance) {
    routine(exec);
  } else {
    routine();
  }
}

template <class T>
bool is_column_major(const Strided<T, 2>& m) {
  return m.stride[0] == 1 && m.stride[1] >= m.extent[0] &&
         std::max(m.stride[1], m.extent[1]) <= INT_MAX;
}

template <class T>
bool has_blas_layout(const Strided<T, 2>& m) {
  return is_column_major(m) || is_column_major(transposed(m));
}

// The column-major View of a matrix, or of its transpose if it is row-major.
template <class Exec, class T>
auto column_major_view(const Strided<T, 2>& matrix) {
  using View = Matrix<Exec, T>;
  const Strided<T, 2> m = is_column_major(matrix) ? matrix : transposed(matrix);
  const View padded(m.data, m.stride[1], m.extent[1]);
  return View(Kokkos::subview(padded, Kokkos::make_pair(Index{0}, m.extent[0]), Kokkos::ALL));
}

}  // namespace kiln::kokkos_kernels
