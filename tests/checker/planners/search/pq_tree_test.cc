#include "checker/planners/search/pq_tree.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "tests/checker/planners/search/instances.h"

namespace memreuse::search {
namespace {

using LabelOrders = std::set<std::vector<int>>;

constexpr int kLabelsInPlay = 64;

LabelOrders ReplaceInEach(const LabelOrders& orders, const std::vector<int>& old,
                          std::vector<int> fresh) {
  LabelOrders result;
  for (std::vector<int> order : orders) {
    const auto first = std::ranges::find_first_of(order, old);
    if (!std::is_permutation(old.begin(), old.end(), first)) continue;
    const auto at = order.erase(first, first + std::ssize(old));
    const auto inserted = order.insert(at, fresh.begin(), fresh.end());
    do {
      result.insert(order);
    } while (std::next_permutation(inserted, inserted + std::ssize(fresh)));
  }
  return result;
}

std::vector<PqTree::Run> RunsInEach(const LabelOrders& orders, int label,
                                    const std::vector<PqTree::Role>& roles) {
  std::set<PqTree::Run> runs;
  for (const std::vector<int>& order : orders) {
    for (std::size_t first = 0; first < order.size(); ++first) {
      if (first > 0 && !roles[order[first - 1]].ends) continue;
      PqTree::Run run = 0;
      for (std::size_t last = first; last < order.size() && roles[order[last]].bit != 0; ++last) {
        run |= roles[order[last]].bit;
        const bool ends = last + 1 == order.size() || roles[order[last + 1]].ends;
        if (ends && (run & roles[label].bit) != 0) runs.insert(run);
      }
    }
  }
  return {runs.begin(), runs.end()};
}

void ExpectSameOrders(const PqTree& tree, const LabelOrders& orders, Random& random) {
  const std::vector<int>& order =
      *std::next(orders.begin(), static_cast<std::ptrdiff_t>(random.Below(orders.size())));
  std::vector<Height> keys(kLabelsInPlay);
  std::vector<PqTree::Role> roles(kLabelsInPlay);
  for (int i = 0; i < std::ssize(order); ++i) {
    keys[order[i]] = i;
    roles[order[i]] = {random.OneIn(3) ? 0 : PqTree::Run{1} << i, random.OneIn(2)};
  }
  EXPECT_EQ(tree.SortedBy(keys), order);

  const int label = order[random.Below(order.size())];
  roles[label].bit = PqTree::Run{1} << keys[label];
  WorkBudget budget;
  EXPECT_EQ(tree.RunsWith(label, roles, budget), RunsInEach(orders, label, roles));
}

TEST(PqTree, AgreesWithAListOfAllItsOrders) {
  int refusals = 0;
  for (int seed = 0; seed < Seeds(50); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    PqTree tree(std::vector{0});
    LabelOrders orders = {{0}};
    for (int next = 1; next + 3 <= kLabelsInPlay;) {
      std::vector<int> old = *orders.begin();
      std::vector<int> fresh(old.size() < 8 && orders.size() < 100 ? 2 + random.Below(2) : 1);
      for (int& label : fresh) label = next++;
      Shuffle(old, random);
      old.resize(std::min<std::size_t>(old.size(), 1 + random.Below(3)));
      LabelOrders expected = ReplaceInEach(orders, old, fresh);
      std::optional<PqTree> replaced = tree.Replace(old, fresh);

      ASSERT_EQ(replaced.has_value(), !expected.empty());
      if (!replaced) {
        ++refusals;
        continue;
      }
      tree = std::move(*replaced);
      orders = std::move(expected);
      ExpectSameOrders(tree, orders, random);
    }
  }
  EXPECT_GT(refusals, 50);
}

TEST(PqTree, HashesItsOrdersAndNotHowTheyAreWritten) {
  const PqTree all(std::vector{0, 1, 2});
  const PqTree paired = *PqTree(std::vector{0, 3}).Replace(std::vector{3}, std::vector{1, 2});

  EXPECT_EQ(all.Hash(), PqTree(std::vector{2, 0, 1}).Hash());
  EXPECT_EQ(paired.Hash(), all.Replace(std::vector{2, 1}, std::vector{2, 1})->Hash());
  EXPECT_NE(paired.Hash(), all.Hash());
  EXPECT_EQ(paired.Freedom(), ScaledLog(4));
}

}  // namespace
}  // namespace memreuse::search
