// Whether some order stays within a limit: a beam search over sets of finished blocks.
//
// A ready block that fits and frees as much as it takes is run at once, which spoils no order. Of
// the sets of one size, half of those kept hold the fewest bytes and half are nearest to the listed
// order. If none had to be dropped, the search was exhaustive. Sets are told apart by 128-bit
// hashes.
#pragma once

#include "checker/planners/reorder/blocks.h"

namespace memreuse::reorder {

struct BeamResult {
  search::Outcome outcome = search::Outcome::kGaveUp;
  TaskOrder order;  // If kFound.
  // If kImpossible and only one arena has a limit: no order needs less than this in it.
  Load least_refused = Load::Unlimited();
};

// The greatest width at which the search stays within a few hundred megabytes.
std::size_t MaxBeamWidth(const BlockGraph& graph);

// `width` is even and positive.
BeamResult FindOrderWithin(const BlockGraph& graph, const Load& limit, std::size_t width,
                           search::WorkBudget& budget);

}  // namespace memreuse::reorder
