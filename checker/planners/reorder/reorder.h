// `plan --reorder`: chooses the order of the kernels too. docs/reorder.md describes it.
//
// The search lowers the peak of live bytes, the planner then places the tensors in that order, and
// the result is kept only if it is smaller than the planner's for the listed order. Code outside
// this folder asks for it with PlanOptions::reorder.
#pragma once

#include "checker/planners/planner.h"

namespace memreuse::reorder {

// As RunPlanner(), for a document that has its capacities. `proven_optimal` is over all orders.
PlanResult PlanInBestOrder(const Planner& planner, const Document& document,
                           const PlanOptions& options);

}  // namespace memreuse::reorder
