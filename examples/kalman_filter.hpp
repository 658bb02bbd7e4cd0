#pragma once

// Many Kalman filters that share a model. Each tracks a body's position, velocity, acceleration and
// jerk in three dimensions, from noisy readings of the first two. perf/kokkos/kalman.cpp times it.

#include <array>
#include <cmath>
#include <kiln/kiln.hpp>

namespace kalman {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = Kokkos::View<double**>;
using Batch = Kokkos::View<double***>;

constexpr int states = 12;
constexpr int observations = 6;

// The model: x ← F·x + G·w and z = H·x + C·v, for white noises w and v.
KOKKOS_INLINE_FUNCTION double transition(int i, int j) {
  double term = j >= i && (j - i) % 3 == 0 ? 1 : 0;
  for (int order = 1; order <= (j - i) / 3; ++order) term *= 0.1 / order;
  return term;
}
KOKKOS_INLINE_FUNCTION double process_noise(int i, int j) {
  return i % 3 == j ? 0.01 * (1 + i) : 0;
}
KOKKOS_INLINE_FUNCTION double observation(int i, int j) { return i == j ? 1 : j < 6 ? 0.05 : 0; }
KOKKOS_INLINE_FUNCTION double sensor_noise(int i, int j) { return i == j ? 0.5 : j < i ? 0.1 : 0; }

// Each filter has a first covariance and readings of its own.
KOKKOS_INLINE_FUNCTION double first_covariance(int filter, int i, int j) {
  return i == j ? 1 + (filter + i) % 7 : 0.01 * (filter % 5);
}
KOKKOS_INLINE_FUNCTION double reading(int filter, int time, int i) {
  return 0.1 * time * (i + 1) + 0.01 * ((filter * 31 + time * 17 + i * 7) % 101);
}

struct Filters {
  explicit Filters(std::size_t its_count) : count(its_count) {}

  std::size_t count;
  Matrix f{"F", states, states}, g{"G", states, 3};
  Matrix h{"H", observations, states}, c{"C", observations, observations};
  Batch x{"x", count, states, 1}, p{"P", count, states, states};
  Batch z{"z", count, observations, 1};          // The readings, which a step overwrites.
  Kokkos::View<double*> surprise{"NIS", count};  // The normalised innovation squared.
  Kokkos::View<int*> info{"info", count};
  Batch next{"next x", count, states, 1}, fp{"F P", count, states, states};
  Batch w{"W", count, observations, states}, s{"S", count, observations, observations};
};

// With S = H·P·Hᵀ + C·Cᵀ = L·Lᵀ and W = L⁻¹·H·P, the gain is Wᵀ·L⁻¹. So no inverse is formed.
inline void step(const Exec& exec, Filters& k, const kiln::Options& options = {}) {
  // x ← F·x and P ← F·P·Fᵀ + G·Gᵀ.
  kiln::gemm(exec, "N", "N", 1, k.f, k.x, 0, k.next, options);
  std::swap(k.x, k.next);
  kiln::gemm(exec, "N", "N", 1, k.f, k.p, 0, k.fp, options);
  kiln::gemm(exec, "N", "T", 1, k.g, k.g, 0, k.p, options);
  kiln::gemm(exec, "N", "T", 1, k.fp, k.f, 1, k.p, options);

  // L, W, and z ← L⁻¹·(z − H·x).
  kiln::gemm(exec, "N", "N", 1, k.h, k.p, 0, k.w, options);
  kiln::gemm(exec, "N", "T", 1, k.c, k.c, 0, k.s, options);
  kiln::gemm(exec, "N", "T", 1, k.w, k.h, 1, k.s, options);
  kiln::cholesky(exec, k.s, k.info, options);
  kiln::gemm(exec, "N", "N", -1, k.h, k.x, 1, k.z, options);
  kiln::trsm(exec, "L", "L", "N", "N", 1, k.s, k.z, options);
  kiln::trsm(exec, "L", "L", "N", "N", 1, k.s, k.w, options);

  // x ← x + Wᵀ·z and P ← P − Wᵀ·W.
  kiln::gemm(exec, "T", "N", 1, k.w, k.z, 1, k.x, options);
  kiln::gemm(exec, "T", "N", -1, k.w, k.w, 1, k.p, options);
  const auto z = Kokkos::subview(k.z, Kokkos::ALL, Kokkos::ALL, 0);
  kiln::dot(exec, z, z, k.surprise, options);
}

inline void start(const Exec& exec, const Filters& k) {
  Kokkos::parallel_for(
      "model", Kokkos::RangePolicy<>(exec, 0, states * states), KOKKOS_LAMBDA(int at) {
        const int i = at / states, j = at % states;
        k.f(i, j) = transition(i, j);
        if (j < 3) k.g(i, j) = process_noise(i, j);
        if (i < observations) k.h(i, j) = observation(i, j);
        if (i < observations && j < observations) k.c(i, j) = sensor_noise(i, j);
      });
  Kokkos::parallel_for(
      "start", Kokkos::RangePolicy<>(exec, 0, k.count), KOKKOS_LAMBDA(int filter) {
        for (int i = 0; i < states; ++i) {
          k.x(filter, i, 0) = 0;
          for (int j = 0; j < states; ++j) k.p(filter, i, j) = first_covariance(filter, i, j);
        }
      });
}

inline void take_readings(const Exec& exec, const Filters& k, int time) {
  Kokkos::parallel_for(
      "read", Kokkos::RangePolicy<>(exec, 0, k.count), KOKKOS_LAMBDA(int filter) {
        for (int i = 0; i < observations; ++i) k.z(filter, i, 0) = reading(filter, time, i);
      });
}

// One filter in plain loops, by another method: it whitens the readings and takes them one by one.
struct Reference {
  using Vector = std::array<double, states>;

  Vector x{};
  std::array<Vector, states> p{};
  double surprise = 0;

  Reference(int filter, int steps) {
    for (int at = 0; at < states * states; ++at)
      p[at / states][at % states] = first_covariance(filter, at / states, at % states);
    for (int time = 0; time < steps; ++time) {
      predict();
      surprise = 0;
      std::array<Vector, observations> h{};
      std::array<double, observations> z{};
      for (int i = 0; i < observations; ++i) {
        const auto whitened = [&](double value, const auto& earlier) {
          for (int k = 0; k < i; ++k) value -= sensor_noise(i, k) * earlier(k);
          return value / sensor_noise(i, i);
        };
        z[i] = whitened(reading(filter, time, i), [&](int k) { return z[k]; });
        for (int j = 0; j < states; ++j)
          h[i][j] = whitened(observation(i, j), [&](int k) { return h[k][j]; });
        update(h[i], z[i]);
      }
    }
  }

 private:
  void predict() {
    const Reference old = *this;
    x = {};
    p = {};
    for (int at = 0; at < states * states; ++at) {
      const int i = at / states, j = at % states;
      x[i] += transition(i, j) * old.x[j];
      for (int k = 0; k < 3; ++k) p[i][j] += process_noise(i, k) * process_noise(j, k);
      for (int k = 0; k < states * states; ++k)
        p[i][j] +=
            transition(i, k / states) * old.p[k / states][k % states] * transition(j, k % states);
    }
  }

  void update(const Vector& h, double z) {
    Vector ph{};
    double s = 1;
    for (int i = 0; i < states; ++i) {
      for (int j = 0; j < states; ++j) ph[i] += p[i][j] * h[j];
      s += h[i] * ph[i];
      z -= h[i] * x[i];
    }
    for (int i = 0; i < states; ++i) {
      x[i] += ph[i] * z / s;
      for (int j = 0; j < states; ++j) p[i][j] -= ph[i] * ph[j] / s;
    }
    surprise += z * z / s;
  }
};

// From the reference, after so many steps, among 50 filters that include the first and the last.
inline double largest_error(const Filters& k, int steps) {
  Kokkos::fence();
  const auto x = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, k.x);
  const auto p = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, k.p);
  const auto surprise = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, k.surprise);
  double largest = 0;
  const auto compare = [&](double found, double expected) {
    const double error = std::abs(found - expected);
    largest = std::isnan(error) ? HUGE_VAL : std::max(largest, error);
  };
  for (int sample = 0; sample < 50; ++sample) {
    const auto filter = static_cast<int>((k.count - 1) * sample / 49);
    const Reference reference(filter, steps);
    compare(surprise(filter), reference.surprise);
    for (int i = 0; i < states; ++i) {
      compare(x(filter, i, 0), reference.x[i]);
      for (int j = 0; j < states; ++j) compare(p(filter, i, j), reference.p[i][j]);
    }
  }
  return largest;
}

}  // namespace kalman
