#include "checker/operations/report_formats.h"

#include <ostream>
#include <vector>

#include "checker/operations/export.h"
#include "checker/operations/named_row.h"
#include "checker/operations/plan.h"
#include "checker/reports/ci/ci_reports.h"
#include "checker/reports/diff/diff_report.h"
#include "checker/reports/mindspore/layouts.h"
#include "checker/reports/page/page_report.h"
#include "checker/reports/report_json.h"
#include "checker/reports/text_report.h"
#include "checker/reports/trace/trace_report.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace {

void WriteAsText(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  WriteReportText(plan.report(), options, out);
  if (options.diff != nullptr) WriteDiffText(*options.diff, options, out);
}

// The report does not name its source, so that the same input always gives the same bytes.
void WriteAsJson(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  JsonWriter json(out);
  WriteReportFields(plan.report(), json.BeginObject());
  if (options.diff != nullptr) WriteDiffJson(*options.diff, json.Key("diff"));
  json.EndObject();
  out << '\n';
}

// Someone is waiting for the answer, and the service has other work.
void WriteBoundedComparison(const CheckedPlan& plan, const ReportOptions& /*options*/,
                            std::ostream& out) {
  constexpr std::size_t kMaxComparedTensors = 1'000'000;
  const double seconds = plan.document().graph.tensors.size() > kMaxComparedTensors ? 0 : 15;
  const PlanOptions options = {.time_limit_seconds = 1, .threads = 1, .cancel = AnnounceSearch()};
  WritePlannerJson(ComparePlanners(plan.document(), &plan.report(), options, seconds), out);
}

// A report of `check` that makes one file of several inputs.
template <auto WriteAll>
constexpr ReportFormat OfSeveral(std::string_view name, std::string_view media_type,
                                 std::string_view file_name) {
  const auto write = [](const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
    const ReportInput input{.plan = &plan, .options = options};
    WriteAll({&input, 1}, out);
  };
  return {name, media_type, file_name, ReportUse::kCheck, write, WriteAll};
}

// An export that shows offsets.
template <auto Write>
constexpr ReportFormat OfPlan(std::string_view name, std::string_view media_type,
                              std::string_view file_name) {
  const auto write = [](const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
    WriteExport(Write, plan, options, out);
  };
  return {name, media_type, file_name, ReportUse::kExport, write};
}

// An export that follows from the graph alone.
template <auto Write>
constexpr ReportFormat OfGraph(std::string_view name, std::string_view media_type,
                               std::string_view file_name) {
  ReportFormat format = OfPlan<Write>(name, media_type, file_name);
  format.graph_only = true;
  return format;
}

}  // namespace

std::span<const ReportFormat> ReportFormats() {
  using enum ReportUse;
  constexpr std::string_view kText = "text/plain; charset=utf-8";
  constexpr std::string_view kJson = "application/json";
  static constexpr ReportFormat kFormats[] = {
      {"text", kText, "report.txt", kCheck, WriteAsText},
      {"json", kJson, "report.json", kCheck, WriteAsJson},
      OfSeveral<WriteMarkdownReport>("markdown", "text/markdown; charset=utf-8", "report.md"),
      OfSeveral<WriteJunitReport>("junit", "application/xml", "report.xml"),
      OfSeveral<WriteSarifReport>("sarif", "application/sarif+json", "report.sarif"),
      {"compare", kJson, "compare.json", kPage, WriteBoundedComparison},
      OfGraph<best_fit::WriteTensorIr>("tensor-ir", kText, "memreuse_0.ir"),
      OfGraph<best_fit::WriteNormalIr>("normal-ir", kText, "normal_mem.ir"),
      OfPlan<best_fit::WriteMembuf>("membuf", kText, "mem_buf_info.ir"),
      OfPlan<best_fit::WriteNewMembuf>("new-membuf", kText, "AddNewMembuf.ir"),
      OfGraph<best_fit::WriteDependence>("dependence", kText, "memreuse_dependence.ir"),
      OfGraph<best_fit::WriteTensorIrJson>("tensor-ir-json", kJson, "memreuse_0.json"),
      OfPlan<best_fit::WriteMembufJson>("membuf-json", kJson, "mem_buf_info.json"),
      OfSeveral<page::WriteHtml>("html", "text/html; charset=utf-8", "memreuse.html"),
      {"page", "application/octet-stream", "page.bin", kPage, page::WritePageData},
      OfPlan<WriteTrace>("trace", kJson, "trace.json"),
  };
  return kFormats;
}

const ReportFormat* FindReportFormat(std::string_view name) {
  for (const ReportFormat& format : ReportFormats()) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

ReportFormat ReportFormatNamed(std::string_view name, ReportUse use) {
  std::vector<ReportFormat> offered;
  for (const ReportFormat& format : ReportFormats()) {
    if (format.use == use) offered.push_back(format);
  }
  return NamedRow<ReportFormat>(offered, "report", name);
}

}  // namespace memreuse
