#include "cli/document_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "checker/formats/flatbuffer/c_array.h"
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

}  // namespace

DocumentOutput::DocumentOutput(std::string path, std::string source_path, const LoadedInput& source)
    : path_(std::move(path)), source_path_(std::move(source_path)), source_(source) {
  const FileKind promised = KindOfName(path_);
  kind_ = promised == FileKind::kCsv       ? Kind::kCsv
          : promised == FileKind::kTflite  ? Kind::kTflite
          : promised == FileKind::kCSource ? Kind::kCSource
          : promised == FileKind::kCHeader ? Kind::kCHeader
                                           : Kind::kJson;
  const bool is_c = kind_ == Kind::kCSource || kind_ == Kind::kCHeader;
  if (kind_ == Kind::kJson) RefuseMisleadingName(path_, /*writes_json=*/true);
  if ((is_c || kind_ == Kind::kTflite) && !source.document.runtime_model) {
    throw InputError(Printable(path_),
                     "only a TFLite model can be written under this name; use .json or .csv");
  }
  const bool same_format = is_c ? !source.c_source.empty()
                           : kind_ == Kind::kTflite
                               ? source.c_source.empty()
                               : source.format == (kind_ == Kind::kCsv ? "csv" : "json");
  const bool same_file =
      IsSameFile(path_, source_path_) ||
      (source.format == "xla" && xla::ModuleOf(path_) && IsSameFile(path_, path_));
  if (same_file && !same_format) {
    throw InputError(Printable(path_),
                     "is the input, and would be replaced by a file of another format; choose "
                     "another name");
  }
  edits_source_ =
      is_c && same_format && !tflite::IsGeneratedSource(source.c_source) &&
      std::filesystem::path(path_).extension() == std::filesystem::path(source_path_).extension();
}

void DocumentOutput::Save(const Document& document) const {
  if (kind_ == Kind::kJson) return WriteOutput(path_, DocumentWriter(document, "json"));
  if (kind_ == Kind::kCsv) return WriteOutput(path_, DocumentWriter(document, "csv"));
  if (!document.runtime_model) {
    throw InputError(Printable(path_), "a model can take only a plan of offsets in one arena");
  }
  if (kind_ == Kind::kTflite) return WriteOutput(path_, DocumentWriter(document, "tflite"));
  SaveFirmware(*document.runtime_model);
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
  using tflite::HeaderArray;
  const std::string stem = std::filesystem::path(path_).stem().string();
  if (kind_ == Kind::kCHeader && !edits_source_)
    return WriteText(path_, ModelHeader(model, stem, HeaderArray::kDefined));
  const std::string header_path = HeaderPath();
  const std::string header =
      ModelHeader(model, stem, edits_source_ ? HeaderArray::kNone : HeaderArray::kDeclared);
  if (edits_source_) {
    const std::string file = model.Write();
    WriteText(path_, WithArrayReplaced(source_.c_source, tflite::kIdentifier, file));
    std::cerr << fmt::format(
        "The array now has {}; correct any other file that states its length.\n",
        FormatCount(file.size(), "byte"));
  } else {
    WriteText(path_, tflite::ModelSource(model, stem));
  }
  WriteText(header_path, header);
  std::cerr << fmt::format("The arena's size and the offsets are in {}.\n", Printable(header_path));
}

}  // namespace memreuse
