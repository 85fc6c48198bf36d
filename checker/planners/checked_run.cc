#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "checker/analysis/validate.h"
#include "checker/planners/groups.h"
#include "checker/planners/offline_plan.h"
#include "checker/planners/planner.h"
#include "checker/planners/problem.h"
#include "checker/planners/reorder/reorder.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::size_t kMaxBlamed = 10;

Document WithCapacities(Document document, const std::vector<Budget>& capacities) {
  DeclareArenas(document);
  std::vector<Arena>& arenas = document.plan.arenas;
  for (const Budget& capacity : capacities) {
    if (capacity.arena) continue;
    for (Arena& arena : arenas) arena.capacity = capacity.size;
  }
  for (const Budget& capacity : capacities) {
    if (capacity.arena)
      arenas[ArenaCalled(document.plan, *capacity.arena, "capacity")].capacity = capacity.size;
  }
  return document;
}

std::vector<Finding> SafetyFindings(const Report& report) {
  std::vector<Finding> findings;
  for (const Finding& finding : report.findings) {
    if (IsError(finding.rule) && finding.rule != Rule::kOverCapacity) findings.push_back(finding);
  }
  return findings;
}

// What is still wrong when nothing shares bytes by choice is the graph's doing.
PlanResult BlameGraph(const Planner& planner, const Document& document, const Finding& symptom) {
  const PlanResult apart = FindPlanner("bump")->plan(document, {});
  std::vector<Finding> faults;
  if (apart.document) faults = SafetyFindings(Check(*apart.document));
  if (faults.empty()) {
    throw std::logic_error(fmt::format("planner {} made an unsafe plan, which is a bug: {}: {}",
                                       planner.name, RuleName(symptom.rule),
                                       symptom.message.text()));
  }
  PlanResult result{.status = PlanStatus::kGraphFault};
  for (const Finding& fault : std::span(faults).first(std::min(faults.size(), kMaxBlamed))) {
    if (!result.reason.empty()) result.reason += '\n';
    result.reason += fmt::format("{}: {}", RuleName(fault.rule), fault.message.text());
    for (const std::string& tensor : fault.tensors) {
      if (std::ranges::count(result.tensors, tensor) == 0) result.tensors.push_back(tensor);
    }
  }
  if (faults.size() > kMaxBlamed) result.reason += "\nThere are more.";
  return result;
}

void JudgeSize(const Planner& planner, PlanResult& result) {
  for (const ArenaReport& arena : result.report.arenas) {
    if (!arena.capacity || arena.size <= *arena.capacity) continue;
    const bool hopeless = arena.lower_bound > *arena.capacity;
    result.status = hopeless ? PlanStatus::kCannotFit : PlanStatus::kTooLarge;
    result.reason =
        fmt::format("Arena {} holds {}, but {} needs {}.", Quote(arena.id),
                    FormatCount(*arena.capacity, "byte"), hopeless ? "every plan" : planner.name,
                    FormatNumber(hopeless ? arena.lower_bound : arena.size));
    if (!hopeless)
      result.reason += fmt::format(" The lower bound is {}.", FormatNumber(arena.lower_bound));
    result.tensors.clear();
    for (const PeakTensor& tensor : arena.peak_tensors) {
      if (result.tensors.size() < kMaxBlamed) result.tensors.push_back(tensor.id);
    }
    if (hopeless) return;
  }
}

PlanResult PlanAndCheck(const Planner& planner, const Document& document,
                        const PlanOptions& options) {
  const bool offline = document.runtime_model != nullptr;
  PlanResult result = offline && &planner != &RuntimePlanner()
                          ? PlanOffline(planner, document, options)
                          : planner.plan(document, options);
  if (!result.document) return result;
  if (!offline && document.plan.runtime) ForgetRuntime(*result.document);
  result.report = Check(*result.document);
  if (const std::vector<Finding> unsafe = SafetyFindings(result.report); !unsafe.empty()) {
    if (!offline) return BlameGraph(planner, document, unsafe.front());
    return {.status = PlanStatus::kGraphFault,
            .reason =
                fmt::format("{}: {}", RuleName(unsafe.front().rule), unsafe.front().message.text()),
            .tensors = unsafe.front().tensors};
  }
  if (result.status == PlanStatus::kPlanned) JudgeSize(planner, result);
  result.proven_optimal |=
      !offline && std::ranges::all_of(result.report.arenas,
                                      [](const ArenaReport& arena) { return arena.excess() == 0; });
  return result;
}

}  // namespace

void ForgetRuntime(Document& document) {
  document.plan.runtime.reset();
  document.graph.assumptions = {
      "This plan is for the graph alone. To learn what a runtime makes of one, plan the model "
      "itself."};
}

PlanResult RunPlanner(const Planner& planner, const Document& document,
                      const PlanOptions& options) {
  RequireMovable(document.graph);
  try {
    const auto run = options.reorder ? reorder::PlanInBestOrder : PlanAndCheck;
    if (options.capacities.empty()) return run(planner, document, options);
    return run(planner, WithCapacities(document, options.capacities), options);
  } catch (const GraphFault& fault) {
    return {.status = PlanStatus::kGraphFault, .reason = fault.what(), .tensors = fault.tensors()};
  }
}

}  // namespace memreuse
