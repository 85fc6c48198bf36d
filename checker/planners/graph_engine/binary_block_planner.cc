#include "checker/planners/graph_engine/block_plan.h"
#include "checker/planners/planner.h"

namespace memreuse {

Planner BinaryBlockPlanner() {
  return {.name = "binary-block",
          .summary = "GraphEngine: blocks recycled within size classes, then nested",
          .pads = true,
          .plan = [](const Document& document, const PlanOptions& options) {
            return ge::PlanWithBlocks(document, ge::Grading::kBinary, options);
          }};
}

}  // namespace memreuse
