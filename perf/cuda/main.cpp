#include "cuda/machine.hpp"

int main(int argc, char** argv) {
  return kiln::perf::run_suite(
      argc, argv, [] { return kiln::perf::make_cuda_machine(kiln::support::make_cuda_target()); });
}
