#include "cli/checked_input.h"

#include <functional>
#include <iostream>
#include <optional>

#include "checker/formats/unsupported_files.h"
#include "checker/operations/diff.h"
#include "checker/reports/source_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

LoadedInput LoadWithPlan(const Input& input, std::string* kept_bytes = nullptr) {
  const std::string name = InputName(input.path);
  InputFile file{name, InFile(name, [&] { return input.Read(); })};
  if (kept_bytes != nullptr) *kept_bytes = file.bytes;
  std::optional<InputFile> plan;
  if (!input.options.plan.empty()) plan = ReadInputFile(input.options.plan);
  LoadedInput loaded = Load(std::move(file), input.options.read, std::move(plan));
  UseRepositoryPaths(loaded.document.graph, SourcesNear(input.path));
  return loaded;
}

// A model's baseline is often the document of an earlier one, whose dimensions are settled.
ReadOptions ForBaseline(const std::string& path, ReadOptions options) {
  if (!options.dims.empty() && FrameworkOfFile(path).empty()) options.dims.clear();
  return options;
}

CheckedInput OrRefusal(const Input& input, const std::function<void(CheckedInput&)>& check) {
  CheckedInput checked{.path = input.path};
  try {
    check(checked);
    return checked;
  } catch (const InputError& error) {
    std::cerr << "memreuse: error: " << error.what() << '\n';
    return {.path = input.path, .refusal = error.what()};
  }
}

}  // namespace

summary::Row CheckedInput::Row() const {
  summary::Row row = plan ? summary::RowOfReport(plan->report())
                          : summary::Row{.status = summary::Status::kUnreadable};
  row.series = row.source = InputName(path);
  if (diff) summary::AddDiff(*diff, row);
  if (!plan) {
    const std::string place = Printable(row.source) + ": ";
    row.remarks.push_back(refusal.substr(refusal.starts_with(place) ? place.size() : 0));
  }
  return row;
}

CheckedInput CheckOrRefuse(const Input& input, std::string* bytes) {
  return OrRefusal(input, [&](CheckedInput& checked) {
    const InputOptions& options = input.options;
    checked.plan = CheckInput(LoadWithPlan(input, bytes), options.check.Parse());
    if (options.baseline.empty()) return;
    LoadedInput earlier = LoadInput(options.baseline, ForBaseline(options.baseline, options.read));
    UseRepositoryPaths(earlier.document.graph, SourcesNear(options.baseline));
    const auto baseline = CheckBaseline(std::move(earlier), options.check.Parse());
    checked.diff = std::make_unique<PlanDiff>(DiffPlans(*baseline, *checked.plan));
    checked.baseline = options.baseline;
  });
}

CheckedInput CheckBaselineOrRefuse(const Input& input) {
  return OrRefusal(input, [&](CheckedInput& checked) {
    Input earlier = input;
    earlier.options.read = ForBaseline(input.path, input.options.read);
    checked.plan = CheckBaseline(LoadWithPlan(earlier), input.options.check.Parse());
  });
}

}  // namespace memreuse
