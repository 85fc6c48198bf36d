// Finds new places for a few groups of a working plan, within the arenas' sizes if it can. Each
// question about a group costs a pass over all of them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/planners/fix/working_plan.h"
#include "checker/planners/search/separations.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::fix {

// Which clashes a place must be free of. Races can be left to syncs.
enum class Avoid : std::uint8_t { kOverlaps, kOverlapsAndRaces };

class Placer {
 public:
  // `sizes` has what each arena may fill.
  Placer(WorkingPlan& plan, const search::Separations& separations, std::span<const Height> sizes,
         search::WorkBudget& work_budget);

  const std::vector<Height>& sizes() const { return sizes_; }

  // Moves the group to free space, if there is any: where it was, else the lowest.
  bool MoveToFreeSpace(GroupId id, Avoid avoid);
  // Places groups that have no place, where need be by pushing out others, which are placed in
  // turn. Changes nothing if that does not soon come to an end.
  bool PlaceByDisplacing(std::vector<GroupId> waiting, Avoid avoid);
  // Places the group, and grows its arena as little as it takes. False if the work ran out.
  bool PlaceByGrowing(GroupId id, Avoid avoid);
  // Places groups that have no place above all else, without a search.
  void PlaceOnTop(std::span<const GroupId> waiting);
  // Puts back every moved group whose old place is free.
  void UndoNeedlessMoves();

 private:
  struct Obstacle {
    GroupId movable = 0;
    search::OpenInterval offsets;
  };

  bool FindObstacles(GroupId id, Avoid avoid);  // False if the work ran out.
  std::optional<Height> FreeOldOffset(const MovableGroup& movable) const;
  Height LowestFree(const MovableGroup& movable) const;
  std::optional<Height> CheapestOffset(const MovableGroup& movable,
                                       const std::vector<std::int64_t>& costs);

  std::vector<MovableGroup>& movables_;
  const search::Separations& separations_;
  std::vector<Height> sizes_;
  search::WorkBudget& work_budget_;
  search::Random random_{0};
  std::vector<Obstacle> obstacles_;  // Of the group last asked about.
};

}  // namespace memreuse::fix
