#include "checker/reports/compare/planner_comparison.h"
#include "checker/reports/report_format.h"

namespace memreuse {
namespace {

// Someone is waiting for the answer, and the service has other work.
void WriteBoundedComparison(const CheckedPlan& plan, const ReportOptions& /*options*/,
                            std::ostream& out) {
  constexpr std::size_t kMaxComparedTensors = 1'000'000;
  const double patience_seconds =
      plan.document().graph.tensors.size() > kMaxComparedTensors ? 0 : 15;
  const PlanOptions options = {.time_limit_seconds = 1, .threads = 1};
  WritePlannerJson(ComparePlanners(plan.document(), &plan.report(), options, patience_seconds),
                   out);
}

}  // namespace

std::vector<ReportFormat> CompareReports() {
  return {
      {"compare", "application/json", "compare.json", ReportUse::kPage, WriteBoundedComparison}};
}

}  // namespace memreuse
