// Reusing a workspace, and sharing the machine with other work.

#include <numeric>

#include "support/every_call.hpp"
#include "support/families.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Reuse, OnTarget);
KILN_CONCURRENCY_SUITE(LongReuse, OnTarget);

TEST_P(Reuse, ADirtyWorkspaceHasNoEffectAcrossSizesAndOperations) {
  Workspace workspace;
  const std::vector<std::uint8_t> dirt(1 << 20, 0xFF);
  target().copy(target().reserve(workspace, dirt.size()), dirt.data(), dirt.size(),
                Direction::upload);

  for (const Index n : {300000, 9000, 150000}) {
    const Array<float, 1> x(target(), {n});
    const Array<double, 1> y(target(), {n});
    const Array<float, 1> total(target(), {1});
    const Index order = n / 1500;
    const Array<float, 3> a(target(), {1, order, order});
    const Array<int, 1> info(target(), {1});
    const auto results = [&](Workspace* used) {
      run(SumProblem<float, float>{*x.set(random_values<float>(n, 1)), total.data()}, used);
      run(ScanProblem<float, double>{ScanKind::exclusive, *x, *y}, used);
      run(CholeskyProblem<float>{*a.set(make_matrix<float>(Family::dense, order, 1)), *a, *info},
          used);
      run(ScanProblem<float, float>{ScanKind::inclusive, *x, *x}, used);
      return std::tuple(total.get(), y.get(), x.get(), a.get(), info.get());
    };
    EXPECT_TRUE(results(&workspace) == results(nullptr)) << n;
  }
}

TEST_P(Reuse, EveryCallTakesWhatItsQuerySays) {
  std::size_t total = 0;
  for (const SampleCall& call : every_call(target())) {
    Workspace workspace;
    call.answer(0, &workspace);
    EXPECT_EQ(workspace.bytes(), target().workspace_bytes(call.problem)) << call.name;
    total += workspace.bytes();
  }
  EXPECT_GT(total, 0U);
}

TEST_P(Reuse, AWarmWorkspaceKeepsItsMemory) {
  Workspace workspace;
  const Array<float, 1> x(target(), {100000});
  run(ScanProblem<float, float>{ScanKind::inclusive, *x.fill(0), *x}, &workspace);
  const Workspace::Block flags = workspace.block(Workspace::Part::flags);
  const Workspace::Block scratch = workspace.block(Workspace::Part::scratch);
  EXPECT_GT(workspace.bytes(), 0);
  for (const Index n : {100000, 20000}) {
    run(ScanProblem<float, float>{ScanKind::inclusive, segment(*x, 0, n), segment(*x, 0, n)},
        &workspace);
  }
  EXPECT_EQ(workspace.block(Workspace::Part::flags).memory, flags.memory);
  EXPECT_EQ(workspace.block(Workspace::Part::scratch).memory, scratch.memory);
}

// On a GPU each call starts before the one before it has ended. The sums wrap.
TEST_P(Reuse, EachCallOfAChainSeesTheOneBefore) {
  constexpr Index n = 100000;
  constexpr int rounds = 10;
  const Buffer<int> x(target(), n + 1);
  x.repeat({1});
  Workspace workspace;
  for (int round = 0; round < rounds; ++round) {
    run(SumProblem<int, int>{segment(x.vector(), 1, n), x.data()}, &workspace);
    run(ScanProblem<int, int>{ScanKind::inclusive, x.vector(), x.vector()}, &workspace);
  }
  std::vector<unsigned> expected(n + 1, 1);
  for (int round = 0; round < rounds; ++round) {
    expected[0] = std::accumulate(expected.begin() + 1, expected.end(), 0U);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
  }
  EXPECT_TRUE(x.read() == std::vector<int>(expected.begin(), expected.end()));
}

// A carry left over from the round before would show at once.
TEST_P(LongReuse, AHundredScansOnTwoInstancesAtOnce) {
  constexpr Index slab = 1 << 20;
  const Index n = target().capability() > 0 ? 16 * slab : slab;  // A host's calls do not overlap.
  struct Side {
    const Target& target;
    Buffer<int> x;
    Workspace workspace{};
  };
  const auto other = target().another();
  Side sides[] = {{target(), {target(), n}}, {*other, {*other, n}}};
  for (int r = 1; r <= 100; ++r) {
    for (Side& side : sides) side.x.repeat({r});
    for (Side& side : sides) {
      side.target.run(ScanProblem<int, int>{ScanKind::inclusive, side.x.vector(), side.x.vector()},
                      &side.workspace);
    }
    for (Side& side : sides) {
      Index wrong = 0;
      for (Index first = 0; first < n; first += slab) {
        const std::vector<int> y = side.x.read(first, slab);
        for (int i = 0; i < slab; ++i) wrong += y[i] != r * static_cast<int>(first + i + 1) ? 1 : 0;
      }
      ASSERT_EQ(wrong, 0) << "r = " << r;
    }
  }
}

TEST_P(LongReuse, TheSameBitsBesideABusyStream) {
  const auto other = target().another();
  // A host instance runs one call at a time, so there the other work only comes between the calls.
  const Buffer<int> busy(*other, target().capability() > 0 ? 1 << 27 : 1 << 16);
  busy.repeat({1});
  const Buffer<float> x(target(), 1 << 22);
  const Buffer<float> y(target(), x.size() + 1);
  x.repeat({0.1F});

  Workspace workspace;
  Workspace others_workspace;
  std::vector<float> first;
  for (int repeat = 0; repeat < 200; ++repeat) {
    y.repeat({0});
    other->run(ScanProblem<int, int>{ScanKind::inclusive, busy.vector(), busy.vector()},
               &others_workspace);
    run(ScanProblem<float, float>{ScanKind::inclusive, x.vector(),
                                  segment(y.vector(), 0, x.size())},
        &workspace);
    run(SumProblem<float, float>{x.vector(), y.data() + x.size()}, &workspace);
    if (repeat == 0) first = y.read();
    ASSERT_TRUE(same_bits(y.read(), first)) << "run " << repeat;
  }
  expect_right(judge_sum(x.read(), first.back()));
  expect_right(judge_scan(x.read(), first, true));
}

}  // namespace
}  // namespace kiln::support
