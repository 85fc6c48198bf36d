// A submitted plan under repair: where each rigid group of storages is now, and where it was.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/layout.h"
#include "checker/planners/problem.h"
#include "checker/planners/search/boxes.h"

namespace memreuse::fix {

using search::Height;

struct MovableGroup {
  // The problem's group, but as the submitted plan spaces it and with what that reserves, until
  // this is found to break a constraint.
  Group shape;
  std::optional<Height> offset;     // None while it has no place.
  std::vector<Height> old_offsets;  // Offsets that leave members where they were, best first.
  bool reshaped = false;

  // What it needs between its offset and the end of its arena.
  Height size() const { return static_cast<Height>(shape.size + shape.over_read); }
  bool Unmoved() const { return !old_offsets.empty() && offset == old_offsets.front(); }
};

class WorkingPlan {
 public:
  explicit WorkingPlan(const Problem& problem);

  const Problem& problem() const { return problem_; }
  std::vector<MovableGroup>& movables() {
    return movables_;
  }  // One for each of the problem's groups.

  // Whether the submitted plan leaves out what it must place, or has it in the wrong arena.
  bool Misplaced(GroupId id) const;
  // Takes the group out, and gives it the problem's own spacing and alignment.
  void Reshape(GroupId id);
  // For a tensor that belongs to no group. False if there is no entry left to drop.
  bool DropPlacement(TensorId tensor);

  // The submitted plan with these addresses, its entries in their order. Each arena that states a
  // size gets its entry in `sizes`, or its highest end if that is more. Syncs are left out.
  Plan Render(std::span<const Height> sizes) const;

 private:
  void Adopt(MovableGroup& movable) const;
  std::vector<Placement> RenderPlacements() const;
  void FitSlots(Plan& plan, std::span<const Height> sizes) const;

  const Problem& problem_;
  Layout submitted_;
  std::vector<MovableGroup> movables_;
  std::vector<bool> dropped_;  // By tensor.
};

}  // namespace memreuse::fix
