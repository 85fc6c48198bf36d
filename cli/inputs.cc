#include "cli/inputs.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <set>

#include "checker/formats/folder.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/framework_model.h"

namespace memreuse {
namespace {

using FilePath = std::filesystem::path;

FilePath NormalPath(const FilePath& given) {
  const FilePath whole = (std::filesystem::current_path() / given).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

FilePath CommonFolder(const std::vector<std::string>& paths) {
  std::optional<FilePath> common;
  for (const std::string& each : paths) {
    const FilePath folder = IsFolder(each) ? NormalPath(each) : NormalPath(each).parent_path();
    FilePath shared;
    const FilePath& other = common ? *common : folder;
    const auto end = std::mismatch(folder.begin(), folder.end(), other.begin(), other.end()).first;
    for (auto part = folder.begin(); part != end; ++part) shared /= *part;
    common = shared;
  }
  return common.value_or(FilePath());
}

std::string FirstAndCount(const std::vector<std::string>& files) {
  return Printable(files.front()) +
         (files.size() > 1 ? " and " + FormatCount(files.size() - 1, "more file") : "");
}

std::vector<Input> InputsInFolder(const std::string& folder, const ReadOptions& options) {
  auto [plans, passed_over, models] = PlansInFolder(folder);
  if (ReadsFrameworkModels() && !options.planner.empty()) {
    for (const std::string& model : models) plans.push_back({.files = {model}});
  } else if (!models.empty()) {
    std::cerr << "memreuse: note: only `python -m memreuse` with --planner checks "
              << FirstAndCount(models) << '\n';
  }
  std::vector<Input> inputs;
  inputs.reserve(plans.size());
  for (const FolderInput& plan : plans) {
    inputs.push_back({.path = plan.files.front(), .in_folder = true, .fault = plan.fault});
  }
  if (!passed_over.empty()) {
    std::cerr << "memreuse: note: no plan, so passed over: " << FirstAndCount(passed_over) << '\n';
  }
  if (inputs.empty()) {
    throw InputError(Printable(folder), "it is a folder, and holds no plan, model or XLA dump");
  }
  return inputs;
}

// A module's file has a number that changes, so the module goes by its folder and its name.
std::string WithModuleName(const std::string& file, const std::string& name) {
  return FilePath(file).replace_filename(name).string();
}

bool MatchesInput(std::string pattern, const Input& input) {
  if (pattern.starts_with("**/")) pattern.erase(0, 3);
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  if (pattern.ends_with('/')) pattern.pop_back();
  const std::optional<std::string> module = xla::NumberedModuleName(input.path);
  const auto matches = [&](const std::string& file) {
    constexpr int kFlags = FNM_PATHNAME | FNM_LEADING_DIR;
    return fnmatch(pattern.c_str(), file.c_str(), kFlags) == 0 ||
           (module && fnmatch(pattern.c_str(), WithModuleName(file, *module).c_str(), kFlags) == 0);
  };
  // The folders above those that were given count only in a pattern that spells a path.
  if (pattern.find('/') != std::string::npos && (matches(input.place) || matches(input.path))) {
    return true;
  }
  for (std::string end = input.inner_path; !matches(end); end.erase(0, end.find('/') + 1)) {
    if (end.find('/') == std::string::npos) return false;
  }
  return true;
}

}  // namespace

void AddOtherFileOptions(InputOptions& target, std::vector<Option>& options) {
  options.push_back({"--plan", &target.plan, "FILE", "Take the plan from this file"});
  options.push_back({"--baseline", &target.baseline, "FILE",
                     "Also show what changed from this plan or folder, and why"});
}

void AddInputOptions(InputOptions& target, std::vector<Option>& options) {
  options.push_back({"--exclude", &target.exclude, "PATTERN",
                     "Leave out these modules, files or folders, as in 'jit_*'; may be repeated"});
  AddCheckOptions(target.check, options);
  AddPlannerOption(target.read, options);
  AddReadOptions(target.read, options);
}

std::string Input::Read() const {
  if (!fault.empty()) throw InputError("", fault);
  return LoadBytes(path, options.read);
}

client::NamedInput Input::Identify(const CheckedPlan& plan) const {
  const std::string& name = plan.report().name;
  const bool is_module = !name.empty() && xla::NumberedModuleName(path).has_value();
  const bool is_prefix = series.ends_with('/');
  return {.prefix = is_prefix ? series : "",
          .series = is_prefix ? "" : series,
          .graph_name = name,
          .short_place = is_module   ? WithModuleName(inner_path, name)
                         : in_folder ? inner_path
                                     : place,
          .is_module = is_module,
          .signature = client::SignatureOf(is_module ? WithModuleName(place, name) : place,
                                           plan.document().graph, plan.report())};
}

std::string Input::UnnumberedPlace() const {
  const std::optional<std::string> module = xla::NumberedModuleName(path);
  return module ? WithModuleName(place, *module) : place;
}

std::vector<Input> FindInputs(const std::vector<std::string>& paths, const InputOptions& options,
                              const std::string& home) {
  // Places are relative, because CI puts the working folder somewhere else each time.
  const FilePath start = NormalPath(home);
  const FilePath root = home.empty() ? CommonFolder(paths) : start;
  std::vector<Input> inputs;
  std::set<std::string> places;
  const auto add = [&](Input input, bool once) {
    input.place = NormalPath(input.path).lexically_proximate(start).string();
    input.inner_path = NormalPath(input.path).lexically_proximate(root).string();
    input.options = options;
    if (places.insert(input.place).second || !once) inputs.push_back(std::move(input));
  };
  for (const std::string& each : paths) {
    if (IsFolder(each)) {
      for (Input& input : InputsInFolder(each, options.read)) add(std::move(input), /*once=*/true);
    } else {
      const std::optional<std::string> module = xla::ModuleOf(each);
      add({.path = module.value_or(each)}, /*once=*/module.has_value());
    }
  }
  return inputs;
}

std::vector<Input> WithoutExcluded(std::vector<Input> inputs, bool warn) {
  std::map<std::string, bool> matched;
  std::erase_if(inputs, [&](const Input& input) {
    bool excluded = false;
    for (const std::string& pattern : input.options.exclude) {
      const bool matches = MatchesInput(pattern, input);
      matched[pattern] |= matches;
      excluded |= matches;
    }
    return excluded;
  });
  // Helper modules come and go, and a pattern that misses only checks more.
  for (const auto& [pattern, used] : matched) {
    if (used || !warn) continue;
    std::cerr << "memreuse: warning: nothing is excluded by " << Quote(pattern) << '\n';
  }
  if (inputs.empty()) throw InputError("", "every input is excluded, so nothing would be checked");
  return inputs;
}

std::vector<std::string> PathsOf(const std::vector<Input>& inputs) {
  std::vector<std::string> paths;
  paths.reserve(inputs.size());
  for (const Input& input : inputs) paths.push_back(input.path);
  return paths;
}

}  // namespace memreuse
