#include "cli/client/commit_summary.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/support/text.h"
#include "cli/client/answer.h"

namespace memreuse::client {
namespace {

using summary::Status;

Status StatusOfComparison(const nlohmann::json& comparison) {
  const std::string status = comparison.at("status");
  const bool passes = comparison.at("gate") == "pass";
  if (status == "failed") return Status::kFailed;
  if (status == "regressed") return passes ? Status::kAccepted : Status::kRegressed;
  if (!passes) return Status::kOverBudget;
  if (status == "no-baseline") return Status::kNew;
  return status == "improved" ? Status::kImproved : Status::kUnchanged;
}

// Growth since the baseline is told by the arena's own change.
void AddRemarks(const nlohmann::json& comparison, summary::Row& row) {
  if (row.status == Status::kOverBudget) {
    for (const nlohmann::json& arena : comparison.at("arenas")) {
      const nlohmann::json budget = arena.value("budget", nlohmann::json());
      if (budget.is_null() || arena.at("size") <= budget) continue;
      const std::string name = TextIfAny(arena, "name");
      row.remarks.push_back(Quote(name.empty() ? TextIfAny(arena, "id") : name) +
                            " is still over its budget of " +
                            FormatCount(budget.get<Bytes>(), "byte"));
    }
    row.remarks.push_back(comparison.at("explanation"));
  }
  if (row.status == Status::kAccepted) {
    const std::string note = TextIfAny(comparison.at("accepted"), "note");
    if (!note.empty()) row.remarks.push_back(Quote(note));
    return;
  }
  const bool pinned = !comparison.at("pinned").is_null();
  for (const nlohmann::json& regression : comparison.at("regressions")) {
    if (regression.at("kind") != "grew" || pinned) row.remarks.push_back(regression.at("message"));
  }
}

summary::Row ParseRow(const nlohmann::json& run) {
  const nlohmann::json& comparison = run.at("comparison");
  summary::Row row{.status = StatusOfComparison(comparison),
                   .series = run.at("series"),
                   .run = run.at("id"),
                   .url = run.at("url"),
                   .rules = run.value("rules", std::vector<std::string>()),
                   .nondeterministic = run.at("nondeterministic")};
  Bytes& size = row.size.emplace();
  for (const nlohmann::json& arena : run.at("arenas")) size += arena.at("size").get<Bytes>();
  for (const nlohmann::json& arena : comparison.at("arenas")) {
    if (arena.at("delta_bytes") == 0 || comparison.at("baseline").is_null()) continue;
    row.changes.push_back(
        {.id = arena.at("id"),
         .name = TextIfAny(arena, "name"),
         .old_size = arena.at("baseline_size"),
         .size = arena.at("size"),
         .blamed = TextIfAny(arena, "status") == "regressed" && !arena.value("accepted", false)});
  }
  AddRemarks(comparison, row);
  return row;
}

Provenance ParseProvenance(const nlohmann::json& object, const SourceNamer& rename) {
  Provenance provenance{.scope = TextIfAny(object, "scope")};
  if (const auto location = object.find("location"); location != object.end()) {
    provenance.location = Location{.file = rename(TextIfAny(*location, "file")),
                                   .line = location->value("line", Bytes{0})};
  }
  return provenance;
}

void AddFindings(const nlohmann::json& run, const SourceNamer& rename, summary::Row& row) {
  const bool by_warnings = run.at("errors") == 0;
  row.finding_count = run.at(by_warnings ? "warnings" : "errors");
  for (const nlohmann::json& finding : run.at("report").at("findings")) {
    if (row.findings.size() == summary::kListedEntries) break;
    if (!by_warnings && finding.at("severity") != "error") break;
    row.findings.push_back(summary::FindingLine(TextIfAny(finding, "rule"),
                                                TextIfAny(finding, "message"),
                                                ParseProvenance(finding, rename)));
  }
}

void AddCauses(const nlohmann::json& diff, const SourceNamer& rename, summary::Row& row) {
  for (const nlohmann::json& arena : diff.at("arenas")) {
    const auto change = std::ranges::find_if(row.changes, [&](const summary::ArenaChange& each) {
      return arena.at("delta_bytes") == each.delta_bytes() && arena.at("id") == each.id;
    });
    if (change == row.changes.end()) continue;
    change->sentence = SentenceOf(arena, rename);
    change->cause_count = arena.at("cause_count");
    for (const nlohmann::json& cause : arena.at("causes")) {
      if (change->causes.size() == summary::kListedEntries) break;
      change->causes.push_back(
          summary::CauseLine(TextIfAny(cause, "tensor"), TextIfAny(cause, "change"),
                             TextIfAny(cause, "detail"), ParseProvenance(cause, rename)));
    }
  }
}

void ExplainRow(const ServiceClient& service, const SourceNamer& rename, summary::Row& row) {
  const std::string route = "/runs/" + std::to_string(row.run);
  if (row.status == Status::kFailed && row.findings.empty()) {
    ReadAnswer(service, service.Get(route, {}),
               [&](const nlohmann::json& run) { AddFindings(run, rename, row); });
  }
  if (row.changes.empty()) return;
  ReadAnswer(service, service.Get(route + "/diff", {{"format", "json"}}),
             [&](const nlohmann::json& diff) { AddCauses(diff, rename, row); });
}

}  // namespace

summary::Row RowOfRun(const ServiceClient& service, const std::string& json) {
  summary::Row row;
  ReadAnswer(service, json, [&](const nlohmann::json& run) { row = ParseRow(run); });
  return row;
}

summary::Summary SummaryOfCommit(const ServiceClient& service, const std::string& json) {
  summary::Summary summary;
  ReadAnswer(service, json, [&](const nlohmann::json& commit) {
    summary.passed = commit.at("gate") == "pass";
    summary.url = commit.at("url");
    summary.compared_with = TextIfAny(commit, "compared_with");
    for (const nlohmann::json& run : commit.at("series")) summary.rows.push_back(ParseRow(run));
    for (const nlohmann::json& name : commit.at("missing")) {
      summary.rows.push_back({.status = Status::kMissing, .series = name});
    }
  });
  return summary;
}

void ExplainWorst(const ServiceClient& service, const SourceNamer& rename,
                  summary::Summary& summary) {
  summary::SortWorstFirst(summary);
  std::string failure;
  for (std::size_t i = 0; i < summary.rows.size(); ++i) {
    if (summary.rows[i].run == 0 || !summary::IsExplained(summary, i)) continue;
    try {
      ExplainRow(service, rename, summary.rows[i]);
    } catch (const ServiceError& error) {
      failure = error.what();
      if (error.transient()) break;
    }
  }
  if (!failure.empty()) summary.notes.push_back("Some causes are missing: " + failure);
}

}  // namespace memreuse::client
