// A packing in progress: the floor that the placed boxes make in each section, and what is still to
// go on top of it. It knows which states are hopeless, but not how to search.
#pragma once

#include <vector>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

struct Sections {
  int first = 0;
  int end = 0;

  int width() const { return end - first; }
  bool Meets(Sections other) const { return first < other.end && other.first < end; }
  void Include(Sections other) {
    if (other.first < first) first = other.first;
    if (other.end > end) end = other.end;
  }
};

// Why a state cannot be completed: it could not even if all outside `window` were cut away.
struct DeadEnd {
  Sections window;
  int section = 0;  // The one that overflows.
};

class PartialPacking {
 public:
  explicit PartialPacking(const Boxes& boxes) : boxes_(boxes) {}

  // Nothing is placed, and nothing may end above `capacity`.
  void Reset(Height capacity);

  Height floor(int section) const { return floors_[section]; }
  bool Finished(int section) const { return remaining_[section] == 0; }
  // The highest that the floor may be, if what remains is to fit. For an unfinished section.
  Height Room(int section) const {
    return (toppers_[section] > 0 ? ceiling_ : ceiling_ - boxes_.unit()) - remaining_[section];
  }
  // Whether an unplaced box lies in both this section and the one before.
  bool Joined(int section) const { return crossing_[section] > 0; }
  // The floors beside these sections. One that no unplaced box reaches is as good as endless.
  Height LeftWall(Sections at) const { return Joined(at.first) ? floors_[at.first - 1] : kNoLimit; }
  Height RightWall(Sections at) const { return Joined(at.end) ? floors_[at.end] : kNoLimit; }
  Sections WithWalls(Sections at) const {
    return {Joined(at.first) ? at.first - 1 : at.first, Joined(at.end) ? at.end + 1 : at.end};
  }

  bool Placed(int item) const { return offsets_[item] >= 0; }
  const std::vector<Height>& offsets() const { return offsets_; }
  // Whether it may take the last unit, which the capacity may cut short.
  bool MayTop(int item) const {
    return boxes_.items()[item].padded - boxes_.items()[item].size >= ceiling_ - capacity_;
  }
  // Whether a packing stays one when this box sinks below a pile that is no wider than itself.
  bool MaySink(int item) const {
    return boxes_.freely_stacked() && (all_may_top_ || !MayTop(item));
  }

  // Puts the item on its floor, which is level. Returns false, and says why, if that is hopeless.
  bool Place(int item, WorkBudget& budget, DeadEnd& dead_end);
  void Unplace(int item, Height floor);
  void SetFloor(Sections at, Height floor);

 private:
  bool LeftBasinsFill(int edge, Height top, WorkBudget& budget, DeadEnd& dead_end);
  bool RightBasinsFill(int edge, Height top, WorkBudget& budget, DeadEnd& dead_end);
  bool BasinFills(Sections basin, Height level, DeadEnd& dead_end) const;
  void AddContained(int section, int end);

  const Boxes& boxes_;
  Height capacity_ = 0;
  Height ceiling_ = 0;  // The capacity, rounded up to the unit.
  bool all_may_top_ = true;
  std::vector<Height> offsets_;
  std::vector<Height> floors_;
  std::vector<Height> remaining_;
  std::vector<int> crossing_;
  std::vector<int> toppers_;       // Unplaced boxes that MayTop().
  std::vector<Height> contained_;  // Scratch: changes in the bytes that lie wholly in a basin.
};

}  // namespace memreuse::search
