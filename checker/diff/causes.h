// Ranks the tensors behind each arena's change.
#pragma once

#include "checker/diff/diff.h"
#include "checker/diff/matching.h"

namespace memreuse::diff {

// Fills in `diff.tensors`, and the causes of the arenas that `diff` already lists.
void FindCauses(const CheckedPlan& old_plan, const CheckedPlan& new_plan, const Matching& matching,
                PlanDiff& diff);

}  // namespace memreuse::diff
