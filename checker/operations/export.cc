#include "checker/operations/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/operations/plan.h"
#include "checker/planners/mindspore/best_fit.h"
#include "checker/reports/mindspore/kernel_range.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace {

constexpr std::string_view kBlockListPlanner = "best-fit";

Document PlanForExport(const Document& document, std::string_view planner) {
  const Planner& named = PlannerNamed(planner);
  PlanResult result = RunPlanner(
      named, document,
      {.time_limit_seconds = 2, .reproducible = true, .threads = 1, .cancel = AnnounceSearch()});
  StopIfCancelled();
  if (!result.document) {
    throw InputError("", fmt::format("{} has no plan for this graph. {}", planner, result.reason));
  }
  return std::move(*result.document);
}

}  // namespace

Export::Export(LoadedInput input, const std::vector<ReportFormat>& formats, ReportOptions options)
    : options_(std::move(options)) {
  const auto with_offsets = std::ranges::find(formats, false, &ReportFormat::graph_only);
  shows_offsets_ = with_offsets != formats.end();
  InFile(input.name, [&] {
    Document& document = input.document;
    if (!options_.planner.empty()) document = PlanForExport(document, options_.planner);
    if (!document.plan.placements) {
      if (shows_offsets_) {
        throw InputError("", fmt::format("there is no plan for {} to show; add --planner best-fit",
                                         with_offsets->name));
      }
      document.plan.placements.emplace();
    }
    plan_ = std::make_unique<CheckedPlan>(std::move(document));
    ShownKernels(plan_->document().graph, options_);
  });
  // The plan is made already; only one planner has more to show than its offsets.
  if (options_.planner != kBlockListPlanner) options_.planner.clear();
}

std::string_view Export::Warning() const {
  if (report().passed || !shows_offsets_) return "";
  return "The plan shown does not pass; `memreuse check` explains.\n";
}

void WriteExport(decltype(ReportFormat::write) write, const CheckedPlan& plan,
                 ReportOptions options, std::ostream& out) {
  if (options.planner.empty()) return write(plan, options, out);
  const CheckedPlan shown(PlanForExport(plan.document(), options.planner));
  if (options.planner == kBlockListPlanner) {
    options.block_lists = [&shown](const best_fit::Observer& observer) {
      best_fit::PlaceInMembufs(Problem(shown.document(), best_fit::kProblemOptions), observer);
    };
  }
  write(shown, options, out);
}

}  // namespace memreuse
