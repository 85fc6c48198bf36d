// The difference between two plans in words and as JSON. docs/diff.md describes each form.
#pragma once

#include <iosfwd>
#include <string>

#include "checker/diff/diff.h"
#include "checker/reports/report_options.h"
#include "checker/support/json_writer.h"

namespace memreuse {

// One JSON object.
void WriteDiffJson(const PlanDiff& diff, JsonWriter& json);
// The same on one line, with no line end.
std::string DiffJson(const PlanDiff& diff);

// Whole lines, with the first few entries of each list. One line if nothing changed.
void WriteDiffText(const PlanDiff& diff, const ReportOptions& options, std::ostream& out);
void WriteDiffMarkdown(const PlanDiff& diff, std::ostream& out);

}  // namespace memreuse
