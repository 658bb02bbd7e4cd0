// Steps 100,000 Kalman filters with Kiln's calls alone, and checks them against plain loops.

#include "kalman_filter.hpp"

#include <cstdio>

bool run(const kalman::Exec& exec) {
  constexpr int steps = 5;
  kalman::Filters filters(100000);
  kalman::start(exec, filters);
  for (int time = 0; time < steps; ++time) {
    kalman::take_readings(exec, filters, time);
    kalman::step(exec, filters);
    if (kiln::sum(exec, filters.info) != 0) return false;
    std::printf("step %d: the mean normalised innovation squared is %.4f\n", time,
                kiln::sum(exec, filters.surprise) / static_cast<double>(filters.count));
  }
  const double error = kalman::largest_error(filters, steps);
  std::printf("the filters are within %.1e of the reference\n", error);
  return error < 1e-11;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(kalman::Exec{}) ? 0 : 1;
}
