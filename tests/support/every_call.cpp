#include "support/every_call.hpp"

namespace kiln::support {
namespace {

class SampleCalls {
 public:
  explicit SampleCalls(const Target& target) : target_(target) {}

  std::vector<SampleCall> all() {
    for (const Index n : {100, 300000}) add_vectors(n);
    add_gemm<half, float>(40, 64);
    add_gemm<half, float>(3, 9001);
    add_gemm<double, double>(20, 30);
    add_gemm<half, half>(70, 4096);
    add_batched_gemm(30, 7);
    add_batched_gemm(3, 40);
    add_rows_and_segments();
    add_gemv();
    for (const Index tokens : {3, 20}) add_nvfp4_gemm(tokens);
    add_quantize();
    add_update();
    for (const Index n : {7, 70, 150}) add_cholesky(20, n, Layout::right);
    add_cholesky(2, 150, Layout::left);
    add_cholesky(1, 530, Layout::right);
    for (const Index n : {7, 70, 150}) add_family(n, n);
    add_family(400, 1);
    add_family(9, 5000);
    add_mixed();
    for (const Index n : {7, target_.capability() > 0 ? 300 : 40}) add_complex(n);
    return std::move(calls_);
  }

 private:
  // An array that the next calls fill with `value(seed, index)`, and report.
  template <class T, int Rank, class Value>
  Strided<T, Rank> array(const std::array<Index, Rank>& extents, const Value& value,
                         Layout layout = Layout::right) {
    const Array<T, Rank> held(target_, extents, layout);
    fills_.emplace_back([=](int seed) {
      std::vector<T> values(held.size());
      for (Index at = 0; at < held.size(); ++at) values[at] = from_double<T>(value(seed, at));
      held.set(values);
    });
    result_ = [held] { return held.values(); };
    return *held;
  }

  static double small(int seed, Index at) {
    return static_cast<double>(random_bits(seed, at) % 8) / 8;
  }
  static double bytes(int seed, Index at) {
    return static_cast<double>(random_bits(seed, at) % 256);
  }
  static auto constant(double value) {
    return [value](int /*seed*/, Index /*at*/) { return value; };
  }

  // Its result is the array that was made last.
  void add(const std::string& name, const AnyProblem& problem) {
    const auto fill = [fills = std::exchange(fills_, {})](int seed) {
      for (const auto& each : fills) each(seed);
    };
    if (target_.kernel(problem).name.empty()) return;
    calls_.push_back(
        {name, fill,
         [&target = target_, problem](Workspace* workspace) { target.run(problem, workspace); },
         result_, problem});
  }

  void add_vectors(Index n) {
    auto x = array<float, 1>({n}, small);
    add("sum", SumProblem<float, float>{x, array<float, 1>({1}, constant(0)).data});
    x = array<float, 1>({n}, small);
    add("scan", ScanProblem<float, float>{ScanKind::exclusive, x, x});
  }

  template <class In, class Out>
  void add_gemm(Index m, Index k) {
    const auto a = array<In, 2>({m, k}, small);
    add("gemm", GemmProblem<In, Out>{a, transposed(a), array<Out, 2>({m, m}, constant(0))});
  }

  void add_batched_gemm(Index batch, Index n) {
    const auto a = array<float, 3>({batch, n, n}, small);
    add("batched gemm",
        BatchedGemmProblem<float, float>{a, a, array<float, 3>({batch, n, n}, constant(0))});
  }

  void add_rows_and_segments() {
    constexpr Index n = 40000;
    auto x = array<float, 2>({2, n}, small);
    add("dot", DotProblem<float, float>{x, x, array<float, 1>({2}, constant(0))});
    x = array<float, 2>({2, n}, small);
    add("row scans", SegmentedScanProblem<float, float>{ScanKind::exclusive, x, x});
    x = array<float, 2>({1, n}, small);
    const auto offsets = array<int, 1>(
        {5}, [](int seed, Index at) { return static_cast<double>(at * at * at * 600 + seed); });
    add("segment sums",
        SegmentedSumProblem<float, float>{x, array<float, 1>({4}, constant(0)), offsets});
  }

  // The steps of the larger inverse need more and more scratch memory.
  void add_complex(Index n) {
    const auto numbers = [&](const auto& value) {
      return row_major(reinterpret_cast<c64*>(array<float, 3>({1, n, 2 * n}, value).data), 1, n, n);
    };
    const auto dominant = [n](int seed, Index at) {
      return at % (2 * n + 2) == 0 ? static_cast<double>(2 * n) : small(seed, at);
    };
    const auto info = array<int, 1>({1}, constant(-1));
    auto a = numbers(dominant);
    add("complex cholesky", CholeskyProblem<c64>{a, a, info});
    a = numbers(dominant);
    add("complex inverse", CholeskyInverseProblem<c64>{a, a});
    a = numbers(small);
    add("complex dot",
        DotProblem<c64, c64>{slice(a, 0), slice(a, 0), slice(slice(numbers(constant(0)), 0), 0)});
  }

  void add_gemv() {
    const auto a = array<std::uint8_t, 3>({1, 50, 128}, bytes);
    const auto scales = array<std::uint8_t, 3>({1, 50, 16}, constant(0x38));
    const auto x = array<half, 2>({1, 256}, small);
    add("gemv",
        WeightGemvProblem<half, float>{{a, scales, {}}, x, array<float, 2>({1, 50}, constant(0))});
  }

  void add_nvfp4_gemm(Index tokens) {
    const auto w = array<std::uint8_t, 3>({1, 50, 512}, bytes);
    const auto scales = array<std::uint8_t, 3>({1, 50, 64}, constant(0x38));
    const auto x = array<half, 2>({tokens, 1024}, small);
    add("NVFP4 gemm", Nvfp4GemmProblem<half, float>{
                          x, {w, scales, {}}, array<float, 2>({tokens, 50}, constant(0))});
  }

  void add_quantize() {
    auto x = array<half, 3>({1, 50, 256}, small);
    const auto scales = array<std::uint8_t, 3>({1, 50, 16}, constant(0));
    add("quantize",
        QuantizeProblem<half>{x, {array<std::uint8_t, 3>({1, 50, 128}, constant(0)), scales, {}}});
    x = array<half, 3>({1, 50, 256}, [](int seed, Index at) { return seed + small(seed, at); });
    add("global scale", GlobalScaleProblem<half>{x, array<float, 2>({1, 50}, constant(0))});
  }

  void add_cholesky(Index batch, Index n, Layout layout) {
    const auto dominant = [n](int seed, Index at) {
      return small(seed, at) + (at % n == at / n % n ? static_cast<double>(n) : 0);
    };
    const auto info = array<int, 1>({batch}, constant(0));
    const auto a = array<float, 3>({batch, n, n}, dominant, layout);
    add("cholesky", CholeskyProblem<float>{a, a, info});
    for (const Index columns : {1, 17}) {
      const auto l = array<float, 3>({batch, n, n}, dominant, layout);
      add("solve",
          CholeskySolveProblem<float>{l, array<float, 3>({batch, n, columns}, small, layout)});
    }
    const auto l = array<float, 3>({batch, n, n}, dominant, layout);
    add("logdet", CholeskyLogdetProblem<float>{l, array<float, 1>({batch}, constant(0))});
  }

  void add_family(Index n, Index columns) {
    const auto triangle = [&] {
      return array<float, 3>({1, n, n}, [n](int seed, Index at) {
        return at % (n + 1) == 0 ? 1 : small(seed, at) / static_cast<double>(n);
      });
    };
    auto a = triangle();
    add("trsm", TrsmProblem<float>{a, array<float, 3>({1, n, columns}, small)});
    a = triangle();
    add("trmm", TrmmProblem<float>{a, array<float, 3>({1, n, columns}, small)});
    a = array<float, 3>({1, n, columns}, small);
    add("syrk", SyrkProblem<float>{a, array<float, 3>({1, n, n}, constant(0))});
    if (columns != n) return;
    a = triangle();
    add("inverse", CholeskyInverseProblem<float>{a, a});
  }

  void add_update() {
    const auto left = array<double, 2>({300, 260}, small);
    add("update",
        UpdateProblem<double>{left, left, array<double, 2>({300, 300}, small), {0, 300}, {0, 300}});
  }

  void add_mixed() {
    const MixedOrders mixed = target_.mix({5, 140, 40});
    CholeskyProblem<double> p;
    p.info = array<int, 1>({3}, constant(0));
    p.shift = array<double, 1>({3}, [](int seed, Index at) { return at == seed ? 0.0 : 200.0; });
    p.a = p.l = array<double, 3>({1, 1, mixed.entries}, small);
    p.unshifted = Unshifted::skip;
    p.mixed = mixed;
    add("mixed cholesky", p);
    const auto l = array<double, 3>({1, 1, mixed.entries}, constant(2));
    add("mixed solve", CholeskySolveProblem<double>{l, array<double, 3>({1, mixed.rows, 1}, small),
                                                    Triangle::lower, mixed});
  }

  const Target& target_;
  std::vector<SampleCall> calls_;
  std::vector<std::function<void(int)>> fills_;
  std::function<std::vector<double>()> result_;
};

}  // namespace

std::vector<SampleCall> every_call(const Target& target) { return SampleCalls(target).all(); }

}  // namespace kiln::support
