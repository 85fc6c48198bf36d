#include "cli/config_inputs.h"

#include <fmt/core.h>
#include <glob.h>

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

std::string Below(const std::string& folder, const std::string& path) {
  if (folder == "." || path == "-") return path;
  return (std::filesystem::path(folder) / path).string();
}

std::string GlobLiteral(const std::string& path) {
  std::string pattern;
  for (const char letter : path) {
    if (std::string_view("*?[]{}\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::vector<std::string> Glob(const std::string& pattern) {
  glob_t found = {};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) return {};
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

// glob() takes "**/" for one folder, where users mean any number. As in a shell, it does not follow
// links, which could loop.
void AddMatches(const std::string& pattern, std::set<std::string>& matches) {
  const std::size_t stars = ("/" + pattern).find("/**/");
  if (stars == std::string::npos) {
    for (std::string& path : Glob(pattern)) matches.insert(std::move(path));
    return;
  }
  const std::string start = pattern.substr(0, stars);
  AddMatches(start + pattern.substr(stars + 3), matches);
  for (const std::string& path : Glob(start + "*")) {
    std::error_code ignored;
    if (!is_directory(std::filesystem::symlink_status(path, ignored))) continue;
    AddMatches(GlobLiteral(path) + "/" + pattern.substr(stars), matches);
  }
}

// None if its pattern matches nothing.
std::vector<Input> InputsOfEntry(const ConfigEntry& entry, const std::string& folder) {
  const std::string literal = Below(folder, entry.pattern);
  std::error_code ignored;
  const bool exists = std::filesystem::exists(literal, ignored);
  std::set<std::string> matches;
  if (exists) {
    matches.insert(literal);
  } else {
    AddMatches(Below(GlobLiteral(folder), entry.pattern), matches);
  }
  InputOptions options = entry.options;
  for (std::string* file : {&options.plan, &options.baseline}) {
    if (!file->empty()) *file = Below(folder, *file);
  }
  std::vector<Input> inputs = InFile(entry.origin, [&] {
    return FindInputs({matches.begin(), matches.end()}, options, folder);
  });
  // By how it is written, not by how many it matches today.
  const bool one_file = exists && !IsFolder(literal);
  const bool as_written = one_file || entry.series.empty() || entry.series.ends_with('/');
  for (Input& input : inputs) {
    input.origin = entry.origin;
    input.series = as_written ? entry.series : entry.series + "/";
  }
  return inputs;
}

void RefuseSharedSeries(const std::vector<Input>& inputs) {
  std::map<std::pair<std::string, std::string>, std::string> origins;
  for (const Input& input : inputs) {
    const bool own_name = !input.series.empty() && !input.series.ends_with('/');
    const auto [other, added] =
        origins.emplace(std::pair(input.series, own_name ? "" : input.place), input.origin);
    if (added) continue;
    throw InputError(input.origin,
                     own_name ? fmt::format("the series {} is already that of {}",
                                            Quote(input.series), other->second)
                              : fmt::format("{} is already an input, by {}; exclude it from one, "
                                            "or give each its own series",
                                            Quote(input.place), other->second));
  }
}

}  // namespace

std::vector<Input> InputsOfConfig(const Config& config) {
  std::vector<Input> inputs;
  for (const ConfigEntry& entry : config.entries) {
    const std::vector<Input> found = InputsOfEntry(entry, config.Folder());
    if (found.empty()) throw InputError(entry.origin, Quote(entry.pattern) + " matches nothing");
    if (found.size() > 1 && !(entry.options.plan.empty() && entry.options.baseline.empty())) {
      throw InputError(entry.origin, "a plan or a baseline goes with one input, not several");
    }
    inputs.insert(inputs.end(), found.begin(), found.end());
  }
  inputs = WithoutExcluded(std::move(inputs));
  RefuseSharedSeries(inputs);
  return inputs;
}

std::vector<Input> BaselinesOfConfig(const Config& config, const std::string& folder) {
  std::vector<Input> inputs;
  for (const ConfigEntry& entry : config.entries) {
    const std::vector<Input> found = InputsOfEntry(entry, folder);
    inputs.insert(inputs.end(), found.begin(), found.end());
  }
  if (inputs.empty()) {
    throw InputError(Printable(folder), fmt::format("no path of {} matches anything in this folder",
                                                    Printable(config.path)));
  }
  return WithoutExcluded(std::move(inputs), /*warn=*/false);
}

}  // namespace memreuse
