#include "checker/planners/graph_engine/block_plan.h"
#include "checker/planners/planner.h"

namespace memreuse {

Planner MaxBlockPlanner() {
  return {.name = "max-block",
          .summary = "GraphEngine: any freed block of the stream is recycled",
          .pads = true,
          .plan = [](const Document& document, const PlanOptions& options) {
            return ge::PlanWithBlocks(document, ge::Grading::kMax, options);
          }};
}

}  // namespace memreuse
