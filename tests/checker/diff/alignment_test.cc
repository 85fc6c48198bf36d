#include "checker/diff/alignment.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "checker/support/subsequence.h"

namespace memreuse::diff {
namespace {

std::size_t PlainEditDistance(const std::vector<Label>& a, const std::vector<Label>& b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(cost[i - 1][j], cost[i][j - 1]) + 1;
      if (a[i - 1].loose == b[j - 1].loose) {
        cost[i][j] = std::min(cost[i][j], cost[i - 1][j - 1] + (a[i - 1].exact != b[j - 1].exact));
      }
    }
  }
  return cost[a.size()][b.size()];
}

std::vector<Label> RandomLabels(std::mt19937& random, std::size_t count) {
  std::vector<Label> labels(count);
  for (Label& label : labels) {
    label.exact = random() % 6;
    label.loose = label.exact / 2;
  }
  return labels;
}

// Also expects the pairs to rise and to be alike.
std::size_t AlignedEdits(const std::vector<Label>& a, const std::vector<Label>& b) {
  const std::vector<IndexPair> pairs = Align(a, b);
  std::size_t edits = a.size() + b.size() - 2 * pairs.size();
  IndexPair next;
  for (const auto& [i, j] : pairs) {
    EXPECT_TRUE(i >= next.first && j >= next.second);
    EXPECT_EQ(a.at(i).loose, b.at(j).loose);
    edits += a[i].exact != b[j].exact;
    next = {i + 1, j + 1};
  }
  return edits;
}

TEST(Alignment, NeedsAsFewEditsAsTheQuadraticMethod) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const std::vector<Label> a = RandomLabels(random, random() % 12);
    const std::vector<Label> b = RandomLabels(random, random() % 12);
    ASSERT_EQ(AlignedEdits(a, b), PlainEditDistance(a, b)) << "round " << round;
  }
}

TEST(Alignment, StaysNearTheBestPastItsAllowanceOfEdits) {
  std::mt19937 random(2);
  const std::vector<Label> a = RandomLabels(random, 1200);
  const std::vector<Label> b = RandomLabels(random, 1100);
  const std::size_t best = PlainEditDistance(a, b);
  ASSERT_GT(best, 512U);
  EXPECT_LE(AlignedEdits(a, b), best + best / 10);
}

TEST(Alignment, FindsALongestStrictRise) {
  const std::vector<std::int64_t> values = {5, 1, 2, 2, 9, 3, 0, 4};
  EXPECT_EQ(LongestIncreasingSubsequence(values), (std::vector<std::size_t>{1, 3, 5, 7}));
  EXPECT_TRUE(LongestIncreasingSubsequence(std::vector<int>()).empty());
}

}  // namespace
}  // namespace memreuse::diff
