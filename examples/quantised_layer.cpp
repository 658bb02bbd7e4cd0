// A linear layer y = x·wᵀ, once with fp16 weights and once with the same weights in NVFP4.

#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>
#include <random>

template <class T>
using Rows = Kokkos::View<T**, Kokkos::LayoutRight>;

Rows<kiln::half> random_rows(int rows, int columns, unsigned seed) {
  Rows<kiln::half> values("random", rows, columns);
  const auto host = Kokkos::create_mirror_view(values);
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal;
  for (std::size_t i = 0; i < host.size(); ++i) host.data()[i] = kiln::half(normal(engine));
  Kokkos::deep_copy(values, host);
  return values;
}

// ‖a − b‖ / ‖b‖
double distance(const Rows<float>& a, const Rows<float>& b) {
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, a);
  const auto wanted = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, b);
  double difference = 0;
  double length = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    difference += std::pow(found.data()[i] - wanted.data()[i], 2);
    length += std::pow(wanted.data()[i], 2);
  }
  return std::sqrt(difference / length);
}

bool run(const Kokkos::DefaultExecutionSpace& exec) {
  constexpr int tokens = 4;
  constexpr int inputs = 1024;
  constexpr int outputs = 512;
  const auto w = random_rows(outputs, inputs, 1);
  const auto x = random_rows(tokens, inputs, 2);
  const Rows<float> exact("exact", tokens, outputs);
  kiln::gemm(exec, "N", "T", 1, x, w, 0, exact);

  const kiln::Nvfp4 q{Rows<std::uint8_t>("values", outputs, inputs / 2),
                      Rows<std::uint8_t>("scales", outputs, inputs / 16),
                      Kokkos::View<float>("global scale")};
  kiln::find_global_scale(exec, w, q.global_scale);
  kiln::quantize(exec, w, q);
  const Rows<float> quantised("quantised", tokens, outputs);
  kiln::gemv(exec, q, x, quantised);  // One matrix serves every token.

  // Nearly all the difference is in the weights: a GEMM with the rounded ones agrees closely.
  const Rows<float> rounded("rounded", tokens, outputs);
  kiln::dequantize(exec, q, w);
  kiln::gemm(exec, "N", "T", 1, x, w, 0, rounded);

  const double loss = distance(quantised, exact);
  const double rest = distance(quantised, rounded);
  std::printf("NVFP4 is %.3f from fp16, and %.1e from a GEMM of its own weights\n", loss, rest);
  return loss < 0.12 && rest < 1e-3;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Kokkos::DefaultExecutionSpace{}) ? 0 : 1;
}
