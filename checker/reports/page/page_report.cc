#include "checker/reports/page/page_report.h"

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <sstream>
#include <string>

#include "checker/reports/diff/diff_report.h"
#include "checker/reports/page/plan_columns.h"
#include "checker/reports/report_json.h"
#include "checker/support/input_error.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"

namespace memreuse::page {
namespace {

std::string Header(const CheckedPlan& plan, const ReportOptions& options, const Columns& columns) {
  std::ostringstream out;
  JsonWriter json(out);
  json.BeginObject().Field("version", Version());
  WriteReportFields(plan.report(), json.Key("report").BeginObject());
  json.EndObject();
  if (options.diff != nullptr) {
    WriteDiffJson(*options.diff, json.Field("baseline", options.baseline).Key("diff"));
  }
  columns.WriteIndex(json.Key("columns"));
  json.EndObject();
  std::string header = std::move(out).str();
  header.resize(RoundUp(header.size(), Columns::kAlignment), ' ');
  return header;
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

}  // namespace

void WritePageData(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Columns columns = PlanColumns(plan);
  const std::string header = Header(plan, options, columns);
  const std::uint64_t length = header.size();
  for (int shift = 0; shift < 64; shift += 8) out.put(static_cast<char>(length >> shift));
  out << header;
  columns.WriteData(out);
}

// Users' text reaches the file only as Base64, so no name can be taken for markup.
void WriteHtml(std::span<const ReportInput> inputs, std::ostream& out) {
  const std::string_view frame = inputs.front().options.page;
  const std::size_t marker = frame.find("<!--data-->");
  if (marker == frame.npos) throw InputError("", "only the command and the service can write HTML");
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

}  // namespace memreuse::page
