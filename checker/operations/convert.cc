#include "checker/operations/convert.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "checker/formats/csv/csv_writer.h"
#include "checker/formats/document_writer.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/operations/named_row.h"
#include "checker/rules/check.h"

namespace memreuse {
namespace {

// A table has no aliases, slots or capacity, so a fault in those would vanish from it.
std::string LifetimeCsv(const Document& document) {
  std::ostringstream table;
  WriteLifetimeCsv(document, table);
  if (document.plan.placements) {
    const Report report = Check(document, {.max_findings = 0});
    if (!report.passed) {
      const Document written = ReadInput(table.str(), {.input_format = "csv"});
      if (!written.plan.placements || Check(written, {.max_findings = 0}).passed) {
        throw InputError("", fmt::format("a lifetime CSV cannot hold this plan's fault, {}; write "
                                         "a JSON document instead",
                                         RuleName(report.counts.front().rule)));
      }
    }
  }
  return std::move(table).str();
}

std::string PlannedModel(const Document& document) {
  if (document.runtime_model) return document.runtime_model->Write();
  throw InputError(
      "", "only a TFLite model, with a plan of offsets in one arena, can be written as one");
}

struct DocumentFormat {
  std::string_view name;
  std::string (*encode)(const Document& document) = nullptr;  // JSON is streamed instead.
};

constexpr DocumentFormat kDocumentFormats[] = {
    {"json"}, {"csv", LifetimeCsv}, {"tflite", PlannedModel}};

}  // namespace

const Document& ConvertInput(const LoadedInput& input) {
  InFile(input.name, [&] { const Analysis analysis(input.document); });
  return input.document;
}

std::function<void(std::ostream&)> DocumentWriter(const Document& document,
                                                  std::string_view format) {
  const auto encode = NamedRow<DocumentFormat>(kDocumentFormats, "format", format).encode;
  if (encode == nullptr) return [&document](std::ostream& out) { WriteDocument(document, out); };
  return [bytes = encode(document)](std::ostream& out) { out << bytes; };
}

}  // namespace memreuse
