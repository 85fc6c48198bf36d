// A search for a packing as low as the fullest section, for boxes that leave few holes in it.
//
// Where there is no room to spare, the boxes that start at some time take just the place of those
// that end then. They fall into exchanges: a few neighbours end, and a few boxes of the same total
// size start. If 3, 4 and 9 end while 2, 7 and 7 start, then 3 + 4 probably make way for one 7, and
// 9 for 2 + 7. Sums seldom agree by chance, so there are few ways to choose the exchanges.
//
// The search sweeps through time and chooses only those. It leaves the order of the live boxes
// open: a PQ-tree holds every order in which the boxes that ended together were neighbours. Offsets
// follow at the end, from a pass back through time. A hole is a leaf of the tree too, left by an
// exchange that frees more than it takes, and any later exchange may use it.
//
// A wrong exchange shows only when its boxes end, so it is a beam search. It proves nothing.
#pragma once

#include <optional>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

class SweepSearch {
 public:
  // `boxes` must outlive this.
  SweepSearch(const Boxes& boxes, Random& random, WorkBudget& budget);

  // False if the boxes do not suit it, or a wider beam would not help or take too much memory.
  bool promising() const { return promising_; }
  // One sweep, if promising(). They go forwards and backwards in turn, with ever wider beams.
  std::optional<Packing> Attempt();

 private:
  const Boxes& boxes_;
  Random& random_;
  WorkBudget& budget_;
  bool promising_;
  int width_ = 4;
  bool backwards_ = false;
  bool too_narrow_ = false;  // Whether a sweep of this width has had to drop a state.
};

}  // namespace memreuse::search
