#include "checker/planners/search/boxes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "checker/planners/search/box_search.h"
#include "checker/planners/search/bundles.h"
#include "checker/planners/search/glue_search.h"
#include "checker/planners/search/skyline.h"
#include "checker/planners/search/sweep_search.h"
#include "checker/planners/search/valley_search.h"
#include "tests/checker/planners/search/instances.h"

namespace memreuse::search {
namespace {

bool Collide(const Box& a, Height at_a, const Box& b, Height at_b) {
  return a.first < b.end && b.first < a.end && at_a < at_b + b.size && at_b < at_a + a.size;
}

testing::AssertionResult IsPacking(const std::vector<Box>& boxes, const Packing& packing) {
  Height height = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Height at = packing.offsets[i];
    height = std::max(height, at + boxes[i].size);
    if (at < 0 || at % boxes[i].grid.step != boxes[i].grid.phase) {
      return testing::AssertionFailure() << "box " << i << " is off its grid";
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (Collide(boxes[i], at, boxes[j], packing.offsets[j])) {
        return testing::AssertionFailure() << "boxes " << i << " and " << j << " collide";
      }
    }
  }
  if (height != packing.height) return testing::AssertionFailure() << "the height is " << height;
  return testing::AssertionSuccess();
}

// Tries every offset of every box.
bool FitsByBruteForce(const std::vector<Box>& boxes, Height capacity,
                      std::vector<Height> offsets = {}) {
  const std::size_t next = offsets.size();
  if (next == boxes.size()) return true;
  const Box& box = boxes[next];
  offsets.push_back(0);
  for (Height at = box.grid.phase; at + box.size <= capacity; at += box.grid.step) {
    bool free = true;
    for (std::size_t i = 0; i < next && free; ++i) free = !Collide(box, at, boxes[i], offsets[i]);
    offsets.back() = at;
    if (free && FitsByBruteForce(boxes, capacity, offsets)) return true;
  }
  return false;
}

enum class Grids : std::uint8_t { kNone, kUniform, kMixed };

// Every step is filled nearly to one load. Half begin with a variant of AwkwardBoxes(), since by
// chance alone the peak is hardly ever out of reach.
std::vector<Box> CrowdedBoxes(Grids grids, Random& random) {
  const auto below = [&](Height count) { return static_cast<Height>(random.Below(count)); };
  const bool awkward = random.OneIn(2);
  const Height steps = awkward ? 7 : 3 + below(6);
  const Height most = awkward ? 8 : 4 + below(4);
  std::vector<Box> seeds = awkward ? AwkwardBoxes() : std::vector<Box>();
  std::vector<Height> loads(steps, 0);
  std::vector<Box> boxes;
  for (int tries = 0; tries < 200 && boxes.size() < 10; ++tries) {
    Box box{.first = below(steps), .size = 1 + below(4)};
    box.end = std::min(steps, box.first + 1 + below(3));
    if (!seeds.empty()) {
      box = {seeds.back().first + 1, seeds.back().end + 1, 2 * seeds.back().size - below(8) / 7};
      seeds.pop_back();
    }
    if (*std::max_element(loads.begin() + box.first, loads.begin() + box.end) + box.size > most)
      continue;
    for (Height step = box.first; step < box.end; ++step) loads[step] += box.size;
    if (grids == Grids::kUniform) box = {box.first, box.end, 3 * box.size - below(3), {3}};
    if (grids == Grids::kMixed) {
      box.grid.step = 1 + below(3);
      box.grid.phase = random.OneIn(4) ? below(box.grid.step) : 0;
    }
    boxes.push_back(box);
  }
  std::ranges::sort(boxes);
  return boxes;
}

class ValleySearchOnGrids : public testing::TestWithParam<Grids> {};

TEST_P(ValleySearchOnGrids, AgreesWithBruteForceAtEveryCapacity) {
  int proofs_beyond_the_bound = 0;
  for (int seed = 0; seed < Seeds(200); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WorkBudget budget;
    const std::vector<Box> boxes = CrowdedBoxes(GetParam(), random);
    const Boxes prepared(boxes);
    ValleySearch search(prepared, random, budget);
    Height capacity = prepared.lower_bound() - 1;
    for (; search.Solve(capacity, {.dead_ends = 1'000'000}) == Outcome::kImpossible; ++capacity) {
      std::vector<Box> culprits;
      for (const int index : NarrowCulprits(boxes, search.Culprits(), capacity))
        culprits.push_back(boxes[index]);
      std::ranges::sort(culprits);
      ASSERT_FALSE(FitsByBruteForce(culprits, capacity));
      if (capacity >= prepared.lower_bound()) ++proofs_beyond_the_bound;
    }
    ASSERT_TRUE(IsPacking(boxes, search.packing()));
    ASSERT_EQ(search.packing().height, capacity);
    ASSERT_EQ(prepared.RoundDown(capacity), capacity);
    ASSERT_EQ(prepared.RoundUp(prepared.RoundDown(capacity - 1) + 1), capacity);
  }
  EXPECT_GT(proofs_beyond_the_bound, 20);
}

INSTANTIATE_TEST_SUITE_P(All, ValleySearchOnGrids,
                         testing::Values(Grids::kNone, Grids::kUniform, Grids::kMixed));

// A false proof of impossibility would show here, on instances too large for brute force.
TEST(ValleySearch, FindsPerfectPackings) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WorkBudget budget;
    const std::vector<Box> boxes =
        seed % 2 == 0 ? SlicedRectangle(60, random) : BuiltWall(8, random);
    const Boxes prepared(boxes);
    ValleySearch search(prepared, random, budget);
    ASSERT_EQ(search.Solve(kPerfectHeight, {.dead_ends = 300, .starts = 1000}), Outcome::kFound);
    EXPECT_TRUE(IsPacking(boxes, search.packing()));
  }
}

TEST(Skyline, GivesAWholePackingEvenWithoutTime) {
  for (const std::uint64_t limit : {std::uint64_t{0}, WorkBudget::kUnlimited}) {
    for (int seed = 0; seed < 100; ++seed) {
      Random random(seed);
      WorkBudget budget(nullptr, limit);
      const std::vector<Box> boxes = CrowdedBoxes(static_cast<Grids>(seed % 3), random);
      const Boxes prepared(boxes);

      EXPECT_TRUE(IsPacking(boxes, FirstPacking(prepared, budget))) << seed;
    }
  }
}

TEST(Coalesce, KeepsPackingsValidAndCollapsesSlices) {
  for (int seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WorkBudget budget;
    const std::vector<Box> boxes = seed < 10 ? SlicedRectangle(100, random)
                                             : CrowdedBoxes(static_cast<Grids>(seed % 3), random);
    Bundles bundles{.boxes = boxes};
    for (int i = 0; i < std::ssize(boxes); ++i) bundles.locations.push_back({i, 0});
    Coalesce(bundles, random, budget);
    const Boxes coalesced(bundles.boxes);

    EXPECT_TRUE(IsPacking(boxes, bundles.Unpack(FirstPacking(coalesced, budget))));
    if (seed >= 10) continue;
    EXPECT_EQ(coalesced.lower_bound(), kPerfectHeight);
    EXPECT_LT(coalesced.count(), 50);
  }
}

// The same boxes, with sizes that need padding to an alignment of 8.
std::vector<Box> WithPadding(std::vector<Box> boxes, Random& random) {
  for (Box& box : boxes)
    box = {box.first, box.end, 8 * box.size - static_cast<Height>(random.Below(8)), {8}};
  return boxes;
}

std::optional<Packing> SweepToTheEnd(const Boxes& boxes, Random& random) {
  WorkBudget budget(nullptr, 100'000'000);
  SweepSearch search(boxes, random, budget);
  while (search.promising() && !budget.Exhausted()) {
    if (std::optional<Packing> packing = search.Attempt()) return packing;
  }
  return std::nullopt;
}

TEST(SweepSearch, FindsPerfectPackingsWithAndWithoutHolesAndPadding) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<Box> boxes = Pinwheels(100, random);
    if (seed % 2 == 1) boxes = WithHoles(boxes);
    if (seed >= 4) boxes = WithPadding(boxes, random);
    const std::optional<Packing> packing = SweepToTheEnd(Boxes(boxes), random);

    ASSERT_TRUE(packing);
    EXPECT_TRUE(IsPacking(boxes, *packing));
    EXPECT_LE(packing->height, (seed >= 4 ? 8 : 1) * kPerfectHeight);
  }
}

TEST(SweepSearch, GivesOnlyValidPackingsOfCrowdedBoxes) {
  int found = 0;
  for (int seed = 0; seed < Seeds(600); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<Box> boxes = CrowdedBoxes(static_cast<Grids>(seed % 3), random);
    const Boxes prepared(boxes);
    const std::optional<Packing> packing = SweepToTheEnd(prepared, random);
    if (!packing) continue;
    ++found;
    ASSERT_TRUE(IsPacking(boxes, *packing));
    ASSERT_LE(packing->height, std::ranges::max(prepared.loads()));
  }
  EXPECT_GT(found, 100);
}

TEST(SweepSearch, GivesUpWhereAWiderBeamWouldNotHelp) {
  Random random(0);
  WorkBudget budget;
  const Boxes boxes(AwkwardBoxes());
  SweepSearch search(boxes, random, budget);
  for (int direction = 0; direction < 2; ++direction) {
    ASSERT_TRUE(search.promising());
    EXPECT_FALSE(search.Attempt());
  }
  EXPECT_FALSE(search.promising());
}

TEST(GlueSearch, MendsWrongStepsAndKeepsPackingsValid) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WorkBudget budget;
    std::vector<Box> boxes = SlicedRectangle(800, random);
    if (seed % 2 == 1) boxes = WithPadding(boxes, random);
    const Boxes prepared(boxes);
    GlueSearch search(prepared, random, budget);
    const auto pack = [&] {
      const Bundles bundles = search.bundles();
      return bundles.Unpack(FirstPacking(Boxes(bundles.boxes), budget));
    };

    search.Improve(0);
    EXPECT_GT(search.count(), 1);
    EXPECT_TRUE(IsPacking(boxes, pack()));
    search.Improve(50'000'000);
    EXPECT_EQ(search.count(), 1);
    EXPECT_TRUE(IsPacking(boxes, pack()));
  }
}

TEST(Boxes, BoundCountsAllPaddingButTheTopBoxs) {
  const Boxes boxes(std::vector<Box>{{0, 2, 10, {16}}, {1, 3, 17, {16}}, {1, 2, 16, {16}}});
  EXPECT_EQ(boxes.lower_bound(), 16 + 16 + 17);
}

}  // namespace
}  // namespace memreuse::search
