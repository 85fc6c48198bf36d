#include "checker/formats/xla/dump_files.h"

#include <array>
#include <filesystem>
#include <set>
#include <string_view>

#include "checker/formats/input.h"
#include "checker/formats/xla/parts.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

constexpr std::string_view kAssignmentSuffix = "-buffer-assignment.txt";
constexpr std::string_view kModuleTextSuffix = ".txt";
constexpr std::array<std::string_view, 4> kPartSuffixes = {
    kAssignmentSuffix, "-buffer-assignment-values.txt", "-live-range.txt", kModuleTextSuffix};
constexpr std::array<std::string_view, 3> kPackings = {"", ".gz", ".zst"};

struct PartName {
  std::string stem;
  std::string_view suffix;
};

std::optional<PartName> SplitPartName(const std::string& path) {
  for (const std::string_view suffix : kPartSuffixes) {
    for (const std::string_view packing : kPackings) {
      const std::string ending = std::string(suffix) + std::string(packing);
      if (path.ends_with(ending)) {
        return PartName{path.substr(0, path.size() - ending.size()), suffix};
      }
    }
  }
  return std::nullopt;
}

bool IsFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::optional<std::string> FindPart(const std::string& stem, std::string_view suffix) {
  for (const std::string_view packing : kPackings) {
    std::string path = stem + std::string(suffix) + std::string(packing);
    if (IsFile(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> ModulesIn(const std::string& folder) {
  std::set<std::string> modules;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string path = entry->path().string();
    const std::optional<PartName> name = SplitPartName(path);
    if (!name || name->suffix == kModuleTextSuffix) continue;
    const std::optional<std::string> module = FindPart(name->stem, kAssignmentSuffix);
    if (!module) throw InputError(Printable(path), "its -buffer-assignment.txt file is missing");
    modules.insert(*module);
  }
  if (error) throw InputError(Printable(folder), "cannot list the folder: " + error.message());
  return {modules.begin(), modules.end()};
}

std::optional<std::string> ModuleOf(const std::string& path) {
  const std::optional<PartName> name = SplitPartName(path);
  if (!name || !IsFile(path)) return std::nullopt;
  return name->suffix == kAssignmentSuffix ? path : FindPart(name->stem, kAssignmentSuffix);
}

std::string LoadModule(const std::string& module) {
  std::string text = Unwrap(ReadFile(module));
  const std::optional<PartName> name = SplitPartName(module);
  for (const std::string_view suffix : kPartSuffixes) {
    if (!name || suffix == name->suffix) continue;
    const std::optional<std::string> path = FindPart(name->stem, suffix);
    if (!path) continue;
    if (!text.ends_with('\n')) text += '\n';
    try {
      const std::string part = Unwrap(ReadFile(*path));
      if (!StartsWithPart(part)) throw InputError("", "it is empty, or no part of an XLA dump");
      text += part;
    } catch (const InputError& error) {
      throw InputError(Printable(std::filesystem::path(*path).filename().string()), error.what());
    }
  }
  return text;
}

}  // namespace memreuse::xla
