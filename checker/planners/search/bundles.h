// Things tied together into fewer, larger boxes. Any packing of the boxes is one of the things.
#pragma once

#include <vector>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

struct Bundles {
  struct Location {
    int box = 0;
    Height offset = 0;  // From the box's start.
  };

  std::vector<Box> boxes;
  std::vector<Location> locations;  // One for each thing.

  Packing Unpack(const Packing& of_boxes) const;
};

// Stacks boxes that have the same span, and joins a box to one of its size that starts where it
// ends, again and again. No moment gets fuller by it, and repeated structure collapses, so a good
// packing is often far easier to find; but the best may be lost. Each call draws other pairs.
void Coalesce(Bundles& bundles, Random& random, WorkBudget& budget);

}  // namespace memreuse::search
