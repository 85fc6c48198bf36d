#include "checker/planners/search/box_search.h"

#include <algorithm>
#include <array>

#include "checker/planners/search/skyline.h"

namespace memreuse::search {
namespace {

constexpr std::array<Ranking, 3> kFirstRankings = {{{100, 1, 0}, {100, 50, 0}, {1, 100, 0}}};
constexpr std::uint64_t kSearchWorkPerGreedyWork = 16;
constexpr std::uint64_t kDeadEndsPerStart = 100;

}  // namespace

Height DrawTarget(Height lowest, Height highest, Random& random) {
  const std::uint64_t draw = random.Below(4);
  if (draw == 0) return lowest;
  if (draw == 1) return highest;
  const auto reach = static_cast<std::uint64_t>(highest - lowest) >> random.Below(4);
  return highest - static_cast<Height>(random.Below(reach + 1));
}

BoxSearch::BoxSearch(const Boxes& boxes, Random& random, WorkBudget& budget)
    : boxes_(boxes),
      random_(random),
      budget_(budget),
      sweeps_(boxes, random, budget),
      lower_bound_(boxes.lower_bound()) {}

bool BoxSearch::Settled(Height lowest, Height highest) const {
  if (greedy_packings_ == 0) return false;
  return best_ <= lowest || boxes_.RoundDown(std::min(highest, best_ - 1)) < lower_bound_;
}

std::optional<Packing> BoxSearch::Attempt(Height lowest, Height highest) {
  const std::uint64_t before = budget_.spent();
  std::optional<Packing> packing;
  if (greedy_packings_ < kFirstRankings.size() ||
      greedy_work_ * kSearchWorkPerGreedyWork < search_work_) {
    packing = PackGreedily();
    greedy_work_ += budget_.spent() - before;
  } else if (sweeps_.promising() && sweep_work_ < search_work_) {
    packing = sweeps_.Attempt();
    sweep_work_ += budget_.spent() - before;
  } else {
    packing = Search(lowest, highest);
    search_work_ += budget_.spent() - before;
  }
  if (!packing || packing->height >= best_) return std::nullopt;
  best_ = packing->height;
  return packing;
}

std::optional<Packing> BoxSearch::PackGreedily() {
  const Ranking ranking = greedy_packings_ < kFirstRankings.size()
                              ? kFirstRankings[greedy_packings_]
                              : Ranking::Draw(random_);
  ++greedy_packings_;
  return PackSkyline(boxes_, ranking, random_, budget_);
}

std::optional<Packing> BoxSearch::Search(Height lowest, Height highest) {
  highest = std::min(highest, best_ - 1);
  lowest = std::min(std::max(lowest, lower_bound_), highest);
  const Height target = search_ ? DrawTarget(lowest, highest, random_) : lowest;
  if (!search_) search_.emplace(boxes_, random_, budget_);
  // Rounding down must not take it to a height that is already ruled out.
  Height capacity = boxes_.RoundDown(target);
  if (capacity < lower_bound_) capacity = boxes_.RoundUp(lower_bound_);
  const Outcome outcome =
      search_->Solve(capacity, {.dead_ends = kDeadEndsPerStart * lengths_.Next(), .starts = 3});
  if (outcome == Outcome::kFound) return search_->packing();
  if (outcome == Outcome::kImpossible) {
    lower_bound_ = boxes_.RoundUp(capacity + 1);
    culprits_ = search_->Culprits();
  }
  return std::nullopt;
}

std::vector<int> NarrowCulprits(std::span<const Box> boxes, std::vector<int> suspects,
                                Height capacity) {
  constexpr std::uint64_t kWork = 100'000'000;
  WorkBudget budget(nullptr, kWork);
  Random random(0);
  std::stable_sort(suspects.begin(), suspects.end(),
                   [&](int a, int b) { return boxes[a].size > boxes[b].size; });
  // Where they are all there at once, the largest few will do, however many there are.
  Height total = 0;
  Box common = boxes[suspects.front()];
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    const Box& box = boxes[suspects[i]];
    common = {std::max(common.first, box.first), std::min(common.end, box.end)};
    total += box.size;
    if (common.first >= common.end || total <= capacity) continue;
    suspects.resize(i + 1);
    return suspects;
  }
  for (std::size_t spared = suspects.size(); spared-- > 0 && !budget.Exhausted();) {
    std::vector<Box> rest;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      if (i != spared) rest.push_back(boxes[suspects[i]]);
    }
    budget.Spend(200 * rest.size());
    const Boxes prepared(rest);
    if (prepared.lower_bound() > capacity ||
        ValleySearch(prepared, random, budget).Solve(capacity, {.dead_ends = 2000}) ==
            Outcome::kImpossible) {
      suspects.erase(suspects.begin() + static_cast<std::ptrdiff_t>(spared));
    }
  }
  return suspects;
}

}  // namespace memreuse::search
