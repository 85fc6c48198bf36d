// Closes the gap between the lowest known packing of some boxes and their lower bound, one short
// attempt at a time: greedy packings first, then exact searches aimed at heights within the gap.
// Where the boxes leave few holes, sweeps through time get half of the work.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/sweep_search.h"
#include "checker/planners/search/valley_search.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

// A height from `lowest` to `highest` to try for. Both ends come up often: the lowest prunes
// hardest, and failing at the highest ends the search.
Height DrawTarget(Height lowest, Height highest, Random& random);

class BoxSearch {
 public:
  // `boxes` must outlive this.
  BoxSearch(const Boxes& boxes, Random& random, WorkBudget& budget);

  // Tries for a height from `lowest` to `highest`, and returns any packing that is its best so far.
  std::optional<Packing> Attempt(Height lowest, Height highest);
  // Whether nothing better than its best is left to find in that range.
  bool Settled(Height lowest, Height highest) const;

  // Proven: no packing is lower.
  Height lower_bound() const { return lower_bound_; }
  // Given boxes that need lower_bound() even by themselves. Empty unless a search has raised it.
  const std::vector<int>& culprits() const { return culprits_; }

 private:
  std::optional<Packing> PackGreedily();
  std::optional<Packing> Search(Height lowest, Height highest);

  const Boxes& boxes_;
  Random& random_;
  WorkBudget& budget_;
  std::optional<ValleySearch> search_;
  SweepSearch sweeps_;
  RestartLengths lengths_;
  std::uint64_t greedy_packings_ = 0;
  std::uint64_t greedy_work_ = 0;
  std::uint64_t search_work_ = 0;
  std::uint64_t sweep_work_ = 0;
  Height best_ = kNoLimit;
  Height lower_bound_ = 0;
  std::vector<int> culprits_;
};

// Few of the `suspects`, which do not fit in `capacity`, that still do not: indices into `boxes`,
// the largest first. It takes a bounded, short time.
std::vector<int> NarrowCulprits(std::span<const Box> boxes, std::vector<int> suspects,
                                Height capacity);

}  // namespace memreuse::search
