// A planner's problem as tasks and buffers. Each edge of a region becomes a task with no kernels,
// which nothing may pass, so kernels move only within the stretch between two such edges.
#pragma once

#include <vector>

#include "checker/planners/problem.h"
#include "checker/planners/reorder/task_graph.h"

namespace memreuse::reorder {

// Both are by kernel.
struct Restrictions {
  std::vector<bool> hidden;  // See hidden_effects.h.
  std::vector<bool> fixed;   // It keeps its step, and no kernel passes it.
};

struct Lowering {
  TaskGraph graph;
  std::vector<KernelId> first_kernels;  // By task, and then the number of kernels.
  // Whether every safe order is an order of the tasks, and needs at least its peak. Only then is a
  // bound on the tasks one on the graph.
  bool bounds_hold = true;

  std::vector<KernelId> KernelsIn(const TaskOrder& order) const;
};

// `plan` is the submitted one: the syncs that the problem has added serve only the listed order.
Lowering Lower(const Problem& problem, const Plan& plan, const Restrictions& restrictions);

}  // namespace memreuse::reorder
