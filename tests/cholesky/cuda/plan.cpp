// The host's side of the tile kernel: the order of its tasks, and the memory that it asks for.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>
#include <vector>

#include "cholesky/tiles/scratch.hpp"
#include "cholesky/tiles/tuning.hpp"
#include "support/random.hpp"

namespace kiln::cuda {
namespace {

int draw(int trial, int which, int below) {
  return static_cast<int>(support::random_bits(trial, which) % below);
}

TEST(CholeskySchedule, EveryTileComesOnceAndAfterAllThatItNeeds) {
  for (int trial = 0; trial < 300; ++trial) {
    const int batch = 1 + draw(trial, 0, trial % 10 == 0 ? 4 : 20);
    const int tiles = 1 + draw(trial, 1, trial % 10 == 0 ? 400 : 30);
    const Schedule fresh(batch, tiles, 1 + draw(trial, 2, 6), 1 + draw(trial, 3, batch));
    Schedule schedule = fresh;
    std::vector<int> finished(Index{batch} * tiles);  // Tiles of each row.
    const auto progress = Strided<int, 2>(row_major(finished.data(), batch, tiles));
    for (int ticket = 0; ticket < schedule.tasks(); ++ticket) {
      const auto [matrix, row, column] = schedule.at(ticket);
      ASSERT_TRUE(0 <= matrix && matrix < batch && 0 <= column && column <= row && row < tiles);
      ASSERT_TRUE(row == column || progress(matrix, column) == column + 1) << trial;
      ASSERT_EQ(progress(matrix, row)++, column) << trial;
      if (ticket % 97 != 0) continue;
      const Task skipped_to = Schedule(fresh).at(ticket);
      ASSERT_TRUE(skipped_to.matrix == matrix && skipped_to.row == row &&
                  skipped_to.column == column);
    }
    for (int at = 0; at < batch * tiles; ++at) ASSERT_EQ(finished[at], at % tiles + 1) << trial;
  }
}

TEST(CholeskySchedule, EachGroupIsOneLevelBehindTheOneBefore) {
  Schedule schedule(3, 2, 1, 1);
  std::vector<int> order(schedule.tasks());
  for (int ticket = 0; ticket < schedule.tasks(); ++ticket) {
    const Task task = schedule.at(ticket);
    order[ticket] = 100 * task.matrix + 10 * task.row + task.column;
  }
  EXPECT_EQ(order, (std::vector{0, 100, 10, 200, 110, 11, 210, 111, 211}));
}

TEST(CholeskyTuning, AFewFloatsPollAndALongBatchGoesInGroups) {
  const TileTuning few = tune_tiles<float>(3, 4, 2, 132);
  EXPECT_TRUE(few.polls);
  EXPECT_EQ(few.group, 3);
  EXPECT_EQ(few.first_to_rehearse, 12);
  EXPECT_GT(few.blocks, few.first_to_rehearse);
  EXPECT_FALSE(tune_tiles<double>(3, 4, 1, 132).polls);

  const TileTuning many = tune_tiles<float>(500, 4, 2, 132);
  EXPECT_FALSE(many.polls);
  EXPECT_LT(many.group, 20);
  EXPECT_EQ(many.blocks, 132);
  EXPECT_EQ(many.first_to_rehearse, many.blocks);
  EXPECT_EQ(tune_tiles<float>(0, 4, 2, 132).blocks, 0);
}

TEST(CholeskyPlan, ScratchIsAtMostTheInputPlus64MiB) {
  for (int trial = 0; trial < 20000; ++trial) {
    const Index n = 1 + draw(trial, 0, 1 << (4 + draw(trial, 1, 14)));
    const Index batch = 1 + draw(trial, 2, 1 << draw(trial, 3, 22));
    const CholeskyShape shape{batch, n, trial % 2 == 0 ? 4 : 8,
                              trial % 3 == 0 ? Accuracy::fast : Accuracy::full,
                              batch > 1 && trial % 5 < 2};
    const Choice choice = select_cholesky(shape, {trial % 7 == 0 ? 80 : 90, 132});
    if (!choice) continue;
    const CholeskyPlan plan = plan_cholesky(shape, choice);
    ASSERT_TRUE(1 <= plan.group && plan.group <= batch) << batch << " x " << n;
    ASSERT_LE(plan.scratch_bytes, batch * n * n * shape.element_bytes + (64 << 20));
    ASSERT_EQ(plan.copy_entries * shape.element_bytes % 128, 0);
  }
}

TEST(CholeskyPlan, OnlyTilesAndBatchFastestLayoutsNeedScratch) {
  const auto plan = [](const CholeskyShape& shape) {
    return plan_cholesky(shape, select_cholesky(shape, {90, 132}));
  };
  EXPECT_EQ(plan({1000, 32, 4, Accuracy::full, true}).scratch_bytes, 0);
  EXPECT_EQ(plan({1000, 128}).scratch_bytes, 0);
  EXPECT_EQ(plan({10, 60, 4, Accuracy::full, true}).scratch_bytes, 10 * 60 * 64 * 4);
  EXPECT_EQ(plan({10, 1024, 4, Accuracy::full, true}).copy_entries, 36 * 128 * 128);
  EXPECT_EQ(plan({0, 500}).scratch_bytes, 0);
  EXPECT_EQ(plan({1901, 129}).group, 951);
  EXPECT_LT(plan({1, 9000, 4, Accuracy::fast}).scratch_bytes, 9000 * 9000 * 4 * 0.28);
  EXPECT_LT(plan({1, 9000}).scratch_bytes, 9000 * 9000 * 4 * 0.52);
}

}  // namespace
}  // namespace kiln::cuda
