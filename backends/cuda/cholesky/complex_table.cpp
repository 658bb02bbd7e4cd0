#include "cholesky/groups.hpp"

namespace kiln::cuda {

namespace sm80 {
FactorComplex factor_complex_tiles;
}
namespace sm90 {
FactorComplex factor_complex_tiles;
}
namespace sm100 {
FactorComplex factor_complex_tiles;
}

namespace {

using Op = ops::Complex<ops::Cholesky>;
using cholesky::launch;

template <Scratch Memory>
Plan plan(Any<Op> problem, const Device& device) {
  const bool is_aligned = problem.visit([](const auto& p) {
    const auto address = [](const void* data) { return reinterpret_cast<std::uintptr_t>(data); };
    return (address(p.a.data) | address(p.l.data)) % sizeof(*p.l.data) == 0;
  });
  if (!is_aligned) return Plan::decline("the complex numbers are not aligned to their size");
  return cholesky::plan_for(problem, device, Memory, [](const CholeskyShape& shape) {
    return (shape.n <= largest_in_registers) == (Memory == Scratch::none);
  });
}

constexpr Row<Op> complex_rows[] = {
    {"kiln::cuda::complex_cholesky_registers", since<80>, plan<Scratch::none>,
     launch<factor_complex_in_registers>},
    {"kiln::cuda::sm90::complex_cholesky_tiles", exactly<90>, plan<Scratch::tiles>,
     launch<sm90::factor_complex_tiles>},
    {"kiln::cuda::sm100::complex_cholesky_tiles", in_family_100, plan<Scratch::tiles>,
     launch<sm100::factor_complex_tiles>},
    {"kiln::cuda::sm80::complex_cholesky_tiles", since<80>, plan<Scratch::tiles>,
     launch<sm80::factor_complex_tiles>},
};

}  // namespace

template <>
Table<Op> table() {
  return {complex_rows, too_old<Op>};
}

}  // namespace kiln::cuda
