#include "checker/operations/convert.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <utility>

#include "checker/formats/csv/csv_writer.h"
#include "checker/formats/document_writer.h"
#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/pte/container.h"
#include "checker/formats/tflite/firmware_source.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/operations/named_row.h"
#include "checker/operations/planned_program.h"
#include "checker/rules/check.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

struct Writing {
  const LoadedInput& input;
  const Document& document;
  std::span<const Budget> budgets;
};

PlannedFile JsonDocument(const Writing& writing) {
  std::ostringstream text;
  WriteDocument(writing.document, text);
  return {std::move(text).str(), ".json", "application/json"};
}

// A table has no aliases, slots or capacity, so a fault in those would vanish from it.
PlannedFile LifetimeCsv(const Writing& writing) {
  const Document& document = writing.document;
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

PlannedFile PlannedModel(const Writing& writing) {
  if (const auto& model = writing.document.runtime_model)
    return {model->Write(), ".tflite", kBinaryMediaType};
  throw InputError(
      "", "only a TFLite model, with a plan of offsets in one arena, can be written as one");
}

bool IsBundled(const LoadedInput& input) {
  return input.format == "pte" && pte::StemIn(input.source->bytes()) == pte::kBundleStem;
}

template <bool kBundled>
PlannedFile Program(const Writing& writing) {
  return PlannedProgram(writing.input, writing.document, kBundled, writing.budgets);
}

PlannedFile PlannedSource(const Writing& writing) {
  const LoadedInput& input = writing.input;
  const bool is_program = input.format == "pte";
  PlannedFile file = !is_program        ? PlannedModel(writing)
                     : IsBundled(input) ? Program<true>(writing)
                                        : Program<false>(writing);
  const std::string_view identifier = !is_program        ? tflite::kIdentifier
                                      : IsBundled(input) ? pte::kBundleStem
                                                         : pte::kIdentifierStem;
  file.notes.push_back(
      fmt::format("The array now has {}; correct any other file that states its length.",
                  FormatCount(file.bytes.size(), "byte")));
  file.bytes = WithArrayReplaced(input.source->bytes(), identifier, file.bytes);
  file.extension = std::filesystem::path(input.name).extension().string();
  if (!std::set<std::string_view>{".c", ".cpp", ".h", ".hpp", ".inc"}.contains(file.extension))
    file.extension = ".cc";
  file.media_type = "text/plain";
  return file;
}

struct DocumentFormat {
  std::string_view name;
  PlannedFile (*write)(const Writing& writing) = nullptr;
};

constexpr DocumentFormat kDocumentFormats[] = {{"json", JsonDocument},   {"csv", LifetimeCsv},
                                               {"tflite", PlannedModel}, {"pte", Program<false>},
                                               {"bpte", Program<true>},  {"c", PlannedSource}};

}  // namespace

const Document& ConvertInput(const LoadedInput& input) {
  InFile(input.name, [&] { const Analysis analysis(input.document); });
  return input.document;
}

std::function<void(std::ostream&)> DocumentWriter(const Document& document) {
  return [&document](std::ostream& out) { WriteDocument(document, out); };
}

PlannedFile WriteAs(std::string_view format, const LoadedInput& input, const Document& document,
                    std::span<const Budget> budgets) {
  const DocumentFormat& row = NamedRow<DocumentFormat>(kDocumentFormats, "format", format);
  RequireWritableAs(format, input);
  return row.write({input, document, budgets});
}

void RequireWritableAs(std::string_view format, const LoadedInput& input) {
  const auto require = [&](bool met, std::string_view what) {
    if (met) return;
    const std::string_view own = input.format == "tflite" ? ".tflite, "
                                 : input.format == "pte"  ? ".pte, "
                                                          : "";
    throw InputError(
        "", fmt::format("only {} can be written in this format; use {}.json or .csv", what, own));
  };
  if (format == "tflite") require(input.format == "tflite", "a TFLite model");
  if (format == "pte") require(input.format == "pte", "an ExecuTorch program");
  if (format == "bpte") require(IsBundled(input), "a bundled ExecuTorch program");
  if (format == "c") require(OwnFormat(input) == "c", "a model that came as a C array");
}

std::string_view OwnFormat(const LoadedInput& input) {
  if (input.source && !IsBinaryFlatbuffer(input.source->bytes())) return "c";
  if (IsBundled(input)) return "bpte";
  if (input.format == "tflite" || input.format == "pte") return input.format;
  return input.format == "csv" || input.format == "json" ? input.format : "";
}

PlannedFile WriteInOwnFormat(const LoadedInput& input, const Document& document,
                             std::span<const Budget> budgets) {
  std::string_view format = OwnFormat(input);
  // Source that we generated also states the arena's size and the offsets, which would go stale.
  if (format == "c" && tflite::IsGeneratedSource(input.source->bytes())) format = "tflite";
  try {
    return WriteAs(format.empty() ? "json" : format, input, document, budgets);
  } catch (const InputError& error) {
    PlannedFile file = JsonDocument({input, document});
    file.notes.push_back(fmt::format("The plan is a JSON document, because {}.", error.cause()));
    return file;
  }
}

}  // namespace memreuse
