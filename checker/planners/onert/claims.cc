#include "checker/planners/onert/claims.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "checker/support/text.h"

namespace memreuse::onert {

std::vector<Claim> TraceClaims(const Problem& problem) {
  const Analysis& analysis = problem.analysis();
  const std::vector<Group>& groups = problem.groups();
  std::vector<bool> released(groups.size());
  for (TensorId id = 0; id < problem.graph().tensors.size(); ++id) {
    const std::optional<Position> at = problem.Find(id);
    if (at && (!analysis.Readers(id).empty() || analysis.IsWorkspace(id) ||
               problem.graph().tensors[id].live)) {
      released[at->group] = true;
    }
  }
  std::vector<std::size_t> mention(groups.size());  // 0 for what no kernel writes.
  std::size_t mentions = 0;
  for (const Kernel& kernel : problem.graph().kernels) {
    for (const auto* list : {&kernel.outputs, &kernel.workspaces}) {
      for (const TensorId id : *list) {
        const std::optional<Position> at = problem.Find(id);
        if (at && problem.graph().tensors[id].IsStorage() && mention[at->group] == 0) {
          mention[at->group] = ++mentions;
        }
      }
    }
  }

  const StepRange run = analysis.liveness().run;
  std::vector<Claim> claims;
  for (GroupId id = 0; id < groups.size(); ++id) {
    Lifetime lifetime = groups[id].lifetime;
    if (!released[id]) {
      lifetime.steps = {lifetime.empty() ? run.first : lifetime.steps.first, run.end};
      lifetime.settled = run.end;
    }
    if (!lifetime.empty()) claims.push_back({id, std::move(lifetime)});
  }
  std::ranges::stable_sort(claims, {}, [&](const Claim& claim) {
    return std::pair(claim.lifetime.steps.first, mention[claim.group]);
  });
  return claims;
}

std::vector<Bytes> LowestOffsets(const Problem& problem) {
  std::vector<Bytes> offsets;
  offsets.reserve(problem.groups().size());
  for (const Group& group : problem.groups()) offsets.push_back(group.Align(0));
  return offsets;
}

PlanResult ResultOf(const Problem& problem, std::span<const Bytes> offsets) {
  PlanResult result{.document = problem.Apply(offsets), .notes = problem.notes()};
  for (const Arena& arena : result.document->plan.arenas) {
    if (arena.size > std::numeric_limits<std::uint32_t>::max()) {
      result.notes.push_back(fmt::format(
          "Arena {} needs 4 GiB or more, where ONE's own 32-bit offsets would wrap around.",
          Quote(arena.id)));
    }
  }
  return result;
}

}  // namespace memreuse::onert
