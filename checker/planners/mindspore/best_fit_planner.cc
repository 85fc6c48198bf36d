#include "checker/planners/mindspore/best_fit.h"
#include "checker/planners/planner.h"
#include "checker/planners/refused_keys.h"

namespace memreuse {
namespace {

PlanResult PlanBestFit(const Document& document, const PlanOptions& /*options*/) {
  RefuseKeysThatChangeLifetimes(document);
  const Problem problem(document, best_fit::kProblemOptions);
  const best_fit::Outcome outcome = best_fit::PlaceInMembufs(problem);
  return {.document = problem.Apply(outcome.offsets, outcome.sizes), .notes = problem.notes()};
}

}  // namespace

Planner BestFitPlanner() {
  return {.name = "best-fit",
          .summary = "MindSpore: padded blocks that split and merge, the lowest that fits first",
          .pads = true,
          .plan = PlanBestFit};
}

}  // namespace memreuse
