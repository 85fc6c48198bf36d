// The operation `diff`: DiffPlans() of what CheckBaseline() and CheckInput() give.
#pragma once

#include <iosfwd>
#include <memory>
#include <span>
#include <string_view>

#include "checker/diff/diff.h"
#include "checker/operations/check.h"
#include "checker/reports/report_options.h"

namespace memreuse {

// The old side is held to the same options as the new, so that a budget that both exceed is not
// shown as a new fault. Only budgets for arenas that it lacks are left out.
std::unique_ptr<CheckedPlan> CheckBaseline(LoadedInput input, CheckOptions options);

// Whether the new plan passes and, with `gate`, no arena grew.
bool DiffPasses(const PlanDiff& diff, bool gate);

struct DiffFormat {
  std::string_view name;
  std::string_view media_type;
  std::string_view file_name;  // For a download.
  void (*write)(const PlanDiff& diff, const ReportOptions& options, std::ostream& out) = nullptr;
};

std::span<const DiffFormat> DiffFormats();
const DiffFormat& DiffFormatNamed(std::string_view name);

}  // namespace memreuse
