#include "cli/document_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "checker/formats/tflite/firmware_source.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/operations/convert.h"
#include "checker/support/text.h"
#include "cli/files.h"

namespace memreuse {
namespace {

void WriteText(const std::string& path, std::string_view text) {
  WriteOutput(path, [&](std::ostream& out) { out << text; });
}

std::string StemOf(const std::string& path) { return std::filesystem::path(path).stem().string(); }

// As WriteAs() names it.
std::string_view FormatOfName(const std::string& path) {
  switch (KindOfName(path)) {
    case FileKind::kCsv:
      return "csv";
    case FileKind::kTflite:
      return "tflite";
    case FileKind::kPte:
      return "pte";
    case FileKind::kBundledPte:
      return "bpte";
    case FileKind::kCSource:
    case FileKind::kCHeader:
      return "c";
    default:
      return "json";
  }
}

}  // namespace

DocumentOutput::DocumentOutput(std::string path, std::string source_path, const LoadedInput& source)
    : path_(std::move(path)),
      source_path_(std::move(source_path)),
      source_(source),
      format_(FormatOfName(path_)) {
  const bool is_c = format_ == "c";
  if (format_ == "json") RefuseMisleadingName(path_, /*writes_json=*/true);
  // Source for a TFLite model can be made from nothing.
  if (!is_c || !source.document.runtime_model)
    InFile(path_, [&] { RequireWritableAs(format_, source); });
  const bool same_format = format_ == OwnFormat(source);
  const bool same_file =
      IsSameFile(path_, source_path_) ||
      (source.format == "xla" && xla::ModuleOf(path_) && IsSameFile(path_, path_));
  if (same_file && !same_format) {
    throw InputError(Printable(path_),
                     "is the input, and would be replaced by a file of another format; choose "
                     "another name");
  }
  edits_source_ = is_c && same_format &&
                  (source.format == "pte" || (!tflite::IsGeneratedSource(source.source->bytes()) &&
                                              std::filesystem::path(path_).extension() ==
                                                  std::filesystem::path(source_path_).extension()));
}

void DocumentOutput::Save(const Document& document, std::span<const Budget> budgets) const {
  if (format_ == "json") return WriteOutput(path_, DocumentWriter(document));
  if (format_ != "c" || edits_source_) return SaveInFormat(document, budgets);
  if (!document.runtime_model) {
    throw InputError(Printable(path_), "a model can take only a plan of offsets in one arena");
  }
  SaveFirmware(*document.runtime_model);
}

void DocumentOutput::SaveInFormat(const Document& document, std::span<const Budget> budgets) const {
  const PlannedFile file =
      InFile(path_, [&] { return WriteAs(format_, source_, document, budgets); });
  const bool has_header = edits_source_ && document.runtime_model;
  const std::string header_path = has_header ? HeaderPath() : "";
  WriteText(path_, file.bytes);
  for (const std::string& note : file.notes) std::cerr << note << '\n';
  if (has_header) SaveHeader(header_path, *document.runtime_model);
}

// The user's own header is never replaced.
std::string DocumentOutput::HeaderPath() const {
  const std::string stem = std::filesystem::path(path_).replace_extension().string();
  for (const std::string& header : {stem + ".h", stem + "_arena.h"}) {
    if (header == path_ || IsSameFile(header, source_path_)) continue;
    if (std::error_code ignored;
        !std::filesystem::exists(header, ignored) || tflite::IsGeneratedSource(ReadFile(header))) {
      return header;
    }
  }
  throw InputError(Printable(stem + "_arena.h"),
                   "the model's header would replace this file; move it, or choose another name");
}

void DocumentOutput::SaveFirmware(const RuntimeModel& model) const {
  if (KindOfName(path_) == FileKind::kCHeader)
    return WriteText(path_, ModelHeader(model, StemOf(path_), tflite::HeaderArray::kDefined));
  const std::string header_path = HeaderPath();
  WriteText(path_, tflite::ModelSource(model, StemOf(path_)));
  SaveHeader(header_path, model);
}

void DocumentOutput::SaveHeader(const std::string& path, const RuntimeModel& model) const {
  using enum tflite::HeaderArray;
  WriteText(path, ModelHeader(model, StemOf(path_), edits_source_ ? kNone : kDeclared));
  std::cerr << fmt::format("The arena's size and the offsets are in {}.\n", Printable(path));
}

}  // namespace memreuse
