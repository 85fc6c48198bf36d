// What a report is given beside the checked plan. operations/report_formats.cc lists the reports.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "checker/analysis/mindspore/membuf_list.h"
#include "checker/reports/source_lines.h"
#include "checker/rules/check.h"

namespace memreuse {

struct PlanDiff;

struct ReportOptions {
  std::string source;  // What the user calls the input, such as its path.
  bool colour = false;
  const PlanDiff* diff = nullptr;    // The change from a baseline, for the forms that show one.
  std::string planner;               // Exports: show this planner's plan, not the submitted one.
  std::optional<StepRange> kernels;  // Exports: only these steps.
  // Exports: if set, it shows an observer the block lists of the planner that made the plan.
  std::function<void(const best_fit::Observer&)> block_lists;
  std::string_view page;     // The page that the HTML report fills. Only the program has one.
  SourceFinder find_source;  // For `source`, and the files that locations name.
  std::string baseline;      // What the user calls the other side of `diff`.
};

// One input of several. `plan` is null, and `refusal` says why, if it could not be read.
struct ReportInput {
  const CheckedPlan* plan = nullptr;
  ReportOptions options;
  std::string refusal;
};

}  // namespace memreuse
