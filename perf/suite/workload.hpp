#pragma once

// The data of one shape, and how to judge a result.

#include <map>
#include <optional>

#include "suite/machine.hpp"
#include "support/matrix_market.hpp"
#include "support/reference.hpp"

namespace kiln::perf {

struct Outcome {
  double error = 0;
  bool meets_rule = true;
  std::optional<double> logdet{};
};

struct Workload {
  std::vector<AnyProblem> sets;         // Calls take these in turn, so that the cache is cold.
  std::map<Role, AnyProblem> variants;  // What a role runs in place of the sets.
  std::optional<AnyProblem> then;       // For work of two calls: the second.
  double amount = 0;                    // Of bytes or operations in one call.
  bool counts_bytes = true;
  Index input_bytes = 0;  // Of one call.
  Work reset;             // Spoils the first set's output, or restores what a call overwrites.
  const void* pristine = nullptr;  // What it restores that from.
  bool one_by_one = false;  // Whether every timed call needs a reset and a flush of the cache.
  bool isolated = false;  // The same with no reset, and a vendor's library gets its default choice.
  bool times_host = false;  // Whether the time is that of queueing a call, not of running it.
  std::function<Outcome(Role)> judge;     // The first set's output.
  std::shared_ptr<Workload> unquantized;  // For NVFP4 weights: the same product in fp16.
  std::vector<std::shared_ptr<void>> memory;

  const AnyProblem& problem_for(Role role, const AnyProblem& set) const {
    const auto variant = variants.find(role);
    return variant == variants.end() ? set : variant->second;
  }

  // How many sets of inputs of this size outrun any cache.
  static Index sets_for(Index input_bytes) {
    return detail::ceil_div(Index{256} << 20, input_bytes);
  }

  // `count` aligned copies of `size` elements: copy i starts at `data + i * pitch`.
  template <class T>
  Strided<T, 2> allocate(const Machine& machine, Index count, Index size) {
    const Index pitch = detail::ceil_div(size, 256) * 256;
    memory.push_back(machine.target().allocate(count * pitch * sizeof(T)));
    return {static_cast<T*>(memory.back().get()), {count, size}, {pitch, 1}};
  }

  template <class T>
  Strided<T, 2> random(const Machine& machine, Fill kind, Index count, Index size) {
    const Strided<T, 2> copies = allocate<T>(machine, count, size);
    machine.fill(kind, copies.data, count * copies.stride[0] * detail::Scalar<T>::parts,
                 memory.size());
    return copies;
  }
};

inline Outcome outcome_of(const support::Verdict& verdict) {
  return {verdict.error, verdict.wrong == 0};
}

// Calls `visit` with the problem, of either type, that `any` holds.
template <class First, class Second, class Visit>
auto visit_either(const AnyProblem& any, const Visit& visit) {
  const auto* first = std::get_if<First>(&any);
  return first != nullptr ? visit(*first) : visit(std::get<Second>(any));
}

template <template <class> class Problem, class Visit>
auto visit_real(const AnyProblem& any, const Visit& visit) {
  return visit_either<Problem<float>, Problem<double>>(any, visit);
}

template <template <class> class Problem, class Visit>
auto visit_real_or_complex(const AnyProblem& any, const Visit& visit) {
  if (std::holds_alternative<Problem<c64>>(any) || std::holds_alternative<Problem<c128>>(any))
    return visit_either<Problem<c64>, Problem<c128>>(any, visit);
  return visit_real<Problem>(any, visit);
}

template <class Visit>
auto visit_gemm(const AnyProblem& any, const Visit& visit) {
  return visit_either<GemmProblem<half, half>, GemmProblem<bfloat16, bfloat16>>(any, visit);
}

// A single product is a batch of one.
template <class Visit>
auto visit_real_gemm(const AnyProblem& any, const Visit& visit) {
  if (const auto* p = std::get_if<GemmProblem<float, float>>(&any))
    return visit(detail::as_batch(*p));
  if (const auto* p = std::get_if<GemmProblem<double, double>>(&any))
    return visit(detail::as_batch(*p));
  return visit_either<BatchedGemmProblem<float, float>, BatchedGemmProblem<double, double>>(any,
                                                                                            visit);
}

inline Nvfp4Array<const std::uint8_t> gemv_matrix(const AnyProblem& any) {
  if (const auto* p = std::get_if<WeightGemvProblem<half, half>>(&any)) return p->a;
  if (const auto* p = std::get_if<WeightGemvProblem<bfloat16, bfloat16>>(&any)) return p->a;
  if (const auto* p = std::get_if<WeightGemvProblem<float, float>>(&any)) return p->a;
  return detail::matrix_of(std::get<GemvProblem<half>>(any));
}

// Calls `move(what is read, what is written)` with the bytes of a quantising or of its search.
template <class Move>
void visit_quantized_bytes(const AnyProblem& any, const Move& move) {
  const auto visit = [&](const auto& p) {
    move(p.x, row_major(p.q.values.data, p.q.values.size() + p.q.scales.size()));
  };
  if (const auto* p = std::get_if<GlobalScaleProblem<half>>(&any))
    return move(p->x, Strided<std::uint8_t, 1>{});
  if (const auto* p = std::get_if<QuantizeProblem<float>>(&any)) return visit(*p);
  visit_either<QuantizeProblem<half>, QuantizeProblem<bfloat16>>(any, visit);
}

// Makes a contender for fp16 GEMM a peer of NVFP4 weights.
Call on_unquantized(const Workload& workload, const std::function<Call(const Workload&)>& prepare);

using Sum = SumProblem<float, float>;
using Scan = ScanProblem<float, float>;
using Gemm = GemmProblem<half, half>;
using Nvfp4Gemm = Nvfp4GemmProblem<half, half>;
using RowSums = SegmentedSumProblem<float, float>;
using RowScans = SegmentedScanProblem<float, float>;
using Dot = DotProblem<float, float>;

// For `Shape::peers`.
inline constexpr const char* real_gemm_peers = "real gemm";
inline constexpr const char* nvfp4_gemm_peers = "nvfp4 gemm";
inline constexpr const char* row_sum_peers = "row sums";
inline constexpr const char* row_scan_peers = "row scans";

// Null for rows.
template <class Problem>
const int* offsets_of(const Problem& p) {
  return reinterpret_cast<const int*>(p.offsets.bytes().data);
}

template <class Problem>
Index vectors_in(const Problem& p) {
  return p.offsets ? p.offsets.segments() : p.x.extent[0];
}

}  // namespace kiln::perf
