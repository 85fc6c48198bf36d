// `page` is all that the run view shows, in one piece: the length of a header as 8 little-endian
// bytes, that header in JSON, and the columns that it indexes. It changes with the page.
// `html` is the page itself with those bytes inside it.

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <sstream>
#include <string>

#include "checker/reports/diff/diff_report.h"
#include "checker/reports/page/plan_columns.h"
#include "checker/reports/report_format.h"
#include "checker/reports/report_json.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"
#include "web/assets.h"

namespace memreuse {
namespace page {
namespace {

std::string Header(const CheckedPlan& plan, const ReportOptions& options, const Columns& columns) {
  std::ostringstream out;
  JsonWriter json(out);
  json.BeginObject().Field("version", Version()).Field("source", options.source);
  WriteReportFields(plan.report(), json.Key("report").BeginObject());
  json.EndObject();
  if (options.diff != nullptr) WriteDiffJson(*options.diff, json.Key("diff"));
  columns.WriteIndex(json.Key("columns"));
  json.EndObject();
  std::string header = std::move(out).str();
  header.resize(RoundUp(header.size(), Columns::kAlignment), ' ');
  return header;
}

void WritePageData(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Columns columns = PlanColumns(plan);
  const std::string header = Header(plan, options, columns);
  const std::uint64_t length = header.size();
  for (int shift = 0; shift < 64; shift += 8) out.put(static_cast<char>(length >> shift));
  out << header;
  columns.WriteData(out);
}

std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < count; ++i) {
      group |= std::uint32_t{static_cast<unsigned char>(bytes[at + i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= count; ++i) {
      text[at / 3 * 4 + i] = kDigits[(group >> (18 - 6 * i)) & 63];
    }
  }
  return text;
}

// Users' text reaches the file only as Base64, so no name can be taken for markup.
void WriteHtmlOfAll(std::span<const ReportInput> inputs, std::ostream& out) {
  const std::string_view frame = FindWebAsset("offline.html").value_or(WebAsset{}).bytes;
  const std::size_t marker = frame.find("<!--data-->");
  out << frame.substr(0, marker);
  for (const ReportInput& input : inputs) {
    out << R"(<script type="text/plain" data-source=")" << Base64(input.options.source) << '"';
    if (input.plan == nullptr) {
      out << R"( data-refusal=")" << Base64(input.refusal) << "\">";
    } else {
      std::ostringstream data;
      WritePageData(*input.plan, input.options, data);
      out << " data-verdict=\"" << (input.plan->report().passed ? "pass" : "fail") << "\">"
          << Base64(data.view());
    }
    out << "</script>\n";
  }
  out << frame.substr(marker);
}

void WriteHtml(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const ReportInput input = {.plan = &plan, .options = options};
  WriteHtmlOfAll({&input, 1}, out);
}

}  // namespace
}  // namespace page

std::vector<ReportFormat> PageReports() {
  return {{.name = "html",
           .media_type = "text/html; charset=utf-8",
           .file_name = "memreuse.html",
           .write = page::WriteHtml,
           .write_all = page::WriteHtmlOfAll},
          {.name = "page",
           .media_type = "application/octet-stream",
           .file_name = "page.bin",
           .use = ReportUse::kPage,
           .write = page::WritePageData}};
}

}  // namespace memreuse
