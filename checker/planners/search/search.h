// The search for the smallest arenas, which `tight` and `fix` share. docs/tight.md describes it.
//
// Code outside this folder uses this header, separations.h, boxes.h and work_budget.h. The other
// files are the search's methods.
#pragma once

#include <span>

#include "checker/planners/planner.h"

namespace memreuse::search {

// As Planner::plan. Where `enough` has an entry for an arena, the search for it ends at that size.
PlanResult Search(const Document& document, const PlanOptions& options,
                  std::span<const Bytes> enough = {});

}  // namespace memreuse::search
