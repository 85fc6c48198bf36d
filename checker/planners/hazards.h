// What loops without a barrier mean for a plan that adds no syncs of its own choosing.
#pragma once

#include <vector>

#include "checker/analysis/analysis.h"

namespace memreuse {

// By storage: steps at which a write, in the next trip or past a loop that ran no trip, may
// overtake one of its uses. It may hold steps that are safe. Empty if the listed path is the only
// one.
std::vector<StepRange> FindHazards(const Analysis& analysis);

}  // namespace memreuse
