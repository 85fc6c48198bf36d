// Ranks the tensors behind each arena's change.
#pragma once

#include <string_view>
#include <unordered_map>

#include "checker/diff/diff.h"
#include "checker/diff/matching.h"

namespace memreuse::diff {

// Where each arena of one plan stands in `diff.arenas`, by its id in that plan.
using ArenaIndex = std::unordered_map<std::string_view, std::size_t>;
ArenaIndex IndexArenas(const PlanDiff& diff, bool is_old);

// Fills in `diff.tensors`, and the causes of the arenas that `diff` already lists.
void FindCauses(const CheckedPlan& old_plan, const CheckedPlan& new_plan, const Matching& matching,
                PlanDiff& diff);

}  // namespace memreuse::diff
