#include "checker/planners/search/partial_packing.h"

#include <algorithm>
#include <numeric>

namespace memreuse::search {
namespace {

// Wider basins are not examined: they seldom fail, and would make each step cost the whole graph.
constexpr int kWidestBasin = 256;

}  // namespace

void PartialPacking::Reset(Height capacity) {
  capacity_ = capacity;
  ceiling_ = Grid{boxes_.unit()}.Align(capacity);
  offsets_.assign(boxes_.count(), -1);
  floors_.assign(boxes_.sections(), 0);
  remaining_ = boxes_.loads();
  contained_.assign(boxes_.sections() + 1, 0);
  crossing_.assign(boxes_.sections() + 1, 0);
  toppers_.assign(boxes_.sections() + 1, 0);
  all_may_top_ = true;
  for (int i = 0; i < boxes_.count(); ++i) {
    const Boxes::Item& item = boxes_.items()[i];
    ++crossing_[item.first + 1];
    --crossing_[item.end];
    if (MayTop(i)) {
      ++toppers_[item.first];
      --toppers_[item.end];
    } else {
      all_may_top_ = false;
    }
  }
  std::partial_sum(crossing_.begin(), crossing_.end(), crossing_.begin());
  std::partial_sum(toppers_.begin(), toppers_.end(), toppers_.begin());
}

bool PartialPacking::Place(int item, WorkBudget& budget, DeadEnd& dead_end) {
  const Boxes::Item box = boxes_.items()[item];
  const Height floor = floors_[box.first];
  const Height offset = box.grid.Align(floor);
  const Height top = offset + box.padded;
  const bool loses_topper = !all_may_top_ && MayTop(item);
  offsets_[item] = offset;
  for (int section = box.first; section < box.end; ++section) {
    floors_[section] = top;
    remaining_[section] -= box.padded;
    --crossing_[section];
  }
  ++crossing_[box.first];
  budget.Spend(2 * (box.end - box.first));
  if (loses_topper) {
    for (int section = box.first; section < box.end; ++section) --toppers_[section];
  }
  dead_end = {{box.first, box.end}, box.first};
  if (offset + box.size > capacity_) return false;
  if (loses_topper || offset > floor) {
    for (; dead_end.section < box.end; ++dead_end.section) {
      if (!Finished(dead_end.section) && top > Room(dead_end.section)) return false;
    }
  }
  return LeftBasinsFill(box.first, top, budget, dead_end) &&
         RightBasinsFill(box.end, top, budget, dead_end);
}

void PartialPacking::Unplace(int item, Height floor) {
  const Boxes::Item box = boxes_.items()[item];
  offsets_[item] = -1;
  for (int section = box.first; section < box.end; ++section) {
    floors_[section] = floor;
    remaining_[section] += box.padded;
    ++crossing_[section];
  }
  --crossing_[box.first];
  if (all_may_top_ || !MayTop(item)) return;
  for (int section = box.first; section < box.end; ++section) ++toppers_[section];
}

void PartialPacking::SetFloor(Sections at, Height floor) {
  std::fill(floors_.begin() + at.first, floors_.begin() + at.end, floor);
}

// A new box is a wall for the lower ground beside it. That ground is flooded level by level.
bool PartialPacking::LeftBasinsFill(int edge, Height top, WorkBudget& budget, DeadEnd& dead_end) {
  Sections basin{edge, edge};
  contained_[edge] = 0;
  for (Height level = LeftWall(basin); level < top;) {
    while (LeftWall(basin) <= level) {
      if (basin.width() == kWidestBasin) return true;
      contained_[--basin.first] = 0;
      AddContained(basin.first, edge);
      budget.Spend(8);
    }
    if (!Joined(basin.first)) return true;
    level = std::min(top, LeftWall(basin));
    budget.Spend(basin.width());
    if (!BasinFills(basin, level, dead_end)) return false;
  }
  return true;
}

bool PartialPacking::RightBasinsFill(int edge, Height top, WorkBudget& budget, DeadEnd& dead_end) {
  Sections basin{edge, edge};
  for (Height level = RightWall(basin); level < top;) {
    while (RightWall(basin) <= level) {
      if (basin.width() == kWidestBasin) return true;
      ++basin.end;
      budget.Spend(1);
    }
    if (!Joined(basin.end)) return true;
    level = std::min(top, RightWall(basin));
    std::fill(contained_.begin() + edge, contained_.begin() + basin.end + 1, 0);
    for (int section = edge; section < basin.end; ++section) AddContained(section, basin.end);
    budget.Spend(8 * basin.width());
    if (!BasinFills(basin, level, dead_end)) return false;
  }
  return true;
}

void PartialPacking::AddContained(int section, int end) {
  const std::vector<Boxes::Item>& items = boxes_.items();
  const int last = boxes_.FirstFrom(section + 1);
  for (int i = boxes_.FirstFrom(section); i < last && items[i].end <= end; ++i) {
    if (Placed(i)) continue;
    contained_[section] += items[i].padded;
    contained_[items[i].end] -= items[i].padded;
  }
}

// Boxes that reach out of the basin lie above its walls, so they must fit there.
bool PartialPacking::BasinFills(Sections basin, Height level, DeadEnd& dead_end) const {
  Height contained = 0;
  for (int section = basin.first; section < basin.end; ++section) {
    contained += contained_[section];
    if (level > Room(section) + contained && contained < remaining_[section]) {
      dead_end = {WithWalls(basin), section};
      return false;
    }
  }
  return true;
}

}  // namespace memreuse::search
