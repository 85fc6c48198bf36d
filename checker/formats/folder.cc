#include "checker/formats/folder.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <string_view>

#include "checker/formats/input.h"
#include "checker/formats/unsupported_files.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::array<std::string_view, 3> kModelExtensions = {".tflite", ".lite", ".pte"};
constexpr std::array<std::string_view, 4> kSharedExtensions = {".json", ".csv", ".tsv", ".ir"};

// ".json" for "A.JSON.gz".
std::string PlainExtension(std::string path) {
  for (char& letter : path)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::filesystem::path name(path);
  const bool packed = name.extension() == ".gz" || name.extension() == ".zst";
  return (packed ? name.stem() : name).extension().string();
}

bool IsHiddenName(const std::filesystem::path& part) { return part.string().starts_with('.'); }

bool IsInForeignFolder(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.parent_path();
  return std::any_of(folder.begin(), folder.end(), [](const std::filesystem::path& part) {
    return IsHiddenName(part) || part == "node_modules" || part == "__MACOSX";
  });
}

bool IsFrameworkModel(const std::filesystem::path& path) {
  const std::string extension = PlainExtension(path);
  return (extension == ".onnx" || extension == ".pt2") && !IsHiddenName(path.filename()) &&
         !IsInForeignFolder(path);
}

bool IsJsonOfAnotherKind(const std::string& text) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(text).get(root) != simdjson::SUCCESS) return false;
  // A graph's lists count too, so that a document which lacks its outer object is refused.
  return root["graph"].error() != simdjson::SUCCESS && root["plan"].error() != simdjson::SUCCESS &&
         !root["tensors"].is_array() && !root["kernels"].is_array();
}

}  // namespace

std::vector<FolderInput> InputsOfFolder(const std::vector<std::string>& paths) {
  std::vector<std::string> visible = paths;
  std::erase_if(visible,
                [](const std::filesystem::path& path) { return IsHiddenName(path.filename()); });
  std::vector<FolderInput> inputs;
  for (xla::ModuleFiles& module : xla::GroupModules(visible)) {
    inputs.push_back({.files = std::move(module.parts), .fault = std::move(module.fault)});
  }
  for (const std::string& path : visible) {
    const std::string extension = PlainExtension(path);
    const bool shared = std::ranges::count(kSharedExtensions, extension) > 0;
    const bool counts = shared ? !xla::NumberedModuleName(path)
                               : std::ranges::count(kModelExtensions, extension) > 0;
    if (counts && !IsInForeignFolder(path)) {
      inputs.push_back({.files = {path}, .may_be_other_data = shared});
    }
  }
  std::sort(inputs.begin(), inputs.end(),
            [](const FolderInput& a, const FolderInput& b) { return a.files[0] < b.files[0]; });
  return inputs;
}

bool IsOtherData(std::string bytes) {
  try {
    const std::string text = Unwrap(std::move(bytes));
    for (const Format& format : Formats()) {
      if (format.recognise(text)) return format.name == "json" && IsJsonOfAnotherKind(text);
    }
    ThrowIfUnsupported(text);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<std::string> FilesBelow(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored) || !entry->exists(ignored)) {
      paths.push_back(entry->path().lexically_relative(folder).generic_string());
    }
  }
  if (error) throw InputError(Printable(folder), "cannot list the folder: " + error.message());
  return paths;
}

FolderPlans PlansInFolder(const std::string& folder) {
  const auto holds_other_data = [](const std::string& file) {
    try {
      return IsOtherData(ReadFile(file));
    } catch (const InputError&) {
      return false;  // Checking it will say why it cannot be read.
    }
  };
  FolderPlans found;
  const std::vector<std::string> paths = FilesBelow(folder);
  for (const std::string& path : paths) {
    if (IsFrameworkModel(path)) found.models.push_back(std::filesystem::path(folder) / path);
  }
  std::ranges::sort(found.models);
  for (FolderInput& input : InputsOfFolder(paths)) {
    for (std::string& file : input.files) file = (std::filesystem::path(folder) / file).string();
    if (input.may_be_other_data && holds_other_data(input.files.front())) {
      found.passed_over.push_back(input.files.front());
    } else {
      found.plans.push_back(std::move(input));
    }
  }
  return found;
}

std::string ReadWithSiblings(const std::string& path) {
  const std::optional<std::string> module = xla::ModuleOf(path);
  return module ? xla::LoadModule(*module) : ReadFile(path);
}

}  // namespace memreuse
