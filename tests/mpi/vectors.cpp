#include "mpi/world.hpp"
#include "support/summands.hpp"

namespace kiln::support {
namespace {

class MpiVectors : public World {
 protected:
  // This rank's part of a seeded split. One cut in three repeats the last, which empties a rank.
  template <class T>
  static std::vector<T> part_of(const std::vector<T>& whole, std::uint64_t seed) {
    const auto n = static_cast<Index>(whole.size());
    std::vector<Index> cuts = {n, 0};
    for (int rank = 1; rank < world_size(); ++rank) {
      const std::uint64_t bits = random_bits(seed, rank);
      cuts.push_back(bits % 3 == 0 ? cuts.back() : static_cast<Index>(bits / 3 % (n + 1)));
    }
    std::sort(cuts.begin(), cuts.end());
    return {whole.begin() + cuts[world_rank()], whole.begin() + cuts[world_rank() + 1]};
  }

  template <class T>
  static std::vector<T> joined(const std::vector<T>& own) {
    std::vector<T> whole;
    for (int rank = 0; rank < world_size(); ++rank) {
      auto count = static_cast<int>(own.size());
      MPI_Bcast(&count, 1, MPI_INT, rank, MPI_COMM_WORLD);
      std::vector<T> part = rank == world_rank() ? own : std::vector<T>(count);
      MPI_Bcast(part.data(), static_cast<int>(count * sizeof(T)), MPI_BYTE, rank, MPI_COMM_WORLD);
      whole.insert(whole.end(), part.begin(), part.end());
    }
    return whole;
  }

  template <class T>
  Array<T, 1> array_of(const std::vector<T>& values, Layout layout = Layout::right) const {
    Array<T, 1> array(target(), {static_cast<Index>(values.size())}, layout);
    array.set(values);
    return array;
  }

  static Options options_for(std::uint64_t seed) {
    Options options;
    options.path = seed % 4 == 3 ? Path::portable : Path::automatic;
    options.simd = seed % 4 == 3 ? Simd::none : Simd::automatic;
    return options;
  }

  template <class In, class Out>
  void check_sum(const std::vector<In>& whole, std::uint64_t seed) const {
    const Array<Out, 1> expected(target(), {1});
    const Array<Out, 1> found(target(), {1});
    const auto all = array_of(whole);
    target().run(SumProblem<In, Out>{*all, expected.data()}, nullptr);
    const auto x = array_of(part_of(whole, seed), all_layouts[seed % 6]);
    mpi::sum(exec, MPI_COMM_WORLD, view(*x), scalar(found.data()),
             options_for(seed + world_rank()));
    EXPECT_TRUE(same_bits(found.get(), expected.get()))
        << "n = " << whole.size() << ", seed " << seed;
  }

  template <class In, class Out>
  void check_scans(const std::vector<In>& whole, std::uint64_t seed) const {
    SCOPED_TRACE(testing::Message() << "n = " << whole.size() << ", seed " << seed);
    const auto x = array_of(part_of(whole, seed), all_layouts[seed % 6]);
    const Array<Out, 1> y(target(), {x.size()});
    const Array<Out, 1> total(target(), {1});
    mpi::inclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(*y), options_for(seed));
    expect_right(judge_scan(whole, joined(y.get()), true));
    mpi::exclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(*y), scalar(total.data()),
                        options_for(seed));
    expect_right(judge_scan(whole, joined(y.get()), false));
    expect_right(judge_sum(whole, total.get()[0]));
    EXPECT_TRUE(same_everywhere(total.get()[0]));
  }

  static Index length_for(std::uint64_t seed) {
    return static_cast<Index>(random_bits(seed, 0) % (Index{2} << seed % 16));
  }
};

TEST_F(MpiVectors, ASumHasTheBitsOfOneProcessForAnySplit) {
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    const Index n = length_for(seed);
    check_sum<float, float>(exact_terms<float>(n), seed);
    check_sum<double, double>(exact_terms<double>(n), seed);
    check_sum<std::uint8_t, std::int32_t>(random_values<std::uint8_t, std::int64_t>(n, seed), seed);
    check_sum<half, half>(exact_terms<half>(n), seed);
    check_sum<std::int32_t, std::int64_t>(random_values<std::int32_t, std::int64_t>(n, seed), seed);
  }
}

TEST_F(MpiVectors, ADotProductHasTheBitsOfOneProcessForAnySplit) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const auto n = static_cast<Index>(random_bits(seed, 0) % (seed < 6 ? 40 : 70000));
    const std::vector<float> x = exact_terms<float>(n), y = random_values<float>(n, seed);
    const auto all_x = array_of(x), all_y = array_of(y);
    const auto own_x = array_of(part_of(x, seed), all_layouts[seed % 6]),
               own_y = array_of(part_of(y, seed));
    EXPECT_EQ(mpi::dot(exec, MPI_COMM_WORLD, view(*own_x), view(*own_y),
                       options_for(seed + world_rank())),
              dot(exec, view(*all_x), view(*all_y)));
    const Array<double, 1> expected(target(), {1}), found(target(), {1});
    dot(exec, view(*all_x), view(*all_y), scalar(expected.data()));
    mpi::dot(exec, MPI_COMM_WORLD, view(*own_x), view(*own_y), scalar(found.data()));
    exec.fence();
    EXPECT_TRUE(same_bits(found.get(), expected.get())) << "seed " << seed;
  }
}

TEST_F(MpiVectors, EveryRankRefusesSharesOfUnlikeLengthsOnOne) {
  const auto x = array_of(std::vector<float>(3, 1)),
             y = array_of(std::vector<float>(world_rank() == 0 ? 4 : 3, 1));
  EXPECT_THROW((void)mpi::dot(exec, MPI_COMM_WORLD, view(*x), view(*y)), std::invalid_argument);
}

TEST_F(MpiVectors, AReturnedSumIsTheKnownOne) {
  for (const KnownSum& known : known_sums) {
    const auto floats = array_of(part_of(exact_terms<float>(known.n), 1));
    const auto halves = array_of(part_of(exact_terms<half>(known.n), 2));
    EXPECT_EQ(mpi::sum(exec, MPI_COMM_WORLD, view(*floats)), known.of_floats);
    EXPECT_EQ(mpi::sum(exec, MPI_COMM_WORLD, view(*halves), mpi::Options{}), known.of_halves);
  }
}

TEST_F(MpiVectors, ZerosAndNansHaveTheBitsOfOneProcessToo) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    check_sum<float, float>({-0.0F, -0.0F, -0.0F, -0.0F}, seed);
    check_sum<float, float>({1, infinity, 2, 3, -infinity}, seed);
  }
}

TEST_F(MpiVectors, ScansMeetTheRuleForAnySplit) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    const Index n = length_for(seed);
    check_scans<float, float>(random_values<float>(n, seed), seed);
    check_scans<half, half>(random_values<half>(n, seed), seed);
    check_scans<std::int32_t, std::int64_t>(random_values<std::int32_t, std::int64_t>(n, seed),
                                            seed);
  }
}

// The last rank's own prefix is beyond fp16, though no output is.
TEST_F(MpiVectors, AScanRoundsOnlyItsOutputs) {
  std::vector<half> own;
  if (world_rank() == 0) own.emplace_back(-60000.0F);
  if (is_last()) own.insert(own.end(), 2, half(60000.0F));
  const auto x = array_of(own);
  mpi::inclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(*x));
  EXPECT_EQ(doubles(joined(x.get())), (std::vector<double>{-60000, 0, 60000}));
}

TEST_F(MpiVectors, AnExclusiveScanInPlace) {
  const auto x = array_of(part_of<float>({3, 1, 4, 1, 5}, 5));
  const Array<float, 1> total(target(), {1});
  mpi::exclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(*x), scalar(total.data()));
  EXPECT_EQ(joined(x.get()), (std::vector<float>{0, 3, 4, 8, 9}));
  EXPECT_EQ(total.get()[0], 14);
}

TEST_F(MpiVectors, ACallKeepsToItsCommunicator) {
  MPI_Comm alike = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &alike);
  const auto x = array_of<float>({1});
  EXPECT_EQ(mpi::sum(exec, alike, view(*x)), (world_size() + 1 - world_rank() % 2) / 2);
  MPI_Comm_free(&alike);
}

// The scanned numbers are small integers, so that every order of additions is exact.
TEST_F(MpiVectors, OfComplexNumbers) {
  const auto check = [&](auto zero, std::uint64_t seed) {
    using T = decltype(zero);
    const std::vector<T> a = random_values<T>(5003, 1), b = random_values<T>(5003, 2);
    check_sum<T, T>(a, seed);
    check_sum<T, c128>(a, seed);
    const auto whole_a = array_of(a), whole_b = array_of(b);
    const auto x = array_of(part_of(a, seed)), y = array_of(part_of(b, seed));
    EXPECT_TRUE(mpi::dot(exec, MPI_COMM_WORLD, view(*x), view(*y)) ==
                dot(exec, view(*whole_a), view(*whole_b)));

    std::vector<T> counts(a.size());
    for (std::size_t at = 0; at < a.size(); ++at) counts[at] = static_cast<Real<T>>(at) * T(1, -2);
    const Array<T, 1> total(target(), {1});
    x.set(std::vector<T>(x.size(), {1, -2}));
    mpi::exclusive_scan(exec, MPI_COMM_WORLD, view(*x), view(*x), scalar(total.data()));
    EXPECT_TRUE(joined(x.get()) == counts);
    EXPECT_EQ(total.get()[0], T(5003, -10006));
  };
  for (std::uint64_t seed = 0; seed < 4; ++seed)
    for_complex(seed, [&](auto zero) { check(zero, seed); });
}

// They have the same size.
TEST_F(MpiVectors, ComplexFloatsAreNotTakenForDoubles) {
  if (world_size() == 1) GTEST_SKIP() << "this needs ranks that differ";
  const auto add = [&](auto one) {
    const auto x = array_of(std::vector{one});
    mpi::sum(exec, MPI_COMM_WORLD, view(*x));
  };
  EXPECT_THROW(is_last() ? add(c64(1)) : add(1.0), std::invalid_argument);
}

}  // namespace
}  // namespace kiln::support
