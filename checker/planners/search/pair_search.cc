#include "checker/planners/search/pair_search.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

namespace memreuse::search {

Outcome PairSearch::Solve(Height capacity, std::uint64_t work) {
  capacity_ = capacity;
  work_limit_ = budget_.spent() + work;
  decisions_.assign(model_.count(), {});
  std::vector<Height> offsets;
  for (int block = 0; block < model_.count(); ++block) {
    offsets.push_back(model_.hull(block).grid.phase);
    if (offsets.back() + model_.HeadroomOf(block) > capacity) return Outcome::kImpossible;
  }
  return Descend(offsets, 0);
}

Outcome PairSearch::Descend(const std::vector<Height>& offsets, int depth) {
  constexpr int kDeepest = 1500;  // Keeps the stack small.
  // The clash that is worst however it is resolved is taken first.
  std::array<Decision, 2> ways;
  Height worst = -1;
  Height height = 0;
  for (int block = 0; block < model_.count(); ++block) {
    height = std::max(height, offsets[block] + model_.hull(block).size);
    const std::span<const Neighbour> row = neighbours_.Of(block);
    budget_.Spend(10 + row.size());
    for (const auto& [other, distances] : row) {
      if (other > block) break;
      if (!distances.Holds(offsets[block] - offsets[other])) continue;
      const Height top = offsets[other] + distances.high + model_.hull(block).size;
      const Height other_top = offsets[block] - distances.low + model_.hull(other).size;
      if (std::min(top, other_top) <= worst) continue;
      worst = std::min(top, other_top);
      ways = {{{other, block, distances.high}, {block, other, -distances.low}}};
      if (other_top < top) std::swap(ways[0], ways[1]);
    }
  }
  if (Spent() || depth == kDeepest) return Outcome::kGaveUp;
  if (worst < 0) {
    packing_ = {offsets, height};
    return Outcome::kFound;
  }
  if (random_.OneIn(4)) std::swap(ways[0], ways[1]);
  for (const Decision& way : ways) {
    std::vector<Height> lifted = offsets;
    decisions_[way.below].push_back(way);
    Outcome outcome = Lift(lifted, way);
    if (outcome == Outcome::kFound) outcome = Descend(lifted, depth + 1);
    decisions_[way.below].pop_back();
    if (outcome != Outcome::kImpossible) return outcome;
  }
  return Outcome::kImpossible;
}

// Raises blocks until all decisions hold again.
Outcome PairSearch::Lift(std::vector<Height>& offsets, const Decision& decision) {
  struct Push {
    Decision along;
    Height path = 0;  // The sum of the distances from `decision.below` to `along.below`.
  };
  std::deque<Push> pushes = {{decision}};
  for (; !pushes.empty(); pushes.pop_front()) {
    budget_.Spend(20);
    if (Spent()) return Outcome::kGaveUp;
    const auto [along, path] = pushes.front();
    const Height least = offsets[along.below] + along.distance;
    if (least <= offsets[along.above]) continue;
    // It would have to lie above itself.
    if (along.above == decision.below && path + along.distance > 0) return Outcome::kImpossible;
    const Box& hull = model_.hull(along.above);
    offsets[along.above] = hull.grid.Align(least);
    if (offsets[along.above] + model_.HeadroomOf(along.above) > capacity_)
      return Outcome::kImpossible;
    for (const Decision& next : decisions_[along.above])
      pushes.push_back({next, path + along.distance});
  }
  return Outcome::kFound;
}

Height DrawCliqueBound(const ArenaModel& model, Neighbours& neighbours, Random& random,
                       WorkBudget& budget, std::vector<int>& clique) {
  const Ranking ranking{0, 100, static_cast<int>(random.Below(4 * Ranking::kDoubling))};
  std::vector<int> clashes(model.count(), 0);  // With members of the clique.
  std::vector<Box> together;
  clique.clear();
  budget.Spend(model.count());
  for (int block = static_cast<int>(random.Below(model.count())); block >= 0;) {
    const Box& hull = model.hull(block);
    clique.push_back(block);
    together.push_back({0, 1, hull.size, hull.grid});
    const std::span<const Neighbour> row = neighbours.Of(block);
    budget.Spend(100 + 5 * row.size());
    block = -1;
    std::int64_t best_priority = -1;
    for (const auto& [other, distances] : row) {
      const Height size = model.hull(other).size;
      if (distances.low > -hull.size || distances.high < size) continue;
      if (++clashes[other] < std::ssize(clique)) continue;
      const std::int64_t priority = ranking.PriorityOf(1, size, random);
      if (priority <= best_priority) continue;
      best_priority = priority;
      block = other;
    }
  }
  return Boxes(together).lower_bound();
}

}  // namespace memreuse::search
