// The pieces in team/, called from an application's own kernel.

#include <kiln/team/cholesky.hpp>
#include <kiln/team/tile_product.hpp>

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

using TeamMember = Kokkos::TeamPolicy<Exec>::member_type;
using TeamMatrix = Kokkos::View<float**, Kokkos::LayoutRight>;

// Runs one team of each of several shapes, from a single thread to more than a tile has patches.
template <class Make, class Check>
void for_each_team_shape(int scratch_bytes, const Make& make, const Check& check) {
  for (const auto& [threads, lanes] : {std::pair(1, 1), {2, 1}, {24, 4}, {256, 1}, {288, 1}}) {
    SCOPED_TRACE(testing::Message() << threads << " threads of " << lanes << " lanes");
    const auto kernel = make();
    const auto policy = [&, vector = lanes](int size) {
      Kokkos::TeamPolicy<Exec> teams(1, size, vector);
      teams.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes));
      return teams;
    };
    const int largest = policy(1).team_size_max(kernel, Kokkos::ParallelForTag{});
    Kokkos::parallel_for("test", policy(std::min(threads, largest)), kernel);
    check(kernel);
  }
}

struct AddTileProduct {
  using Scratch = team::TileScratch<float>;
  TeamMatrix a, b, c;

  KOKKOS_INLINE_FUNCTION void operator()(const TeamMember& member) const {
    // Kokkos aligns scratch to 8 bytes only.
    char* memory = static_cast<char*>(member.team_scratch(0).get_shmem(sizeof(Scratch) + 16));
    memory += reinterpret_cast<std::uintptr_t>(memory) % 16 == 0 ? 8 : 0;
    const auto out = row_major(c.data(), c.extent(0), c.extent(1));
    team::tile_product(member, row_major(a.data(), a.extent(0), a.extent(1)),
                       row_major(b.data(), b.extent(0), b.extent(1)), out,
                       *reinterpret_cast<Scratch*>(memory),
                       [&](int i, int j, float sum) { out(i, j) += sum; });
  }
};

TEST(Team, ATileProductFinishesEachElementOnce) {
  constexpr int m = AddTileProduct::Scratch::size;
  constexpr int n = 37;
  constexpr int k = 76;
  const Values of_a = {1, -2, 3, 0, 5, 7, -1};
  const Values of_b = {2, 1, -4, 6, 3};
  Values expected(m * n, 100);
  for (int at = 0; at < m * n * k; ++at)
    expected[at / k] += of_a[(at / k / n * k + at % k) % 7] * of_b[(at / k % n * k + at % k) % 5];
  for_each_team_shape(
      sizeof(AddTileProduct::Scratch) + 32,
      [&] {
        return AddTileProduct{make_view<TeamMatrix>(of_a, m, k), make_view<TeamMatrix>(of_b, n, k),
                              make_view<TeamMatrix>({100}, m, n)};
      },
      [&](const AddTileProduct& done) { EXPECT_TRUE(values_of(done.c) == expected); });
}

struct FactorAndSolve {
  TeamMatrix a, b;
  Kokkos::View<int> info;

  KOKKOS_INLINE_FUNCTION void operator()(const TeamMember& member) const {
    const auto l = row_major(a.data(), 2, 2);
    const int failed = team::cholesky(member, l);
    if (failed == 0) team::solve_rows(member, l, row_major(b.data(), 1, 2));
    Kokkos::single(Kokkos::PerTeam(member), [&] { info() = failed; });
  }
};

TEST(Team, FactorsAndSolvesInPlace) {
  const auto with = [](const Values& a) {
    return [a] {
      return FactorAndSolve{make_view<TeamMatrix>(a, 2, 2), make_view<TeamMatrix>({6, 11}, 1, 2),
                            make_view<Kokkos::View<int>>({-7})};
    };
  };
  for_each_team_shape(0, with({4, -9, 2, 5}), [](const FactorAndSolve& done) {
    EXPECT_EQ(values_of(done.a), (Values{2, -9, 1, 2}));
    EXPECT_EQ(values_of(done.b), (Values{3, 4}));
    EXPECT_EQ(values_of(done.info), Values{0});
  });
  for_each_team_shape(0, with({1, 1, 1, 1}), [](const FactorAndSolve& done) {
    EXPECT_EQ(values_of(done.info), Values{2});
  });
}

}  // namespace
}  // namespace kiln::support
