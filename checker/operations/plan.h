// The operations `plan` and `plan --compare`.
#pragma once

#include <iosfwd>
#include <optional>
#include <string_view>

#include "checker/operations/load.h"
#include "checker/planners/planner.h"
#include "checker/reports/compare/planner_comparison.h"

namespace memreuse {

// DefaultPlanner() if `name` is empty.
const Planner& PlannerNamed(std::string_view name);

// The result has a document whenever its status is kPlanned.
PlanResult PlanInput(const LoadedInput& input, const Planner& planner, const PlanOptions& options);

// Gives a graph that has no plan a reproducible one, and says so in its assumptions. A plan that is
// there stays, since replacing it would hide its faults.
void PlanIfUnplanned(const Planner& planner, Document& document);

// Whole lines: what the plan takes, or why there is none.
void DescribePlan(const Planner& planner, const PlanResult& result, std::ostream& out);

// Every planner's result, beside the input's own plan if it has one.
PlannerComparison CompareOnInput(const LoadedInput& input, const PlanOptions& options);

// What writes a comparison as "text" or "json".
decltype(&WritePlannerJson) ComparisonWriter(std::string_view format);

// `submitted` is the check of the document's own plan, or null. Planners whose turn comes after
// `time_budget_seconds` are skipped. Throws as RunPlanner() does, but a refusal by one planner
// alone only skips it.
PlannerComparison ComparePlanners(const Document& document, const Report* submitted,
                                  const PlanOptions& options,
                                  std::optional<double> time_budget_seconds = std::nullopt);

}  // namespace memreuse
