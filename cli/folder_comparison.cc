#include "cli/folder_comparison.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <ostream>
#include <set>

#include "checker/formats/xla/dump_files.h"
#include "checker/reports/diff/diff_report.h"
#include "checker/support/input_error.h"
#include "checker/support/json_writer.h"

namespace memreuse {
namespace {

struct CheckedFolder {
  std::vector<CheckedInput> read;
  std::vector<client::NamedInput> named;  // One for each of `read`.
  std::vector<CheckedInput> refused;
  std::set<std::string> refused_places;
};

CheckedFolder CheckFolder(const std::vector<Input>& inputs, bool is_old) {
  CheckedFolder folder;
  for (Input input : inputs) {
    input.place = input.inner_path;
    input.options.baseline.clear();
    CheckedInput checked = is_old ? CheckBaselineOrRefuse(input) : CheckOrRefuse(input);
    if (checked.plan) {
      folder.named.push_back(input.Identify(*checked.plan));
      folder.read.push_back(std::move(checked));
    } else {
      folder.refused_places.insert(input.UnnumberedPlace());
      folder.refused.push_back(std::move(checked));
    }
  }
  return folder;
}

// As a first `submit` of that folder would leave them.
std::vector<client::EarlierSeries> FirstSeries(const std::vector<client::NamedInput>& inputs) {
  const std::vector<std::string> names =
      client::SeriesNames(inputs, {}, client::Pairing(inputs.size()));
  std::vector<client::EarlierSeries> series;
  series.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) series.push_back({names[i], inputs[i].signature});
  return series;
}

}  // namespace

bool AreComparedAsFolders(const std::vector<Input>& old_inputs,
                          const std::vector<Input>& new_inputs) {
  const auto is_file = [](const std::vector<Input>& side) {
    return side.size() == 1 && !side[0].in_folder;
  };
  const bool one_each = old_inputs.size() == 1 && new_inputs.size() == 1;
  if (is_file(old_inputs) || is_file(new_inputs)) {
    if (one_each) return false;
    throw InputError("",
                     "one side is a file and the other has several plans; give two folders, or "
                     "name the file of the one to compare");
  }
  return !(one_each && xla::ModuleOf(old_inputs[0].path) && xla::ModuleOf(new_inputs[0].path));
}

FolderComparison::FolderComparison(const std::vector<Input>& old_inputs,
                                   const std::vector<Input>& new_inputs, bool gate)
    : gate_(gate) {
  CheckedFolder before = CheckFolder(old_inputs, /*is_old=*/true);
  CheckedFolder after = CheckFolder(new_inputs, /*is_old=*/false);
  std::vector<client::EarlierSeries> earlier = FirstSeries(before.named);
  const client::Pairing pairing = client::PairSeries(after.named, earlier, {.by_place = true});
  const std::vector<std::string> names = client::SeriesNames(after.named, earlier, pairing);
  std::vector<bool> continued(earlier.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    CheckedInput& checked = checked_.emplace_back(std::move(after.read[i]));
    if (const std::optional<std::size_t>& old = pairing[i]) {
      continued[*old] = true;
      checked.baseline = before.read[*old].path;
      checked.diff = std::make_unique<PlanDiff>(DiffPlans(*before.read[*old].plan, *checked.plan));
    }
    entries_.push_back({checked.Row(), checked.baseline, checked.path, checked.diff.get()});
    entries_.back().row.series = names[i];
  }
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    if (continued[i] || after.refused_places.contains(earlier[i].signature.place)) continue;
    entries_.push_back({.row = {.status = summary::Status::kMissing, .series = earlier[i].name},
                        .old_path = before.read[i].path});
  }
  for (CheckedInput& checked : after.refused) {
    entries_.push_back({.row = checked.Row(), .new_path = checked.path});
    checked_.push_back(std::move(checked));
  }
  for (CheckedInput& checked : before.refused) {
    entries_.push_back({.row = checked.Row(), .old_path = checked.path});
    checked_.push_back(std::move(checked));
  }
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.row.status < b.row.status; });
}

int FolderComparison::Status() const {
  const summary::Status worst = entries_.front().row.status;
  if (worst == summary::Status::kUnreadable) return kExitRefused;
  const bool fails =
      worst == summary::Status::kFailed || (gate_ && worst == summary::Status::kRegressed);
  return fails ? kExitFail : kExitPass;
}

void FolderComparison::Write(std::string_view format, bool colour, std::ostream& out) const {
  if (format == "json") return WriteJson(out);
  summary::Summary whole{.passed = Status() == kExitPass};
  for (const Entry& entry : entries_) whole.rows.push_back(entry.row);
  summary::SortWorstFirst(whole);
  format == "text" ? summary::WriteText(whole, colour, out) : summary::WriteMarkdown(whole, out);
}

void FolderComparison::WriteJson(std::ostream& out) const {
  const auto path = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
  };
  const bool passes_gate = entries_.front().row.status > summary::Status::kRegressed;
  JsonWriter json(out);
  json.BeginObject().Field("version", 1).Field("gate", passes_gate ? "pass" : "fail");
  json.Key("series").BeginArray();
  for (const Entry& entry : entries_) {
    json.BeginObject().Field("series", entry.row.series);
    json.Field("status", summary::StatusName(entry.row.status));
    json.Field("old", path(entry.old_path)).Field("new", path(entry.new_path));
    if (entry.row.status == summary::Status::kUnreadable) json.Field("error", entry.row.remarks[0]);
    json.Key("diff");
    entry.diff != nullptr ? WriteDiffJson(*entry.diff, json) : void(json.Null());
    json.EndObject();
  }
  json.EndArray().EndObject();
  out << '\n';
}

}  // namespace memreuse
