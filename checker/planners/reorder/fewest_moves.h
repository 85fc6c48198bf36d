// Takes back the moves that an order does not need. The tasks that count as moved are the fewest
// whose removal leaves the rest in the listed order.
#pragma once

#include "checker/planners/reorder/task_graph.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::reorder {

// An order whose peaks are no higher, and which moves no more tasks. Stretches are put back into
// the listed order, and moved tasks into their old places, for as long as that helps. A graph of up
// to 64 tasks is then searched for the fewest moves of all, unless that takes too many states.
TaskOrder WithFewestMoves(const TaskGraph& graph, TaskOrder order, search::WorkBudget& budget);

}  // namespace memreuse::reorder
