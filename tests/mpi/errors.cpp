// A fault on one rank is the same error on all, writes nothing, and leaves them fit for the next
// call.

#include "mpi/world.hpp"

namespace kiln::support {
namespace {

class MpiErrors : public World {
 protected:
  template <class Error = std::invalid_argument, class Call>
  void expect_refusal(const std::string& words, const Call& call) const {
    std::string message;
    try {
      call();
    } catch (const Error& error) {
      message = error.what();
    }
    EXPECT_NE(message.find(words), std::string::npos)
        << "wanted: " << words << "; got: " << message;
    EXPECT_TRUE(same_everywhere(std::hash<std::string>()(message)));
  }

  void expect_untouched() const {
    EXPECT_EQ(a.whole(), matrix);
    EXPECT_EQ(b.whole(), std::vector<float>(n * 16, 1));
  }

  void factor(const mpi::BlockCyclic& layout, const mpi::Options& options = {}) const {
    EXPECT_EQ(mpi::cholesky(exec, grid, layout, a.local(), options), 0);
  }

  void solve(const mpi::BlockCyclic& b_layout) const {
    mpi::cholesky_solve(exec, grid, a.layout, a.local(), b_layout, b.local());
  }

  template <class T>
  static T on_last(const T& faulty, const T& right) {
    return is_last() ? faulty : right;
  }

  static constexpr Index n = 50;
  const std::vector<float> matrix = make_matrix<float>(Family::dense, n, 1);
  const Spread<float> a{target(), grid, {n, n, 8}, matrix};
  const Spread<float> b{target(), grid, {n, 16, 8, 1}, std::vector<float>(n * 16, 1)};
  const std::string culprit = "(on rank " + std::to_string(world_size() - 1) + ")";
};

TEST_F(MpiErrors, ABadMatrixOnOneRank) {
  const std::pair<const char*, mpi::BlockCyclic> layouts[] = {
      {"a is 50 x 49, which is not square", {n, n - 1, 8}},
      {"but this rank's share is", {4 * n, 4 * n, 8}},
      {"its blocks have 0 rows", {n, n, 0}},
      {"it has -1 rows", {-1, -1, 8}},
      {"its first block is at 9", {n, n, 8, 8, 0, 9}},
      {"the blocks of a are 1 x 2", {4, 4, 1, 2}}};
  for (const auto& bad : layouts)
    expect_refusal(bad.first, [&] { factor(on_last(bad.second, a.layout)); });

  mpi::Options options;
  options.panel = on_last(-3, 0);
  expect_refusal("kiln::mpi::cholesky: panel is -3 " + culprit, [&] { factor(a.layout, options); });
  options = {};
  options.team_size = on_last(-1, 0);
  expect_refusal("team_size is -1 " + culprit, [&] { factor(a.layout, options); });

  Strided<float, 2> missing = *a.own;
  if (is_last()) missing.data = nullptr;
  expect_refusal("l is not allocated " + culprit,
                 [&] { mpi::cholesky_logdet(exec, grid, a.layout, view(missing)); });
  expect_refusal("l has 50 rows but b has 49", [&] {
    solve(on_last({n - 1, 16, 8, 1}, b.layout));
  });
  expect_refusal("overlaps l", [&] {
    mpi::cholesky_solve(exec, grid, a.layout, a.local(), b.layout, on_last(a.local(), b.local()));
  });
  expect_untouched();
  factor(a.layout);
}

TEST_F(MpiErrors, ABadVectorOnOneRank) {
  const Array<float, 1> x(target(), {4});
  const Array<float, 1> y(target(), {4});
  x.fill(1);
  y.fill(7);
  expect_refusal("x has 4 elements but y has 3 " + culprit, [&] {
    mpi::inclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(segment(*y, 0, on_last(3, 4))));
  });
  expect_refusal("total is not allocated", [&] {
    mpi::exclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(*x),
                        scalar(on_last<float*>(nullptr, y.data())));
  });
  expect_refusal("overlaps x", [&] {
    mpi::sum(exec, MPI_COMM_WORLD, view(*x), scalar(on_last(x.data(), y.data())));
  });
  EXPECT_THROW(mpi::sum(exec, MPI_COMM_NULL, view(*x)), std::invalid_argument);
  EXPECT_EQ(y.get(), std::vector<float>(4, 7));
  EXPECT_EQ(mpi::sum(exec, MPI_COMM_WORLD, view(*x)), 4 * world_size());
}

TEST_F(MpiErrors, AGridThatDoesNotFit) {
  expect_refusal("a grid of 5 x", [&] { mpi::Grid(MPI_COMM_WORLD, on_last(5, 1), world_size()); });
}

TEST_F(MpiErrors, RanksThatDisagree) {
  if (world_size() == 1) GTEST_SKIP() << "one rank agrees with itself";
  expect_refusal("the grid's rows", [&] {
    mpi::Grid(MPI_COMM_WORLD, on_last(1, world_size()), on_last(world_size(), 1));
  });
  expect_refusal("the order of the matrix, from 49 to 50", [&] {
    factor(on_last({n - 1, n - 1, 8}, a.layout));
  });
  expect_refusal("the columns of b, from 3 to 16", [&] { solve(on_last({n, 3, 8, 1}, b.layout)); });
  mpi::Options options;
  options.triangle = on_last(Triangle::upper, Triangle::lower);
  expect_refusal("the triangle", [&] { factor(a.layout, options); });
  expect_refusal("the function to call", [&] { is_last() ? factor(a.layout) : solve(b.layout); });

  const Array<float, 1> floats(target(), {1});
  const Array<half, 1> halves(target(), {1});
  expect_refusal("the type of x", [&] {
    is_last() ? mpi::sum(exec, MPI_COMM_WORLD, view(*floats))
              : mpi::sum(exec, MPI_COMM_WORLD, view(*halves));
  });
  expect_untouched();
}

// A tool's callback stands in for a kernel that fails, at each of the first few in a call.
TEST_F(MpiErrors, AFailureHalfwayOnOneRank) {
  namespace tools = Kokkos::Tools::Experimental;
  static int regions_left = 0;
  const tools::EventSet before = tools::get_callbacks();
  tools::set_push_region_callback([](const char* /*label*/) {
    if (--regions_left == 0) throw std::runtime_error("planted");
  });
  mpi::Options options;
  options.panel = 4;
  for (int turn = 2; turn < 8; ++turn) {
    a.own.set(a.share.cut(matrix));
    regions_left = on_last(turn, 0);
    expect_refusal<std::runtime_error>("planted " + culprit, [&] { factor(a.layout, options); });
    regions_left = on_last(turn, 0);
    expect_refusal<std::runtime_error>("planted " + culprit, [&] {
      mpi::cholesky_solve(exec, grid, a.layout, a.local(), b.layout, b.local(), options);
    });
  }
  tools::set_callbacks(before);
}

TEST_F(MpiErrors, AGridThatDiffersFromTheDescriptorsContext) {
  const auto expect_mismatch = [&](int rows, int columns, mpi::Order order) {
    const Scalapack blacs(MPI_COMM_WORLD, rows, columns, order);
    const auto layout = mpi::BlockCyclic::from_descriptor(blacs.describe(a.layout).data());
    expect_refusal("make the Grid with Grid::from_blacs", [&] { factor(layout); });
    const auto b_layout = mpi::BlockCyclic::from_descriptor(blacs.describe(b.layout).data());
    expect_refusal("the BLACS context of b", [&] { solve(b_layout); });
  };
  if (grid.rows() > 1 && grid.columns() > 1)
    expect_mismatch(grid.rows(), grid.columns(), mpi::Order::by_columns);
  if (grid.rows() != grid.columns())
    expect_mismatch(grid.columns(), grid.rows(), mpi::Order::by_rows);
  expect_refusal("context -1 does not hold this rank",
                 [] { mpi::Grid::from_blacs(MPI_COMM_WORLD, -1); });
  expect_untouched();
}

TEST_F(MpiErrors, DescriptorsOfOtherTypesAreReadOrRefused) {
  const auto read = [](const std::vector<int>& d) {
    return mpi::BlockCyclic::from_descriptor(d.data());
  };
  const mpi::BlockCyclic m = read({2, 0, 50, 40, 8, 4, 8, 4, 1, 2, 50});
  EXPECT_EQ((std::vector<Index>{m.rows, m.columns, m.row_block, m.column_block, m.first_row,
                                m.first_column}),
            (std::vector<Index>{50, 40, 8, 4, 1, 2}));
  expect_refusal("the first block is 3 x 4", [&] { read({2, 0, 50, 40, 3, 4, 8, 4, 0, 0, 50}); });
  expect_refusal("type is 501", [&] { read({501, 0, 50, 8, 0, 3, 0}); });
  expect_refusal("the context is -1", [&] { read({1, -1, 50, 50, 8, 8, 0, 0, 50}); });
}

}  // namespace
}  // namespace kiln::support
