#include "checker/planners/graph_engine/block_plan.h"
#include "checker/planners/planner.h"

namespace memreuse {

Planner HybridPlanner() {
  return {.name = "hybrid",
          .summary = "GraphEngine: the smaller of binary-block and max-block",
          .pads = true,
          .plan = [](const Document& document, const PlanOptions& options) {
            return ge::PlanWithBlocks(document, ge::Grading::kBetterOfBoth, options);
          }};
}

}  // namespace memreuse
