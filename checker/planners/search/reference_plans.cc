#include "checker/planners/search/reference_plans.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/analysis/layout.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::search {

ReferencePlans::ReferencePlans(const Document& submitted, const Problem& problem,
                               std::deque<SearchState>& states)
    : submitted_(submitted), problem_(problem), states_(states), best_plans_(states.size()) {}

std::vector<const Planner*> ReferencePlans::Planners() {
  std::vector<const Planner*> planners;
  for (const std::string_view name :
       {"wic", "first-fit", "best-fit", "hybrid", "binary-block", "max-block"}) {
    if (const Planner* planner = FindPlanner(name)) planners.push_back(planner);
  }
  return planners;
}

std::vector<Bytes> ReferencePlans::SizesOf(const Plan& plan) const {
  const Layout layout(problem_.analysis(), plan);
  std::vector<Bytes> sizes;
  for (ArenaId arena = 0; arena < states_.size(); ++arena)
    sizes.push_back(layout.HighestEnd(arena));
  return sizes;
}

void ReferencePlans::AddSubmitted() {
  if (!submitted_.plan.placements) return;
  const Plan& plan = problem_.document().plan;
  const std::vector<Bytes> sizes = SizesOf(plan);
  bool ahead = false;
  for (ArenaId arena = 0; arena < sizes.size(); ++arena) {
    ahead = ahead || static_cast<Height>(sizes[arena]) < states_[arena].snapshot().best;
  }
  if (!ahead) return;
  const Report report = CheckTrial(problem_.document(), 0).report;
  if (report.ErrorCount() == report.Count(Rule::kOverCapacity) + report.Count(Rule::kOutOfBounds)) {
    Offer(plan, "the submitted plan");
  }
}

bool ReferencePlans::Add(const Planner& planner, const std::atomic<bool>* cancel) {
  try {
    PlanResult result = planner.plan(submitted_, {.cancel = cancel});
    if (!result.document) return result.status != PlanStatus::kTimedOut;
    Offer(std::move(result.document->plan), fmt::format("the plan of {}", planner.name));
  } catch (const InputError&) {
    // Its plan is too large to be written down, or it cannot read its own hints: it is left out.
  } catch (const GraphFault&) {
    // Its padding does not go with the graph's constraints.
  }
  return true;
}

void ReferencePlans::Offer(Plan plan, const std::string& source) {
  if (plan.arenas.size() != states_.size()) return;
  const std::vector<Bytes> sizes = SizesOf(plan);
  const auto shared = std::make_shared<const Plan>(std::move(plan));
  for (ArenaId arena = 0; arena < sizes.size(); ++arena) {
    if (states_[arena].OfferSize(static_cast<Height>(sizes[arena]))) {
      best_plans_[arena] = {shared, source, sizes[arena]};
    }
  }
}

void ReferencePlans::AdoptSmaller(Plan& planned, std::vector<std::string>& notes) const {
  std::vector<const Plan*> winners(best_plans_.size(), nullptr);
  std::vector<const Plan*> distinct;
  for (ArenaId arena = 0; arena < best_plans_.size(); ++arena) {
    const BestPlan& best = best_plans_[arena];
    if (!best.plan || best.size >= planned.arenas[arena].size) continue;
    winners[arena] = best.plan.get();
    planned.arenas[arena].size = best.size;
    notes.push_back(fmt::format("Arena {} is laid out as in {}.", Quote(planned.arenas[arena].id),
                                best.source));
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

}  // namespace memreuse::search
