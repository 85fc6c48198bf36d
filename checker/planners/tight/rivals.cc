#include "checker/planners/tight/rivals.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/analysis/layout.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::tight {

Rivals::Rivals(const Document& submitted, const Problem& problem, std::deque<Standing>& standings)
    : submitted_(submitted), problem_(problem), standings_(standings), leaders_(standings.size()) {}

std::vector<const Planner*> Rivals::References() {
  std::vector<const Planner*> planners;
  for (const std::string_view name :
       {"wic", "first-fit", "best-fit", "hybrid", "binary-block", "max-block"}) {
    if (const Planner* planner = FindPlanner(name)) planners.push_back(planner);
  }
  return planners;
}

std::vector<Bytes> Rivals::SizesOf(const Plan& plan) const {
  const Layout layout(problem_.analysis(), plan);
  std::vector<Bytes> sizes;
  for (ArenaId arena = 0; arena < standings_.size(); ++arena)
    sizes.push_back(layout.HighestEnd(arena));
  return sizes;
}

void Rivals::EnterSubmitted() {
  if (!submitted_.plan.placements) return;
  const Plan& plan = problem_.document().plan;
  const std::vector<Bytes> sizes = SizesOf(plan);
  bool ahead = false;
  for (ArenaId arena = 0; arena < sizes.size(); ++arena) {
    ahead = ahead || static_cast<Height>(sizes[arena]) < standings_[arena].figures().best;
  }
  if (!ahead) return;
  const Report report = Check(problem_.document(), {.max_findings = 1});
  if (report.ErrorCount() == report.Count(Rule::kOverCapacity) + report.Count(Rule::kOutOfBounds)) {
    Offer(plan, "the submitted plan");
  }
}

bool Rivals::Enter(const Planner& planner, const std::atomic<bool>* cancel) {
  try {
    PlanResult result = planner.plan(submitted_, {.cancel = cancel});
    if (!result.document) return result.status != PlanStatus::kTimedOut;
    Offer(std::move(result.document->plan), fmt::format("the plan of {}", planner.name));
  } catch (const InputError&) {
    // Its plan is too large to be written down, or it cannot read its own hints: it is no rival.
  } catch (const GraphFault&) {
    // Its padding does not go with the graph's constraints.
  }
  return true;
}

void Rivals::Offer(Plan plan, const std::string& source) {
  if (plan.arenas.size() != standings_.size()) return;
  const std::vector<Bytes> sizes = SizesOf(plan);
  const auto shared = std::make_shared<const Plan>(std::move(plan));
  for (ArenaId arena = 0; arena < sizes.size(); ++arena) {
    if (standings_[arena].OfferSize(static_cast<Height>(sizes[arena]))) {
      leaders_[arena] = {shared, source, sizes[arena]};
    }
  }
}

void Rivals::Overrule(Plan& planned, std::vector<std::string>& notes) const {
  std::vector<const Plan*> winners(leaders_.size(), nullptr);
  std::vector<const Plan*> distinct;
  for (ArenaId arena = 0; arena < leaders_.size(); ++arena) {
    const Leader& leader = leaders_[arena];
    if (!leader.plan || leader.size >= planned.arenas[arena].size) continue;
    winners[arena] = leader.plan.get();
    planned.arenas[arena].size = leader.size;
    notes.push_back(fmt::format("Arena {} is laid out as in {}.", Quote(planned.arenas[arena].id),
                                leader.source));
    if (std::ranges::count(distinct, winners[arena]) == 0) distinct.push_back(winners[arena]);
  }
  if (distinct.empty() || !planned.placements) return;
  std::vector<Placement>& placements = *planned.placements;
  std::erase_if(placements, [&](const Placement& own) { return winners[own.arena] != nullptr; });
  for (const Plan* plan : distinct) {
    if (!plan->placements) continue;
    for (const Placement& placement : *plan->placements) {
      if (winners[placement.arena] == plan) placements.push_back(placement);
    }
    for (const WorkspaceSlot& slot : plan->workspace_slots) {
      if (winners[slot.arena] == plan) planned.workspace_slots.push_back(slot);
    }
  }
  std::ranges::stable_sort(placements, {}, &Placement::tensor);
}

}  // namespace memreuse::tight
