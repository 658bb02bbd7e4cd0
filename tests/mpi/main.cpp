// kiln_mpi_tests ROWSxCOLUMNS [GoogleTest flags], under mpiexec.

#include <iostream>

#include "mpi/world.hpp"

namespace kiln::support {
namespace {

// Ranks after the first print only their failures.
class Failures : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cout << "On rank " << world_rank() << ": " << result << std::flush;
  }
};

}  // namespace
}  // namespace kiln::support

int main(int argc, char** argv) {
  namespace support = kiln::support;
  int provided = 0;  // Kokkos has threads, but only this one calls MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  testing::InitGoogleTest(&argc, argv);
  if (support::world_rank() != 0) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new support::Failures);
  }
  int status = 0;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    support::grid_rows = argc > 1 ? std::stoi(argv[1]) : 1;
    status = RUN_ALL_TESTS();
  }
  MPI_Finalize();
  return status;
}
