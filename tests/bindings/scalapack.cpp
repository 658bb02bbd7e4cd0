// What ScaLAPACK's own test programs leave out, beside ScaLAPACK itself: submatrices, any order of
// the ranks, and wrong arguments. It runs on 4 ranks.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <array>
#include <vector>

using Int = const int*;

extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridmap(int* context, Int ranks, int pitch, int rows, int columns);
void Cblacs_gridinfo(int context, int* rows, int* columns, int* row, int* column);
void Cblacs_gridexit(int context);
void pdelset_(double* a, Int i, Int j, Int descriptor, const double* value);
void pdpotrf_(const char* uplo, Int n, double* a, Int ia, Int ja, Int desca, int* info);
void pdpotrs_(const char* uplo, Int n, Int nrhs, const double* a, Int ia, Int ja, Int desca,
              double* b, Int ib, Int jb, Int descb, int* info);
}

namespace {

constexpr int order = 23;

struct Case {
  char uplo;
  int n, ia, ja, nrhs, ib, jb;
  int column_block = 3, rows_of_b = 3;
  int spoiled = 0;  // A diagonal entry that is negative.
};

struct Outcome {
  std::array<int, 2> info{};
  std::vector<double> a, b;
};

Outcome outcome_of(const Case& c, int context, decltype(&pdpotrf_) potrf,
                   decltype(&pdpotrs_) potrs) {
  int rows = 0, columns = 0, row = 0, column = 0;
  Cblacs_gridinfo(context, &rows, &columns, &row, &column);
  const int of_a[] = {1, context, order, order, 3, c.column_block, rows - 1, 0, order};
  const int of_b[] = {1, context, order, order, c.rows_of_b, 4, rows - 1, columns - 1, order};
  Outcome result{{}, std::vector<double>(order * order), std::vector<double>(order * order)};
  for (int i = 1; i <= order; ++i) {
    for (int j = 1; j <= order; ++j) {
      const int distance = std::abs(i - c.ia - (j - c.ja));
      const double entry = distance > 0     ? 1.0 / distance
                           : i == c.spoiled ? -1
                                            : 9,
                   side = i - 2 * j;
      pdelset_(result.a.data(), &i, &j, of_a, &entry);
      pdelset_(result.b.data(), &i, &j, of_b, &side);
    }
  }
  potrf(&c.uplo, &c.n, result.a.data(), &c.ia, &c.ja, of_a, &result.info[0]);
  if (result.info[0] > 0) return {result.info, {}, {}};
  potrs(&c.uplo, &c.n, &c.nrhs, result.a.data(), &c.ia, &c.ja, of_a, result.b.data(), &c.ib, &c.jb,
        of_b, &result.info[1]);
  return result;
}

void expect_as_scalapack(const std::vector<Case>& cases, bool are_valid) {
  void* const library = dlopen(KILN_SCALAPACK, RTLD_NOW);
  auto* const potrf = reinterpret_cast<decltype(&pdpotrf_)>(dlsym(library, "pdpotrf_"));
  auto* const potrs = reinterpret_cast<decltype(&pdpotrs_)>(dlsym(library, "pdpotrs_"));
  ASSERT_NE(potrf, &pdpotrf_);
  const int ranks[] = {2, 0, 3, 1};
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const auto& [rows, columns] : {std::pair(2, 2), std::pair(3, 1)}) {
    int context = 0;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridmap(&context, ranks, rows, rows, columns);
    if (rows == 3 && rank == ranks[3]) continue;
    for (const Case& c : cases) {
      SCOPED_TRACE(testing::Message() << "case " << &c - cases.data() << " on " << rows << " rows");
      const Outcome own = outcome_of(c, context, pdpotrf_, pdpotrs_);
      const Outcome theirs = outcome_of(c, context, potrf, potrs);
      EXPECT_EQ(own.info, theirs.info);
      EXPECT_EQ(own.info == (std::array{0, 0}), are_valid);
      const auto near = [](double x, double y) { return std::abs(x - y) < 1e-13; };
      EXPECT_TRUE(std::equal(own.a.begin(), own.a.end(), theirs.a.begin(), theirs.a.end(), near));
      EXPECT_TRUE(std::equal(own.b.begin(), own.b.end(), theirs.b.begin(), theirs.b.end(), near));
    }
    Cblacs_gridexit(context);
  }
}

TEST(Scalapack, Submatrices) {
  expect_as_scalapack({{'L', order, 1, 1, 5, 1, 1},
                       {'U', 14, 4, 7, 11, 4, 3},
                       {'l', 2, 10, 1, 1, 10, 6},
                       {'L', 0, 1, 1, 2, 1, 1}},
                      true);
}

TEST(Scalapack, FaultsGetItsCodes) {
  expect_as_scalapack({{'X', 9, 1, 1, 2, 1, 1},
                       {'L', -1, 1, 1, 2, 1, 1},
                       {'L', 30, 1, 1, 2, 1, 1},
                       {'L', 9, 2, 1, 2, 1, 1},
                       {'L', 9, 1, 2, 2, 1, 1},
                       {'L', 9, 1, 1, -1, 1, 1},
                       {'L', 9, 1, 1, 2, 2, 1},
                       {'L', 9, 1, 1, 2, 4, 1},
                       {'L', 9, 1, 1, 2, 1, 1, 4},
                       {'L', 9, 1, 1, 2, 1, 1, 3, 2},
                       {'U', 9, 4, 4, 2, 4, 1, 3, 3, 8}},
                      false);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
