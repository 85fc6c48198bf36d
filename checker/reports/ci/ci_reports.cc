#include "checker/reports/ci/ci_reports.h"

namespace memreuse {

std::string InputTitle(const ReportInput& input) {
  if (!input.options.source.empty() && input.options.source != "-") return input.options.source;
  const bool named = input.plan != nullptr && !input.plan->report().name.empty();
  return named ? input.plan->report().name : "plan";
}

bool FailsReport(const Report& report, Rule rule) {
  return IsError(rule) || (!report.passed && report.ErrorCount() == 0);
}

}  // namespace memreuse
