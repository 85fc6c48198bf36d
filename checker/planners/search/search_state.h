// The best packing and the best lower bounds found for one arena. All threads read and update them.
#pragma once

#include <mutex>
#include <vector>

#include "checker/model/document.h"
#include "checker/planners/search/arena_model.h"
#include "checker/planners/search/boxes.h"

namespace memreuse::search {

// What the user wants of an arena.
struct Goal {
  Height capacity = kNoLimit;
  Height enough = 0;  // The search may end at this size.
};

// A size that is needed, and by what.
struct Bound {
  Height size = 0;
  std::vector<TensorId> tensors;
  std::vector<int> cores;  // In place of `tensors`.
};

class SearchState {
 public:
  struct Snapshot {
    Height best = kNoLimit;  // Of the search's own packings and of whole plans from elsewhere.
    Height bound = 0;        // No plan is smaller.
    Height own_bound = 0;    // No plan is smaller without ArenaModel::UnusedTechniques(). >= bound.
    // The heights of packings that are still worth trying for. Unlike the sizes above, they leave
    // out ArenaModel::least_over_read().
    Height lowest = 0;
    Height highest = 0;

    bool finished() const { return highest < lowest; }
  };

  SearchState(Goal goal, const ArenaModel& model) : goal_(goal), model_(model) {}

  const Goal& goal() const { return goal_; }
  Snapshot snapshot() const;

  void Offer(Packing packing);
  // A plan from elsewhere has this size. Returns whether it is the best so far.
  bool OfferSize(Height size);
  // `bound` is on the height. `for_any_plan`: it also holds for plans that use
  // ArenaModel::UnusedTechniques().
  void Prove(Bound bound, bool for_any_plan);

  // These are for when the search is over.
  const Packing& packing() const { return packing_; }
  const Bound& bound() const { return bound_; }
  const Bound& own_bound() const { return own_bound_; }

 private:
  const Goal goal_;
  const ArenaModel& model_;
  mutable std::mutex mutex_;
  Height best_ = kNoLimit;
  Packing packing_;
  Bound bound_;
  Bound own_bound_;
};

}  // namespace memreuse::search
