#include "checker/operations/convert.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <utility>

#include "checker/formats/csv/csv_writer.h"
#include "checker/formats/document_writer.h"
#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/tflite/firmware_source.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/operations/named_row.h"
#include "checker/rules/check.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::string_view kBinaryType = "application/octet-stream";

PlannedFile JsonDocument(const LoadedInput& /*input*/, const Document& document) {
  std::ostringstream text;
  WriteDocument(document, text);
  return {std::move(text).str(), ".json", "application/json"};
}

// A table has no aliases, slots or capacity, so a fault in those would vanish from it.
PlannedFile LifetimeCsv(const LoadedInput& /*input*/, const Document& document) {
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
  return {std::move(table).str(), ".csv", "text/csv"};
}

PlannedFile PlannedModel(const LoadedInput& /*input*/, const Document& document) {
  if (document.runtime_model) return {document.runtime_model->Write(), ".tflite", kBinaryType};
  throw InputError(
      "", "only a TFLite model, with a plan of offsets in one arena, can be written as one");
}

PlannedFile PlannedSource(const LoadedInput& input, const Document& document) {
  if (OwnFormat(input) != "c") throw InputError("", "the input is no C array to write a plan into");
  PlannedFile file = PlannedModel(input, document);
  file.notes.push_back(
      fmt::format("The array now has {}; correct any other file that states its length.",
                  FormatCount(file.bytes.size(), "byte")));
  file.bytes = WithArrayReplaced(input.source->bytes(), tflite::kIdentifier, file.bytes);
  file.extension = std::filesystem::path(input.name).extension().string();
  if (!std::set<std::string_view>{".c", ".cpp", ".h", ".hpp", ".inc"}.contains(file.extension))
    file.extension = ".cc";
  file.media_type = "text/plain";
  return file;
}

struct DocumentFormat {
  std::string_view name;
  PlannedFile (*write)(const LoadedInput& input, const Document& document) = nullptr;
};

constexpr DocumentFormat kDocumentFormats[] = {
    {"json", JsonDocument}, {"csv", LifetimeCsv}, {"tflite", PlannedModel}, {"c", PlannedSource}};

}  // namespace

const Document& ConvertInput(const LoadedInput& input) {
  InFile(input.name, [&] { const Analysis analysis(input.document); });
  return input.document;
}

std::function<void(std::ostream&)> DocumentWriter(const Document& document) {
  return [&document](std::ostream& out) { WriteDocument(document, out); };
}

PlannedFile WriteAs(std::string_view format, const LoadedInput& input, const Document& document) {
  return NamedRow<DocumentFormat>(kDocumentFormats, "format", format).write(input, document);
}

std::string_view OwnFormat(const LoadedInput& input) {
  if (input.format == "tflite") return input.source ? "c" : "tflite";
  return input.format == "csv" || input.format == "json" ? input.format : "";
}

PlannedFile WriteInOwnFormat(const LoadedInput& input, const Document& document) {
  std::string_view format = OwnFormat(input);
  // Source that we generated also states the arena's size and the offsets, which would go stale.
  if (format == "c" && tflite::IsGeneratedSource(input.source->bytes())) format = "tflite";
  try {
    return WriteAs(format.empty() ? "json" : format, input, document);
  } catch (const InputError& error) {
    PlannedFile file = JsonDocument(input, document);
    file.notes.push_back(fmt::format("The plan is a JSON document, because {}.", error.cause()));
    return file;
  }
}

}  // namespace memreuse
