#include "checker/reports/summary/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tuple>

#include "checker/reports/ci/ci_reports.h"
#include "checker/reports/diff/wording.h"
#include "checker/support/text.h"

namespace memreuse::summary {
namespace {

std::string WhereFrom(const Provenance& provenance) {
  if (provenance.empty()) return "";
  return (provenance.location ? ", at " : ", ") + ProvenanceText(provenance, Quote);
}

ArenaChange ChangeOfArena(const ArenaDiff& arena) {
  ArenaChange change{.id = arena.id,
                     .name = arena.name,
                     .old_size = arena.old_arena.value_or(ArenaState{}).size,
                     .size = arena.new_arena.value_or(ArenaState{}).size,
                     .blamed = arena.delta_bytes > 0,
                     .sentence = diff::ArenaSentence(arena, Printable),
                     .cause_count = arena.cause_count};
  for (std::size_t i = 0; i < std::min(arena.causes.size(), kListedEntries); ++i) {
    const Cause& cause = arena.causes[i];
    change.causes.push_back(CauseLine(cause.tensor().id, diff::ChangeName(cause.change),
                                      diff::CauseDetail(cause, Quote), cause.provenance));
  }
  return change;
}

auto Weight(const ArenaChange& change) {
  return std::tuple(change.blamed, change.delta_bytes() > 0, std::abs(change.delta_bytes()));
}

Bytes Weight(const Row& row) {
  return row.changes.empty() ? row.size.value_or(0) : std::abs(row.changes[0].delta_bytes());
}

}  // namespace

std::string_view StatusName(Status status) {
  constexpr std::array<std::string_view, 10> kNames = {
      "unreadable", "failed",  "regressed", "over budget", "not uploaded",
      "accepted",   "missing", "new",       "improved",    "unchanged"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string CauseLine(std::string_view tensor, std::string_view change, std::string_view detail,
                      const Provenance& provenance) {
  return fmt::format("{} {}: {}{}", Quote(tensor), change, detail, WhereFrom(provenance));
}

std::string FindingLine(std::string_view rule, std::string_view message,
                        const Provenance& provenance) {
  return fmt::format("{}: {}{}", rule, message, WhereFrom(provenance));
}

Row RowOfReport(const Report& report) {
  Row row{.status = report.passed ? Status::kNew : Status::kFailed,
          .unverified = report.Count(Rule::kUnverified)};
  Bytes& size = row.size.emplace();
  for (const ArenaReport& arena : report.arenas) size += arena.size;
  for (const RuleCount& entry : report.counts) {
    if (!FailsReport(report, entry.rule)) continue;
    row.rules.emplace_back(RuleName(entry.rule));
    row.finding_count += entry.count;
  }
  for (const Finding& finding : report.findings) {
    if (row.findings.size() == kListedEntries || !FailsReport(report, finding.rule)) break;
    row.findings.push_back(
        FindingLine(RuleName(finding.rule), finding.message.text(), finding.provenance));
  }
  return row;
}

void AddDiff(const PlanDiff& diff, Row& row) {
  for (const ArenaDiff& arena : diff.arenas) {
    if (arena.delta_bytes != 0) row.changes.push_back(ChangeOfArena(arena));
  }
  if (row.status == Status::kFailed) return;
  if (!diff.old_passed) row.remarks.emplace_back("It failed before.");
  const bool same = row.changes.empty() && diff.old_passed;
  row.status = std::ranges::any_of(row.changes, &ArenaChange::blamed) ? Status::kRegressed
               : same                                                 ? Status::kUnchanged
                                                                      : Status::kImproved;
}

void SortWorstFirst(Summary& summary) {
  for (Row& row : summary.rows) {
    std::stable_sort(
        row.changes.begin(), row.changes.end(),
        [](const ArenaChange& a, const ArenaChange& b) { return Weight(a) > Weight(b); });
  }
  std::stable_sort(summary.rows.begin(), summary.rows.end(), [](const Row& a, const Row& b) {
    if (a.status != b.status) return a.status < b.status;
    return Weight(a) != Weight(b) ? Weight(a) > Weight(b) : a.series < b.series;
  });
}

bool IsExplained(const Summary& summary, std::size_t index) {
  const Status status = summary.rows[index].status;
  const bool crowded =
      index >= kExplainedRows && summary.rows[index - kExplainedRows].status == status;
  return status <= Status::kOverBudget && !crowded;
}

}  // namespace memreuse::summary
