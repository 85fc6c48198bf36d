#include "checker/formats/xla/dump_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "checker/formats/folder.h"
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

std::optional<std::string> FindPart(
    const std::string& stem, std::string_view suffix,
    const std::function<bool(const std::string&)>& exists = IsFile) {
  for (const std::string_view packing : kPackings) {
    std::string path = stem + std::string(suffix) + std::string(packing);
    if (exists(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::vector<ModuleFiles> GroupModules(const std::vector<std::string>& paths) {
  const std::set<std::string> present(paths.begin(), paths.end());
  std::set<std::string> stems;
  for (const std::string& path : paths) {
    const std::optional<PartName> name = SplitPartName(path);
    if (name && name->suffix != kModuleTextSuffix) stems.insert(name->stem);
  }
  const auto proto = std::ranges::find_if(present, [](const std::string& path) {
    return path.ends_with(".hlo.pb") && NumberedModuleName(path);
  });
  if (stems.empty() && proto != present.end()) {
    return {{.parts = {*proto},
             .fault = "the modules are dumped only as protos, which are not read. Add "
                      "--xla_dump_hlo_as_text to XLA_FLAGS, and dump them again."}};
  }
  std::vector<ModuleFiles> modules;
  for (const std::string& stem : stems) {
    ModuleFiles& module = modules.emplace_back();
    for (const std::string_view suffix : kPartSuffixes) {
      const auto has = [&](const std::string& path) { return present.contains(path); };
      if (std::optional<std::string> part = FindPart(stem, suffix, has)) {
        module.parts.push_back(std::move(*part));
      } else if (suffix == kAssignmentSuffix) {
        module.fault = "its -buffer-assignment.txt file is missing";
      }
    }
  }
  return modules;
}

std::optional<std::string> NumberedModuleName(const std::string& path) {
  constexpr std::string_view kStart = "module_";
  const std::string file = std::filesystem::path(path).filename().string();
  const std::size_t dot = file.find_first_not_of("0123456789", kStart.size());
  if (!file.starts_with(kStart) || dot == kStart.size() || dot == file.npos || file[dot] != '.') {
    return std::nullopt;
  }
  return file.substr(dot + 1, file.find('.', dot + 1) - dot - 1);
}

std::vector<std::string> ModulesIn(const std::string& folder) {
  std::vector<std::string> modules;
  for (const ModuleFiles& module : GroupModules(FilesBelow(folder))) {
    const std::string path = (std::filesystem::path(folder) / module.parts.front()).string();
    if (!module.fault.empty()) throw InputError(Printable(path), module.fault);
    modules.push_back(path);
  }
  return modules;
}

std::optional<std::string> ModuleOf(const std::string& path) {
  const std::optional<PartName> name = SplitPartName(path);
  if (!name || !IsFile(path)) return std::nullopt;
  return name->suffix == kAssignmentSuffix ? path : FindPart(name->stem, kAssignmentSuffix);
}

void AppendPart(const std::string& name, std::string bytes, std::uint64_t max_bytes,
                std::string& text) {
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  try {
    const std::string part = Unwrap(std::move(bytes), max_bytes);
    if (!StartsWithPart(part)) throw InputError("", "it is empty, or no part of an XLA dump");
    text += part;
  } catch (const TooLargeError& error) {
    throw TooLargeError(Printable(name), error.what());
  } catch (const InputError& error) {
    throw InputError(Printable(name), error.what());
  }
}

std::string LoadModule(const std::string& module) {
  std::string text = Unwrap(ReadFile(module));
  const std::optional<PartName> name = SplitPartName(module);
  for (const std::string_view suffix : kPartSuffixes) {
    if (!name || suffix == name->suffix) continue;
    if (const std::optional<std::string> path = FindPart(name->stem, suffix)) {
      AppendPart(std::filesystem::path(*path).filename().string(), ReadFile(*path), kMaxInputBytes,
                 text);
    }
  }
  return text;
}

}  // namespace memreuse::xla
