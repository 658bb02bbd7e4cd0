#include <gtest/gtest.h>

#include <algorithm>
#include <kiln/base/index_set.hpp>

#include "support/random.hpp"

namespace kiln::support {
namespace {

std::vector<int> members(const IndexSet& set) {
  std::vector<int> all(set.size());
  for (int i = 0; i < set.size(); ++i) all[i] = set.at(i);
  return all;
}

TEST(IndexSets, AgreeWithAListOfTheirMembers) {
  for (int seed = 0; seed < 500; ++seed) {
    auto next = [&, at = 0](int count) mutable {
      return static_cast<int>(random_bits(seed, at++) % count);
    };
    IndexSet set{next(30), 30 + next(60), 1 + next(9), 1 + next(5)};
    set.place = next(set.period);
    std::vector<int> list;
    for (int index = set.begin; index < set.end; ++index) {
      if (index / set.block % set.period == set.place) list.push_back(index);
    }
    ASSERT_EQ(members(set), list) << seed;

    const int first = next(100);
    const int last = first + next(40);
    const auto from = std::lower_bound(list.begin(), list.end(), first);
    EXPECT_EQ(set.position(first), from - list.begin()) << seed;
    EXPECT_EQ(members(set.within(first, last)),
              std::vector(from, std::lower_bound(from, list.end(), last)))
        << seed;
    const auto at = [&](int i) { return list.begin() + std::min(i, set.size()); };
    EXPECT_EQ(members(set.between(first / 4, last / 4)), std::vector(at(first / 4), at(last / 4)))
        << seed;
  }
}

TEST(IndexSets, DoNotOverflowNearTheirLimit) {
  constexpr int most = 1 << 30;
  const IndexSet set{0, most, most / 2, 1000, 1};
  EXPECT_EQ(set.size(), most / 2);
  EXPECT_EQ(set.at(most / 2 - 1), most - 1);
}

}  // namespace
}  // namespace kiln::support
