#include "checker/planners/onert/claims.h"
#include "checker/planners/onert/interval_colouring.h"
#include "checker/planners/planner.h"

namespace memreuse {
namespace {

PlanResult PlanWic(const Document& document, const PlanOptions& options) {
  const Problem problem(document);
  std::vector<std::string> notes;
  const std::vector<Bytes> offsets = PlaceBySize(problem, &notes, options);
  if (options.cancelled()) return CancelledResult();
  PlanResult result = onert::ResultOf(problem, offsets);
  result.notes.insert(result.notes.end(), notes.begin(), notes.end());
  return result;
}

}  // namespace

Planner WicPlanner() {
  return {.name = "wic",
          .summary = "Samsung ONE: largest first, each at the lowest offset left open",
          .plan = PlanWic};
}

}  // namespace memreuse
