// The text and JSON reports.
#include <ostream>

#include "checker/reports/diff/diff_report.h"
#include "checker/reports/report_format.h"
#include "checker/reports/report_json.h"
#include "checker/reports/text_report.h"

namespace memreuse {
namespace {

void WriteAsText(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  WriteReportText(plan.report(), options.source, options.colour, out);
  if (options.diff != nullptr) WriteDiffText(*options.diff, options.colour, out);
}

// The report does not name its source, so that the same input always gives the same bytes.
void WriteAsJson(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  JsonWriter json(out);
  WriteReportFields(plan.report(), json.BeginObject());
  if (options.diff != nullptr) WriteDiffJson(*options.diff, json.Key("diff"));
  json.EndObject();
  out << '\n';
}

}  // namespace

std::vector<ReportFormat> BasicReports() {
  return {{"text", "text/plain; charset=utf-8", "report.txt", ReportUse::kCheck, WriteAsText},
          {"json", "application/json", "report.json", ReportUse::kCheck, WriteAsJson}};
}

}  // namespace memreuse
