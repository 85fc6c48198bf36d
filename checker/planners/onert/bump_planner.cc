#include "checker/planners/onert/claims.h"
#include "checker/planners/planner.h"

namespace memreuse {
namespace {

PlanResult PlanBump(const Document& document, const PlanOptions& /*options*/) {
  const Problem problem(document);
  std::vector<Bytes> offsets = onert::LowestOffsets(problem);
  std::vector<Bytes> tops(problem.arenas().size());
  for (const onert::Claim& claim : onert::TraceClaims(problem)) {
    const Group& group = problem.groups()[claim.group];
    offsets[claim.group] = group.Align(tops[group.arena]);
    tops[group.arena] = offsets[claim.group] + group.size;
  }
  return onert::ResultOf(problem, offsets);
}

}  // namespace

Planner BumpPlanner() {
  return {.name = "bump",
          .summary = "Samsung ONE: one tensor after another, with no reuse",
          .plan = PlanBump};
}

}  // namespace memreuse
