// What a factorisation sends, holds and runs.

#include <set>

#include "mpi/world.hpp"
#include "support/mpi_traffic.hpp"

namespace kiln::support {
namespace {

class MpiManners : public World {
 protected:
  static constexpr Index n = 960;
  static constexpr int panel = 48;

  MpiManners() { options.panel = panel; }

  void factor() const {
    a.own.set(a.share.cut(matrix));
    EXPECT_EQ(mpi::cholesky(exec, grid, a.layout, a.local(), options), 0);
  }

  const std::vector<float> matrix = make_matrix<float>(Family::gaussian, n, 1);
  const Spread<float> a{target(), grid, {n, n, 4}, matrix};
  mpi::Options options;
};

TEST_F(MpiManners, RanksSendWhatTheFormulaSays) {
  traffic() = {};
  factor();
  Index bytes = traffic().bytes;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  const double expected = entries_sent(n, panel, grid.rows(), grid.columns()) * sizeof(float);
  EXPECT_NEAR(static_cast<double>(bytes) / world_size(), expected, 0.01 * expected);
}

TEST_F(MpiManners, DirectTransportGivesNoMatrixToANonblockingCollective) {
  for (const auto transport : {mpi::Transport::staged, mpi::Transport::direct}) {
    // On a GPU it would need a GPU-aware MPI.
    if (transport == mpi::Transport::direct && !detail::is_host<Exec>) break;
    options.transport = transport;
    traffic() = {};
    factor();
    EXPECT_EQ(traffic().longest_ibcast > 1,
              world_size() > 1 && transport == mpi::Transport::staged);
  }
}

TEST_F(MpiManners, UpdatesRunOnTheRightKernelWhileMessagesAreUnderway) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::set<std::string> kernels;
  static int overlapped = 0;
  const tools::EventSet before = tools::get_callbacks();
  tools::set_push_region_callback([](const char* label) {
    if (std::strstr(label, "update") == nullptr) return;
    kernels.insert(label);
    overlapped += traffic().underway ? 1 : 0;
  });
  factor();
  tools::set_callbacks(before);
  const std::string expected(target().kernel(UpdateProblem<float>{}).name);
  EXPECT_EQ(kernels, std::set{expected});
  EXPECT_EQ(expected == "kiln::cuda::sm90::update_tiles",
            target().uses_handwritten_kernels() && target().capability() == 90);
  // A GPU's updates are queued first, as the next case checks.
  EXPECT_EQ(overlapped >= n / panel / 2, world_size() > 1 && detail::is_host<Exec>) << overlapped;
}

TEST_F(MpiManners, AnUpdateIsQueuedBeforeMessagesAreStaged) {
  namespace tools = Kokkos::Tools::Experimental;
  static bool after_update = false;
  static int overlapped = 0;
  const tools::EventSet before = tools::get_callbacks();
  tools::set_push_region_callback([](const char* label) {
    const bool leaves = std::strstr(label, "staging") != nullptr && !traffic().underway;
    overlapped += leaves && after_update ? 1 : 0;
    after_update = std::strstr(label, "update") != nullptr && !traffic().underway;
  });
  options.transport = mpi::Transport::staged;
  factor();
  tools::set_callbacks(before);
  EXPECT_EQ(overlapped >= 3, world_size() > 1) << overlapped;
}

TEST_F(MpiManners, AWorkspaceIsReusedAndLeavesNoTrace) {
  factor();
  const std::vector<float> expected = a.own.get();
  Workspace workspace;
  options.workspace = &workspace;
  options.transport = mpi::Transport::staged;
  factor();
  const std::size_t bytes = workspace.bytes();
  const Workspace::Block& panels = workspace.block(Workspace::Part::panels);
  EXPECT_LE(panels.bytes, (5 * a.share.extents()[0] + 3 * a.share.extents()[1] + panel + 1) *
                              panel * sizeof(float));
  EXPECT_EQ(workspace.block(Workspace::Part::pinned).bytes > 0, world_size() > 1);
  const std::vector<unsigned char> ones(panels.bytes, 0xFF);
  target().copy(panels.memory.get(), ones.data(), ones.size(), Direction::upload);
  factor();
  EXPECT_TRUE(same_bits(a.own.get(), expected));
  EXPECT_EQ(workspace.bytes(), bytes);
}

TEST_F(MpiManners, TheCallersMessagesAreLeftAlone) {
  int word = 0;
  int arrived = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  factor();
  EXPECT_EQ(mpi::sum(exec, MPI_COMM_WORLD, view(Strided<float, 1>{})), 0);
  MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
  EXPECT_EQ(arrived, 0);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace
}  // namespace kiln::support
