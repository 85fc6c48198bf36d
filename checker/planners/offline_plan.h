// New plans for a model whose runtime has the last word (Document::runtime_model). A planner works
// on the model's graph with room kept for kernel scratch, but only the tensors' offsets reach the
// device. So each result is read back as the runtime would lay it out, and that is what is judged.
#pragma once

#include "checker/formats/tflite/runtime_model.h"
#include "checker/planners/planner.h"

namespace memreuse {

// As Planner::plan. A planner that searches never makes the head of a passing model larger, on any
// of the model's targets.
PlanResult PlanOffline(const Planner& planner, const Document& document,
                       const PlanOptions& options);

// Whether the model is safe with this plan on each of its targets.
bool IsSafeOnAllTargets(const RuntimeModel& model);

// No offline plan at all, which leaves every tensor to the runtime. Not among Planners().
const Planner& RuntimePlanner();

}  // namespace memreuse
