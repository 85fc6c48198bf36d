// The search for the order with the least peak. It bisects between a lower bound and the best peak
// so far, with ever wider beams, until the two meet or the budget runs out.
#pragma once

#include "checker/planners/reorder/task_graph.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::reorder {

struct LeastPeak {
  TaskOrder order;  // The listed one, unless another is better.
  Load peak;
  Load bound;  // No order needs less in any one arena.
};

// An order is better if it exceeds `capacity` by less, or else if its peaks have a smaller sum.
LeastPeak FindLeastPeak(const TaskGraph& graph, const Load& capacity, search::WorkBudget& budget);

}  // namespace memreuse::reorder
