// The released selectors and launchers, on top of the tables.

#include <kiln/cuda/compatibility.hpp>

#include "cholesky/plan.hpp"
#include "cholesky/residues/scratch.hpp"
#include "gemm/plan.hpp"
#include "runtime/device.hpp"

namespace kiln::cuda {
namespace {

struct Released {
  std::string_view name;  // After "kiln::cuda::".
  int variant;
};

constexpr int blackwell_gemm = 1 << 30;

// In the order of KernelId.
constexpr Released released[kernel_count] = {{"sum", 0},
                                             {"scan", 0},
                                             {"gemv_8_byte", 1},
                                             {"gemv_16_byte", 2},
                                             {"cholesky_registers", 0},
                                             {"cholesky_one_tile", 1},
                                             {"sm80::cholesky_tiles", 2},
                                             {"sm90::cholesky_tiles", 3},
                                             {"sm90::cholesky_fast_tiles", 4},
                                             {"sm90::gemm", 0},
                                             {"sm100::sum", 1},
                                             {"sm100::scan", 1},
                                             {"sm100::gemv_8_byte", 9},
                                             {"sm100::gemv_16_byte", 10},
                                             {"sm100::gemv_32_byte", 12},
                                             {"sm100::cholesky_tiles", 3},
                                             {"sm100::cholesky_fast_tiles", 4},
                                             {"sm100::gemm", blackwell_gemm},
                                             {"solve_staged", 0},
                                             {"solve_tiles", 1},
                                             {"logdet", 0},
                                             {"sm90::update_tiles", 0},
                                             {"sm100::update_tiles", 0}};

const Released* find(std::string_view row) {
  row.remove_prefix(std::string_view("kiln::cuda::").size());
  for (const Released& kernel : released) {
    if (kernel.name == row) return &kernel;
  }
  return nullptr;
}

// A later kernel's variant is a hash of its name, clear of those above.
int row_variant(std::string_view row) {
  if (const Released* kernel = find(row)) return kernel->variant;
  return -1 - static_cast<int>(std::hash<std::string_view>{}(row) >> 1 & INT_MAX);
}

int tiling_variant(const Tiling& tiling) {
  return tiling.config | int{tiling.swapped} << 5 | tiling.shared << 6 | (tiling.splits - 1) << 8 |
         tiling.kind << 28;
}

// The row's plan, if it has this variant.
template <class Op>
Plan plan_variant(const Row<Op>& row, Any<Op> problem, int variant, const Device& device) {
  if (row_variant(row.name) != variant) return Plan::decline("another row has this variant");
  return row.plan(problem, device);
}

Plan plan_variant(const Row<ops::Gemm>& row, Any<ops::Gemm> problem, int variant,
                  const Device& device) {
  if (find(row.name) == nullptr) return plan_variant<ops::Gemm>(row, problem, variant, device);
  const Plan own = row.plan(problem, device);
  if (!own) return own.reason().empty() ? Plan::decline("the row takes other types") : own;
  if (variant_of(row.name, own) == variant) return own;
  const GemmKernel& kernel = *own.parameters<GemmLaunch>().kernel;
  for (Tiling tiling : kernel.unsplit_tilings(device)) {
    tiling.splits = (variant >> 8 & 0xFFFFF) + 1;
    if ((row_variant(row.name) | tiling_variant(tiling)) == variant)
      return plan_tiling(problem.visit([](const auto& p) { return gemm_shape(p); }), kernel,
                         tiling);
  }
  return Plan::decline("no tiling has this variant");
}

// Plans look at addresses, but never through them.
template <class T>
T* at(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
CholeskyProblem<T> problem_of(const CholeskyShape& shape) {
  CholeskyProblem<T> p;
  p.a = p.l = row_major(at<T>(0), shape.batch, shape.n, shape.n);
  if (shape.batch_fastest) std::swap(p.l.stride[0], p.l.stride[2]);
  p.accuracy = shape.accuracy;
  p.unshifted = shape.irregular ? Unshifted::skip : Unshifted::factor;
  return p;
}

template <class T>
CholeskySolveProblem<T> problem_of(const SolveShape& shape) {
  return {row_major(at<T>(0), shape.batch, shape.n, shape.n),
          row_major(at<T>(0), shape.batch, shape.n, shape.columns),
          Triangle::lower,
          {},
          shape.sweeps};
}

template <class T>
GemmProblem<T, T> problem_of(const GemmShape& shape) {
  const auto operand = [&](const GemmOperand& given, Index rows) {
    return Strided<const T, 2>{at<T>(given.address),
                               {rows, shape.k},
                               {given.row_bytes / Index{sizeof(T)}, given.k_stride}};
  };
  return {operand(shape.a, shape.m), transposed(operand(shape.b, shape.n)),
          row_major(at<T>(0), shape.m, shape.n)};
}

template <class In>
WeightGemvProblem<In, float> problem_of(const GemvShape& shape) {
  const auto rows = [&](int alignment, Index length) {
    return Strided<const std::uint8_t, 3>{at<std::uint8_t>(alignment),
                                          {shape.batch, shape.m, length},
                                          {0, 0, alignment == 0 ? 2 : 1}};
  };
  return {{rows(shape.value_alignment, shape.k / 2), rows(shape.scale_alignment, 2)}, {}, {}};
}

}  // namespace

std::uint64_t released_bit(std::string_view kernel) {
  const Released* const found = find(kernel);
  return found == nullptr ? 0 : bit_of(static_cast<KernelId>(found - released));
}

int variant_of(std::string_view row, const Plan& plan) {
  const bool has_tilings =
      (released_bit(row) & (bit_of(KernelId::sm90_gemm) | bit_of(KernelId::sm100_gemm))) != 0;
  return row_variant(row) |
         (has_tilings ? tiling_variant(plan.parameters<GemmLaunch>().tiling) : 0);
}

Choice select_cholesky(const CholeskyShape& shape, const Device& device) {
  return shape.element_bytes == sizeof(float) ? choose(problem_of<float>(shape), device)
                                              : choose(problem_of<double>(shape), device);
}

Choice select_solve(const SolveShape& shape, const Device& device) {
  return shape.element_bytes == sizeof(float) ? choose(problem_of<float>(shape), device)
                                              : choose(problem_of<double>(shape), device);
}

Choice select_logdet(Index batch, const Device& device) {
  return choose(CholeskyLogdetProblem<float>{row_major(at<float>(0), batch, 1, 1), {}}, device);
}

Choice select_update(const Device& device) { return choose(UpdateProblem<float>{}, device); }

Choice select_gemm(const GemmShape& shape, const Device& device) {
  return shape.input_bytes == sizeof(half) ? choose(problem_of<half>(shape), device)
                                           : choose(problem_of<float>(shape), device);
}

Choice select_gemv(const GemvShape& shape, const Device& device) {
  if (shape.float_vector) return choose(problem_of<float>(shape), device);
  return shape.bfloat16_vector ? choose(problem_of<bfloat16>(shape), device)
                               : choose(problem_of<half>(shape), device);
}

Choice select_scan(const ScanShape& shape, const Device& device) {
  const auto x = row_major(at<float>(0), shape.n);
  return shape.total_is_like_y
             ? choose(ScanProblem<float, float>{ScanKind::inclusive, x, x}, device)
             : choose(ScanProblem<float, float, double>{ScanKind::inclusive, x, x}, device);
}

Choice select_sum(Index n, const Device& device, bool packed) {
  return choose(SumProblem<float, float>{row_major(at<float>(packed ? 0 : sizeof(float)), n)},
                device);
}

CholeskyPlan plan_cholesky(const CholeskyShape& shape, const Choice& choice) {
  if (choice.kernel.find("cholesky_residues") != std::string_view::npos)
    return {1, residues::Scratch(shape.n).bytes()};
  if (choice.kernel.find("cholesky_fast_tiles") != std::string_view::npos)
    return plan_groups(shape, Scratch::fast_tiles);
  if (choice.kernel.find("cholesky_tiles") != std::string_view::npos)
    return plan_groups(shape, Scratch::tiles);
  switch (static_cast<CholeskyVariant>(choice.variant)) {
    case CholeskyVariant::registers:
      return plan_groups(shape, Scratch::none);
    case CholeskyVariant::blocked:
    case CholeskyVariant::tiles:
      return plan_groups(shape, Scratch::tiles);
    case CholeskyVariant::fast_tiles:
      return plan_groups(shape, Scratch::fast_tiles);
    default:
      return plan_groups(shape, Scratch::copies);
  }
}

Index mixed_scratch_bytes(const CholeskyShape& shape, const MixedOrders& mixed,
                          const Choice& /*choice*/, const Device& device) {
  const auto bytes = [&](auto p) {
    p.mixed = mixed;
    return static_cast<Index>(workspace_bytes(p, device));
  };
  return shape.element_bytes == sizeof(float) ? bytes(problem_of<float>(shape))
                                              : bytes(problem_of<double>(shape));
}

// A row that only leaves the problem to a better one can still run it.
template <class Op>
cudaError_t enqueue_variant(Any<Op> problem, int variant, const Queue& queue) {
  for (const Row<Op>& row : table<Op>()) {
    if (!row.needs(queue.device)) continue;
    const Plan plan = plan_variant(row, problem, variant, queue.device);
    if (plan.reason().empty()) return row.launch(problem, plan, queue);
  }
  return cudaErrorNotSupported;
}

template cudaError_t enqueue_variant(Any<ops::Cholesky>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Solve>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Logdet>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Update>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Gemm>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Gemv>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Sum>, int, const Queue&);
template cudaError_t enqueue_variant(Any<ops::Scan>, int, const Queue&);

}  // namespace kiln::cuda
