// Float and double gemm.

#include <KokkosBlas3_gemm.hpp>
#include <climits>
#include <kiln/kokkos_kernels/backend.hpp>

namespace kiln::kokkos_kernels {
namespace {

using detail::blas_takes_instance;
using dispatch::Any;
using dispatch::Plan;

template <class Exec, class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutLeft, typename Exec::device_type,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// Asks the trait by which Kokkos Kernels itself chooses between a vendor's gemm and its own.
template <class Exec, template <class...> class Trait = KokkosBlas::Impl::gemm_tpl_spec_avail>
constexpr bool space_has_blas() {
  using In = Matrix<Exec, const double>;
  using Out = Matrix<Exec, double>;
  if constexpr (blas_takes_instance) {
    return Trait<Exec, In, In, Out>::value;
  } else {
    // Calls then ran on the default instance, the only one that a serial build has.
    return std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace> && Trait<In, In, Out>::value;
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

Plan plan(Any<ops::Gemm> problem, const Instance& /*instance*/) {
  return problem.visit([](const auto& p) {
    if (sizeof(*p.a.data) == 2) return Plan::accept().only_if(false);
    // Kokkos Kernels keeps these from the BLAS: it adds small outputs with atomics, so that their
    // bits vary, and it scales c on the default instance when k is 0.
    if (p.c.size() < 1600 || p.c.extent[0] == 1 || p.c.extent[1] == 1 || p.a.extent[1] == 0 ||
        detail::ieee::is_zero(p.alpha)) {
      return Plan::decline("the product is too small for the vendor BLAS");
    }
    if (!has_blas_layout(p.a) || !has_blas_layout(p.b) || !has_blas_layout(p.c)) {
      return Plan::decline("the vendor BLAS needs row- or column-major operands");
    }
    return Plan::accept();
  });
}

template <class Exec, class T>
void multiply([[maybe_unused]] const Exec& exec, GemmProblem<T, T> p) {
  if (!is_column_major(p.c)) p = detail::transposed_form(p);
  const auto gemm = [&](const auto&... instance) {
    KokkosBlas::gemm(instance..., is_column_major(p.a) ? "N" : "T",
                     is_column_major(p.b) ? "N" : "T", p.alpha, column_major_view<Exec>(p.a),
                     column_major_view<Exec>(p.b), p.beta, column_major_view<Exec>(p.c));
  };
  if constexpr (blas_takes_instance) {
    gemm(exec);
  } else {
    gemm();
  }
}

void launch(Any<ops::Gemm> problem, const Plan& /*plan*/, const Queue& queue) {
  problem.visit([&](const auto& p) {
    queue.device.visit([&]([[maybe_unused]] const auto& exec) {
      if constexpr (sizeof(*p.a.data) > 2 && space_has_blas<std::decay_t<decltype(exec)>>())
        multiply(exec, p);
    });
  });
}

constexpr dispatch::Row<ops::Gemm, Queue> rows[] = {
    {"kiln::kokkos_kernels::gemm", has_blas, plan, launch}};

}  // namespace

bool has_blas(const Instance& instance) {
  bool found = false;
  instance.visit([&](const auto& exec) { found = space_has_blas<std::decay_t<decltype(exec)>>(); });
  return found;
}

template <>
dispatch::Table<ops::Gemm, Queue> table<ops::Gemm>() {
  return rows;
}

}  // namespace kiln::kokkos_kernels
