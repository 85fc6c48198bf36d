// A greedy packing from the bottom up: the lowest stretch of the skyline gets the first-ranked box
// that lies wholly within it, or is raised to its lower neighbour if there is none.
#pragma once

#include <optional>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

// Usually O(n log n). None if the budget is exhausted first.
std::optional<Packing> PackSkyline(const Boxes& boxes, const Ranking& ranking, Random& random,
                                   WorkBudget& budget);

// Always a whole packing, largest area first. Once the budget is exhausted it ignores the ranks,
// which makes the rest surely O(n log n).
Packing FirstPacking(const Boxes& boxes, WorkBudget& budget);

}  // namespace memreuse::search
