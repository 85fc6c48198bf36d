#include "checker/reports/summary/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/reports/diff/wording.h"
#include "checker/support/text.h"

namespace memreuse::summary {
namespace {

// A longer remark would make the table unreadable, so it is cut there and given whole below.
constexpr std::size_t kGistBytes = 120;

std::string ChangeText(const ArenaChange& change) {
  return Quote(change.name.empty() ? change.id : change.name) + " " +
         diff::SizeChange(change.delta_bytes(), change.old_size);
}

std::string Shortened(const std::string& text) {
  if (text.size() <= kGistBytes) return text;
  const std::size_t space = text.rfind(' ', kGistBytes);
  return space == std::string::npos ? "..." : text.substr(0, space) + " ...";
}

void AddList(const std::vector<std::string>& lines, std::uint64_t count, bool nested,
             std::vector<Detail>& details) {
  const std::size_t shown = std::min(lines.size(), kListedEntries);
  for (std::size_t i = 0; i < shown; ++i) details.push_back({lines[i], nested});
  if (shown > 0 && count > shown) {
    details.push_back({"and " + FormatNumber(count - shown) + " more", nested});
  }
}

void AddGrowth(const Row& row, std::vector<Detail>& details) {
  std::size_t grown = 0;
  for (const ArenaChange& change : row.changes) {
    if (change.delta_bytes() <= 0 || ++grown > kListedEntries) continue;
    details.push_back(change.sentence.empty() ? Detail{ChangeText(change)}
                                              : Detail{.text = change.sentence, .verbatim = true});
    AddList(change.causes, change.cause_count, /*nested=*/true, details);
  }
  if (grown > kListedEntries) {
    details.push_back({FormatCount(grown - kListedEntries, "more arena") + " grew"});
  }
}

}  // namespace

std::string Verdict(const Summary& summary) {
  if (!summary.passed) return "Fail";
  const auto doubtful = [](const Row& row) { return row.status <= Status::kNotUploaded; };
  return std::ranges::any_of(summary.rows, doubtful) ? "Pass, not gated" : "Pass";
}

std::string Tally(const Summary& summary) {
  std::map<Status, std::uint64_t> counts;
  std::uint64_t unverified = 0;
  for (const Row& row : summary.rows) {
    ++counts[row.status];
    unverified += row.unverified;
  }
  std::string text;
  for (const auto& [status, count] : counts) {
    text +=
        fmt::format("{}{} {}", text.empty() ? "" : ", ", FormatNumber(count), StatusName(status));
  }
  return unverified == 0 ? text : text + " (" + FormatNumber(unverified) + " unverified)";
}

std::string Gist(const Row& row) {
  std::vector<std::string> parts = row.rules;
  if (parts.empty() && !row.changes.empty()) {
    parts.push_back(ChangeText(row.changes.front()));
    if (row.changes.size() > 1) parts.push_back(FormatCount(row.changes.size() - 1, "more arena"));
  }
  if (!row.remarks.empty() && (parts.empty() || row.status == Status::kAccepted)) {
    parts.push_back(Shortened(row.remarks.front()));
  }
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : "; ") + part;
  return text;
}

std::vector<Detail> Details(const Row& row) {
  std::vector<Detail> details;
  if (row.remarks.size() == 1 && row.remarks.front() == Gist(row)) return details;
  AddList(row.findings, row.finding_count, /*nested=*/false, details);
  AddGrowth(row, details);
  AddList(row.remarks, row.remarks.size(), /*nested=*/false, details);
  return details;
}

std::vector<std::string> Notes(const Summary& summary) {
  std::vector<std::string> notes = summary.notes;
  const auto first = std::ranges::find_if(summary.rows, &Row::nondeterministic);
  if (first != summary.rows.end()) {
    const auto others = std::ranges::count_if(summary.rows, &Row::nondeterministic) - 1;
    notes.push_back(fmt::format(
        "This commit has another plan in {}{}: the planner is not deterministic, or two builds "
        "share a series.",
        Quote(first->series), others > 0 ? " and " + FormatNumber(others) + " more" : ""));
  }
  const auto has = [&](Status status) {
    return std::ranges::count(summary.rows, status, &Row::status) > 0;
  };
  if (has(Status::kMissing) && has(Status::kNew)) {
    notes.emplace_back(
        "A new series is compared with nothing. If it is a missing one under another name, its "
        "growth is not gated.");
  }
  if (!summary.compared_with.empty()) {
    notes.push_back("Compared with " + Quote(summary.compared_with) + ".");
  }
  return notes;
}

}  // namespace memreuse::summary
