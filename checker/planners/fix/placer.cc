#include "checker/planners/fix/placer.h"

#include <algorithm>
#include <utility>

namespace memreuse::fix {

Placer::Placer(WorkingPlan& plan, const search::Separations& separations,
               std::span<const Height> sizes, search::WorkBudget& work_budget)
    : movables_(plan.movables()),
      separations_(separations),
      sizes_(sizes.begin(), sizes.end()),
      work_budget_(work_budget) {}

bool Placer::FindObstacles(GroupId id, Avoid avoid) {
  const Group& shape = movables_[id].shape;
  std::vector<search::OpenInterval> distances;
  obstacles_.clear();
  work_budget_.Spend(6 * movables_.size());
  for (GroupId other = 0; other < movables_.size(); ++other) {
    const MovableGroup& movable = movables_[other];
    if (other == id || !movable.offset || movable.shape.arena != shape.arena ||
        search::Apart(shape.lifetime, movable.shape.lifetime))
      continue;
    if (work_budget_.Exhausted()) return false;
    work_budget_.Spend(20);
    separations_.OfGroups(shape, movable.shape, distances, work_budget_,
                          avoid == Avoid::kOverlapsAndRaces);
    for (const search::OpenInterval range : distances) {
      obstacles_.push_back({other, {*movable.offset + range.low, *movable.offset + range.high}});
    }
  }
  work_budget_.Spend(80 * obstacles_.size());
  return true;
}

std::optional<Height> Placer::FreeOldOffset(const MovableGroup& movable) const {
  for (const Height old_offset : movable.old_offsets) {
    const auto blocks = [old_offset](const Obstacle& obstacle) {
      return obstacle.offsets.Holds(old_offset);
    };
    if (old_offset + movable.size() <= sizes_[movable.shape.arena] &&
        std::ranges::none_of(obstacles_, blocks))
      return old_offset;
  }
  return std::nullopt;
}

Height Placer::LowestFree(const MovableGroup& movable) const {
  std::vector<search::OpenInterval> ranges;
  ranges.reserve(obstacles_.size());
  for (const Obstacle& obstacle : obstacles_) ranges.push_back(obstacle.offsets);
  return search::LowestOutside(ranges, search::GridOf(movable.shape));
}

bool Placer::MoveToFreeSpace(GroupId id, Avoid avoid) {
  MovableGroup& movable = movables_[id];
  if (!FindObstacles(id, avoid)) return false;
  const Height offset = FreeOldOffset(movable).value_or(LowestFree(movable));
  if (offset + movable.size() > sizes_[movable.shape.arena]) return false;
  movable.offset = offset;
  return true;
}

bool Placer::PlaceByGrowing(GroupId id, Avoid avoid) {
  if (MoveToFreeSpace(id, avoid)) return true;
  if (work_budget_.Exhausted()) return false;
  MovableGroup& movable = movables_[id];
  movable.offset = LowestFree(movable);
  sizes_[movable.shape.arena] = *movable.offset + movable.size();
  return true;
}

void Placer::PlaceOnTop(std::span<const GroupId> waiting) {
  if (waiting.empty()) return;
  std::vector<Height> tops(sizes_.size(), 0);
  for (const MovableGroup& movable : movables_) {
    Height& top = tops[movable.shape.arena];
    if (movable.offset) top = std::max(top, *movable.offset + movable.size());
  }
  for (const GroupId id : waiting) {
    MovableGroup& movable = movables_[id];
    Height& top = tops[movable.shape.arena];
    movable.offset = static_cast<Height>(movable.shape.Align(top));
    top = *movable.offset + movable.size();
    sizes_[movable.shape.arena] = std::max(sizes_[movable.shape.arena], top);
  }
}

// Among the offsets at which the group touches another or an end of the arena, one whose obstacles
// cost least.
std::optional<Height> Placer::CheapestOffset(const MovableGroup& movable,
                                             const std::vector<std::int64_t>& costs) {
  const search::Grid grid = search::GridOf(movable.shape);
  const Height last = sizes_[movable.shape.arena] - movable.size();
  std::vector<Height> offsets = movable.old_offsets;
  offsets.push_back(grid.phase);
  offsets.push_back(grid.Align(last - grid.step + 1));
  std::vector<std::pair<Height, std::int64_t>> changes;
  for (const Obstacle& obstacle : obstacles_) {
    offsets.push_back(grid.Align(obstacle.offsets.high));
    offsets.push_back(grid.Align(obstacle.offsets.low - grid.step + 1));
    changes.emplace_back(obstacle.offsets.low + 1, costs[obstacle.movable]);
    changes.emplace_back(obstacle.offsets.high, -costs[obstacle.movable]);
  }
  work_budget_.Spend(80 * offsets.size());
  std::ranges::sort(offsets);
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  std::ranges::sort(changes);
  std::optional<Height> best;
  std::int64_t best_cost = 0;
  std::uint64_t ties = 0;
  std::int64_t cost = 0;
  auto change = changes.begin();
  for (const Height offset : offsets) {
    if (offset > last) break;
    for (; change != changes.end() && change->first <= offset; ++change) cost += change->second;
    if (!best || cost < best_cost) {
      best_cost = cost;
      ties = 0;
    }
    if (cost == best_cost && random_.OneIn(++ties)) best = offset;
  }
  return best;
}

bool Placer::PlaceByDisplacing(std::vector<GroupId> waiting, Avoid avoid) {
  // Pushing out what has not moved yet costs more, and so does pushing out the same group again.
  constexpr std::int64_t kCostUnmoved = 4;
  if (work_budget_.Exhausted()) return false;
  work_budget_.Spend(10 * movables_.size());
  std::vector<std::optional<Height>> before;
  std::vector<std::int64_t> costs;
  for (const MovableGroup& movable : movables_) {
    before.push_back(movable.offset);
    costs.push_back(movable.Unmoved() ? kCostUnmoved : 1);
  }
  for (std::size_t steps = 200 + 10 * waiting.size();
       !waiting.empty() && steps > 0 && !work_budget_.Exhausted(); --steps) {
    const auto largest =
        std::ranges::max_element(waiting, {}, [&](GroupId id) { return movables_[id].size(); });
    const GroupId id = *largest;
    if (MoveToFreeSpace(id, avoid)) {
      waiting.erase(largest);
      continue;
    }
    const std::optional<Height> offset = CheapestOffset(movables_[id], costs);
    if (!offset || work_budget_.Exhausted()) break;
    waiting.erase(largest);
    movables_[id].offset = offset;
    costs[id] += kCostUnmoved;
    for (const Obstacle& obstacle : obstacles_) {
      if (!obstacle.offsets.Holds(*offset)) continue;
      movables_[obstacle.movable].offset.reset();
      waiting.push_back(obstacle.movable);
    }
  }
  if (waiting.empty()) return true;
  for (GroupId id = 0; id < movables_.size(); ++id) movables_[id].offset = before[id];
  return false;
}

void Placer::UndoNeedlessMoves() {
  for (bool any = true; any;) {
    any = false;
    for (GroupId id = 0; id < movables_.size() && !work_budget_.Exhausted(); ++id) {
      MovableGroup& movable = movables_[id];
      if (!movable.offset || movable.old_offsets.empty() || movable.Unmoved()) continue;
      if (!FindObstacles(id, Avoid::kOverlapsAndRaces)) return;
      if (FreeOldOffset(movable) != movable.old_offsets.front()) continue;
      movable.offset = movable.old_offsets.front();
      any = true;
    }
  }
}

}  // namespace memreuse::fix
