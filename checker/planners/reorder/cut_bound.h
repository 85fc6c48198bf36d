// A lower bound on the peak of every order.
//
// When a task runs, its ancestors have finished and its descendants have not. The fewest bytes that
// any such set of finished tasks holds is a minimum cut. In a training step that counts the
// activations which the backward pass still needs, and so it is often the optimum itself.
#pragma once

#include "checker/planners/reorder/task_graph.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::reorder {

// The bound in one arena from the tasks at which `order` holds the most, as far as the budget goes.
std::int64_t CutBound(const TaskGraph& graph, const TaskOrder& order, std::size_t arena,
                      search::WorkBudget& budget);

}  // namespace memreuse::reorder
