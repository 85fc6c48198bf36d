#include "checker/planners/onert/claims.h"
#include "checker/planners/onert/lowest_gap.h"
#include "checker/planners/planner.h"

namespace memreuse {
namespace {

PlanResult PlanFirstFit(const Document& document, const PlanOptions& /*options*/) {
  const Problem problem(document);
  std::vector<Bytes> offsets = onert::LowestOffsets(problem);
  const std::vector<Bytes> floors(problem.arenas().size());
  onert::PlaceInLowestGaps(problem, onert::TraceClaims(problem), floors, offsets);
  return onert::ResultOf(problem, offsets);
}

}  // namespace

Planner FirstFitPlanner() {
  return {.name = "first-fit",
          .summary = "Samsung ONE: in execution order, each in the lowest gap that holds it",
          .plan = PlanFirstFit};
}

}  // namespace memreuse
