#include "mpi/world.hpp"
#include "support/matrix_market.hpp"

namespace kiln::support {
namespace {

// How a matrix is dealt out and factored.
struct Setting {
  Index block = 32;
  mpi::Options options{};
  Layout layout = Layout::padded_left;
  int rows = grid_rows;
  mpi::Order order = mpi::Order::by_rows;
  int first = 0;  // Picks the first row and column of the grid.
  Index columns = 3;
};

// One matrix on one grid, for Kiln and for ScaLAPACK.
template <class T>
class Contest {
 public:
  Contest(const Target& target, const Exec& exec, std::vector<T> a, Index n, const Setting& setting)
      : target_(target),
        exec_(exec),
        a_(std::move(a)),
        n_(n),
        s_(setting),
        triangle_(s_.options.triangle),
        grid_(MPI_COMM_WORLD, s_.rows, world_size() / s_.rows, s_.order),
        peer_(MPI_COMM_WORLD, grid_.rows(), grid_.columns(), s_.order),
        l_(target, grid_, layout_of(n, s_.block), one_triangle(a_), s_.layout),
        theirs_(l_.share.cut(a_, true)) {}

  int factor() const { return mpi::cholesky(exec_, grid_, l_.layout, l_.local(), s_.options); }
  int factor_by_peer() { return peer_.cholesky(triangle_, l_.layout, theirs_.data()); }
  double logdet() const {
    return mpi::cholesky_logdet(exec_, grid_, l_.layout, l_.local(), s_.options);
  }

  void check_everything(double logdet_tolerance) {
    EXPECT_EQ(factor(), 0);
    EXPECT_EQ(factor_by_peer(), 0);
    const std::vector<T> own = l_.whole();
    EXPECT_TRUE(same_bits(own, one_triangle(own))) << "the other triangle was written";
    const auto ours = lower_factor(own, n_, triangle_);
    const auto theirs = lower_factor(l_.share.join(theirs_, true), n_, triangle_);
    const double found = logdet();
    EXPECT_TRUE(same_everywhere(found));
    EXPECT_NEAR(found, log_determinant(ours, n_),
                1e-13 * (std::abs(found) + static_cast<double>(n_)));
    EXPECT_NEAR(found, log_determinant(theirs, n_),
                logdet_tolerance * (std::abs(found) + static_cast<double>(n_)));
    check_solves(theirs, l_.share.cut(own, true));
    if (world_rank() != 0) return;
    const double error = residual(doubles(a_), ours, n_, n_);
    if (error <= allowed_residual<T>(0.0)) return;
    EXPECT_LE(error, allowed_residual<T>(residual(doubles(a_), theirs, n_, n_)));
  }

 private:
  // Through a descriptor, as a caller of ScaLAPACK would.
  mpi::BlockCyclic layout_of(Index columns, Index column_block) const {
    const mpi::BlockCyclic m{n_,
                             columns,
                             s_.block,
                             column_block,
                             s_.first % grid_.rows(),
                             s_.first / 2 % grid_.columns()};
    return mpi::BlockCyclic::from_descriptor(peer_.describe(m).data());
  }

  std::vector<T> one_triangle(std::vector<T> whole) const {
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < i; ++j)
        whole[triangle_ == Triangle::lower ? j * n_ + i : i * n_ + j] = quiet_nan<T>();
    }
    return whole;
  }

  // Kiln's solve, and ScaLAPACK's on Kiln's factor, against ScaLAPACK's on its own.
  void check_solves(const std::vector<Wide<T>>& l, const std::vector<T>& own_share) const {
    const Index count = s_.columns;
    std::vector<T> sides = random_values<T>(n_ * count, 5);
    for (Index at = 0; at < n_ * count; ++at)
      sides[at] *= static_cast<Real<T>>(std::real(l[at / count * (n_ + 1)]));
    const Spread<T> b(target_, grid_, layout_of(count, 2), sides, s_.layout);
    const auto by_columns = [&](const std::vector<T>& by_rows) {
      std::vector<T> turned(by_rows.size());
      for (Index at = 0; at < n_ * count; ++at) turned[at % count * n_ + at / count] = by_rows[at];
      return turned;
    };
    const auto error_of = [&](const std::vector<T>& x) {
      return world_rank() == 0 ? backward_error(a_.data(), n_, by_columns(x).data(),
                                                by_columns(sides).data(), count)
                               : 0;
    };
    const auto by_peer = [&](const std::vector<T>& factor) {
      std::vector<T> x = b.share.cut(sides, true);
      EXPECT_EQ(peer_.solve(triangle_, l_.layout, factor.data(), b.layout, x.data()), 0);
      return b.share.join(x, true);
    };
    mpi::cholesky_solve(exec_, grid_, l_.layout, l_.local(), b.layout, b.local(), s_.options);
    const double allowed = allowed_residual<T>(error_of(by_peer(theirs_)));
    EXPECT_LE(error_of(b.whole()), allowed);
    EXPECT_LE(error_of(by_peer(own_share)), allowed);
  }

  const Target& target_;
  Exec exec_;
  std::vector<T> a_;
  Index n_;
  Setting s_;
  Triangle triangle_;
  mpi::Grid grid_;
  Scalapack peer_;
  Spread<T> l_;
  std::vector<T> theirs_;
};

class MpiCholesky : public World {
 protected:
  template <class T>
  void check(Family family, Index n, const Setting& setting) const {
    SCOPED_TRACE(testing::Message() << "family " << static_cast<int>(family) << ", n = " << n
                                    << ", block " << setting.block << ", panel "
                                    << setting.options.panel << ", " << 8 * sizeof(T) << " bits");
    Contest<T>(target(), exec, make_matrix<T>(family, n, 1), n, setting)
        .check_everything(
            is_structured(family) ? 1e-2 : (is_ill_conditioned(family) ? 1e5 : 100) * roundoff<T>);
  }

  void check_families(Index n, const Setting& setting) const {
    std::vector<Family> families(std::begin(all_families), std::end(all_families));
    families.insert(families.end(), std::begin(structured_families), std::end(structured_families));
    for (const Family family : families) {
      check<float>(family, n, setting);
      check<double>(family, n, setting);
      for_complex(static_cast<int>(family),
                  [&](auto zero) { check<decltype(zero)>(family, n, setting); });
    }
  }
};

TEST_F(MpiCholesky, EveryFamilyMeetsTheRule) { check_families(301, {}); }

TEST_F(MpiCholesky, AnyGridLayoutAndPanel) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    auto next = [&, at = 0](int count) mutable {
      return static_cast<int>(random_bits(seed, at++) % count);
    };
    Setting s;
    const Index n = 1 + next(seed % 2 == 0 ? 12 : 130);
    s.block = 1 + next(seed % 3 == 0 ? 4 : 50);
    s.options.panel = next(40);
    s.options.triangle = static_cast<Triangle>(next(2));
    s.options.transport = static_cast<mpi::Transport>(next(detail::is_host<Exec> ? 3 : 2));
    if ((seed + world_rank()) % 4 == 0) {
      s.options.path = Path::portable;
      s.options.simd = Simd::none;
    }
    s.layout = all_layouts[(seed + world_rank()) % 6];
    s.rows = std::gcd(world_size(), 1 + next(world_size()));
    s.order = static_cast<mpi::Order>(next(2));
    s.first = next(12);
    s.columns = 1 + next(20);
    seed / 2 % 2 == 0 ? check<float>(Family::dense, n, s) : check<double>(Family::dense, n, s);
    for_complex(seed / 4, [&](auto zero) { check<decltype(zero)>(Family::dense, n, s); });
  }
}

TEST_F(MpiCholesky, AGridComesFromABlacsContextInEitherOrder) {
  for (const mpi::Order order : {mpi::Order::by_rows, mpi::Order::by_columns}) {
    const Scalapack blacs(MPI_COMM_WORLD, grid.rows(), grid.columns(), order);
    const mpi::Grid expected(MPI_COMM_WORLD, grid.rows(), grid.columns(), order);
    const auto found = mpi::Grid::from_blacs(MPI_COMM_WORLD, blacs.describe({8, 8, 2})[1]);
    EXPECT_EQ(found.rows(), expected.rows());
    EXPECT_EQ(found.row(), expected.row());
    EXPECT_EQ(found.column(), expected.column());
  }
}

TEST_F(MpiCholesky, WidePanelsAndLongUpdates) {
  Setting s;
  s.block = 100;
  s.options.panel = 600;
  check<float>(Family::gaussian, 1333, s);
  s.options.triangle = Triangle::upper;
  check<double>(Family::low_rank, 1333, s);
}

TEST_F(MpiCholesky, ARealMatrixGivesItsLogDeterminant) {
  const char* folder = std::getenv("KILN_MATRICES");
  if (folder == nullptr || *folder == '\0') GTEST_SKIP() << "KILN_MATRICES names no folder";
  const SymmetricMatrix matrix = read_matrix_market(std::string(folder) + "/bcsstk13.mtx");
  const auto check_as = [&](const auto& a, double tolerance) {
    Contest contest(target(), exec, a, matrix.n, Setting{64});
    contest.check_everything(tolerance);
    EXPECT_NEAR(contest.logdet(), 38330.04461650, tolerance * 38330);
  };
  check_as(narrowed<float>(matrix.values), 2e-5);
  check_as(matrix.values, 1e-10);
}

TEST_F(MpiCholesky, EveryRankLearnsOfABadPivot) {
  constexpr Index n = 300;
  Setting s;
  s.options.panel = 48;
  for (const Index pivot : {0, 47, 48, 200, 299}) {
    std::vector<float> a = make_matrix<float>(Family::dense, n, 1);
    a[pivot * (n + 1)] = a[n * n - 1] = -1;
    Contest<float> contest(target(), exec, a, n, s);
    EXPECT_EQ(contest.factor(), pivot + 1);
    EXPECT_EQ(contest.factor_by_peer(), pivot + 1);
  }
  std::vector<double> a = make_matrix<double>(Family::diagonal, n, 1);
  a[140 * n + 3] = not_a_number;
  EXPECT_EQ(Contest<double>(target(), exec, a, n, s).factor(), 141);
}

TEST_F(MpiCholesky, TakesAnEmptyMatrixAndRanksWithNoShare) {
  const Kokkos::View<double**> none;
  EXPECT_EQ(mpi::cholesky(exec, grid, {0, 0, 8}, none), 0);
  EXPECT_EQ(mpi::cholesky_logdet(exec, grid, {0, 0, 8}, none), 0);
  mpi::cholesky_solve(exec, grid, {0, 0, 8}, none, {0, 5, 8}, none);

  // Every View is larger than its share, and b is a vector.
  const mpi::BlockCyclic layout{2, 2, 64};
  const Array<double, 2> a(target(), {3, 3});
  const Array<double, 1> b(target(), {3});
  const std::vector<double> given = {4, 7, 7, 2, 5, 7, 7, 7, 7};
  a.set(given);
  b.set({10, 17, 7});
  EXPECT_EQ(mpi::cholesky(exec, grid, layout, view(*a)), 0);
  mpi::cholesky_solve(exec, grid, layout, view(*a), {2, 1, 64}, view(*b));
  const bool holds = world_rank() == 0;
  EXPECT_EQ(a.get(), (holds ? std::vector<double>{2, 7, 7, 1, 2, 7, 7, 7, 7} : given));
  EXPECT_EQ(b.get(), (holds ? std::vector<double>{1, 3, 7} : std::vector<double>{10, 17, 7}));
}

TEST_F(MpiCholesky, LargeMatricesMeetTheRule) {
  if (std::getenv("KILN_LARGE_TESTS") == nullptr) GTEST_SKIP() << "set KILN_LARGE_TESTS=1";
  Setting s;
  s.block = 200;
  s.options.panel = 1024;
  check_families(2501, s);
}

}  // namespace
}  // namespace kiln::support
