// Which moves matter, when two graphs differ only in the order of their kernels.
#pragma once

#include "checker/diff/diff.h"
#include "checker/diff/matching.h"

namespace memreuse::diff {

// Looks at the arena whose lower bound changed most, and at the kernel that sets the higher of its
// two bounds. A tensor that is live there in only one order is put down to the kernel that changed
// sides: its producer, or its last user. `diff` has its arenas.
OrderChange ExplainOrder(const CheckedPlan& old_plan, const CheckedPlan& new_plan,
                         const Matching& matching, const PlanDiff& diff);

}  // namespace memreuse::diff
