#include "server/api/download_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdint>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/support/compression.h"
#include "checker/support/text.h"

namespace memreuse::api {
namespace {

// With what follows it, a name stays within the 255 bytes that file systems allow.
constexpr std::size_t kMaxModelBytes = 180;

// Without its folders, and without an ending that tells of compression.
std::string_view PlainFileName(std::string_view path) {
  if (path == "<stdin>") return "";
  path.remove_prefix(path.find_last_of("/\\") + 1);
  const bool packed = path.ends_with(".gz") || path.ends_with(".zst");
  return packed ? path.substr(0, path.rfind('.')) : path;
}

// Where the extension starts, or the end. That of "resnet-v1.5" is no extension.
std::size_t ExtensionAt(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  const bool has_one = dot != name.npos && dot > 0 && dot + 1 < name.size() &&
                       std::ranges::all_of(name.substr(dot + 1), is_letter);
  return has_one ? dot : name.size();
}

std::string CutToLength(std::string_view name) {
  std::size_t length = 0;
  while (length < std::min(name.size(), kMaxModelBytes)) {
    length += std::max<std::size_t>(1, Utf8Length(name.substr(length)));
  }
  return std::string(name.substr(0, length));
}

std::string ExtensionOfFormat(std::string_view format, std::string_view start) {
  if (format == "xla") return ".txt";
  if (format == "somas" || format == "tensor-ir") return start.starts_with('{') ? ".json" : ".ir";
  if (format == "tflite" && !IsCompressed(start) && !IsBinaryFlatbuffer(start)) return ".cc";
  return "." + std::string(format);
}

}  // namespace

std::string ModelName(std::string_view source) {
  const std::string_view name = PlainFileName(source);
  return CutToLength(name.substr(0, ExtensionAt(name)));
}

std::string ModelName(const store::RunSummary& run) {
  if (run.series != "default") return CutToLength(run.series);
  const std::string name = ModelName(run.source);
  return name.empty() ? CutToLength(run.project) : name;
}

std::string DownloadName(std::string_view model, std::string_view what) {
  return fmt::format("{}{}{}", model, model.empty() ? "" : "-", what);
}

std::string InputFileName(const store::RunSummary& run, std::string_view format,
                          std::string_view start) {
  const std::string_view own = PlainFileName(run.source);
  std::string extension(own.substr(ExtensionAt(own)));
  if (extension.empty()) extension = ExtensionOfFormat(format, start);
  std::string name = own.empty() ? ModelName(run) : ModelName(run.source);
  if (!name.ends_with(extension)) name += extension;
  if (IsCompressed(start)) name += start.starts_with('\x1f') ? ".gz" : ".zst";
  return name;
}

std::string ContentDisposition(std::string_view file_name) {
  constexpr std::string_view kForbidden = R"(/\:*?"<>|)";
  std::string plain;
  std::string encoded;
  for (const char letter : file_name) {
    const auto byte = static_cast<std::uint8_t>(letter);
    const bool ascii = byte < 0x80;
    const bool safe = ascii && (std::isalnum(byte) != 0 || letter == '-' || letter == '_' ||
                                (letter == '.' && !plain.empty()));
    const bool forbidden = ascii && (std::iscntrl(byte) != 0 || letter == '.' ||
                                     kForbidden.find(letter) != kForbidden.npos);
    plain += safe ? letter : '_';
    encoded += safe || forbidden ? std::string(1, plain.back()) : fmt::format("%{:02X}", byte);
  }
  const std::string value = fmt::format("attachment; filename=\"{}\"", plain);
  return encoded == plain ? value : fmt::format("{}; filename*=UTF-8''{}", value, encoded);
}

}  // namespace memreuse::api
