#include "server/api/views.h"

#include <array>

#include "server/history/explanation.h"
#include "server/http/target.h"

namespace memreuse::api {
namespace {

using history::FormatTimestamp;
using history::RegressionKind;

std::optional<std::string_view> UnlessEmpty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

std::string_view Verdict(bool passed) { return passed ? "pass" : "fail"; }

std::string RunUrl(const std::string& base_url, store::RunId run) {
  return base_url + "/#/runs/" + std::to_string(run);
}

void WriteApprovalFields(const history::Approval& approval, JsonWriter& json) {
  json.Field("note", approval.note).Field("time", FormatTimestamp(approval.time));
  json.Field("by", approval.by);
}

void WriteAcceptance(const history::Acceptance& acceptance, JsonWriter& json) {
  json.BeginObject();
  if (const std::optional<history::Amount>& amount = acceptance.amount) {
    json.Field("arena", amount->arena_name.empty() ? amount->arena : amount->arena_name);
    json.Field("baseline_size", amount->baseline_size).Field("size", amount->size);
  } else {
    json.Key("arena").Null().Key("baseline_size").Null().Key("size").Null();
  }
  WriteApprovalFields(acceptance.approval, json);
  json.Key("withdrawn");
  acceptance.withdrawn ? json.Value(FormatTimestamp(*acceptance.withdrawn)) : json.Null();
  json.EndObject();
}

void WriteAcceptanceFields(const history::Acceptance* accepted,
                           const std::vector<history::Acceptance>& all, bool acceptable,
                           JsonWriter& json) {
  json.Key("accepted");
  if (accepted != nullptr) {
    WriteApprovalFields(accepted->approval, json.BeginObject());
    json.EndObject();
  } else {
    json.Null();
  }
  json.Key("acceptances").BeginArray();
  for (const history::Acceptance& acceptance : all) WriteAcceptance(acceptance, json);
  json.EndArray().Field("acceptable", acceptable);
}

void WriteRegressionHead(const history::Regression& regression, JsonWriter& json) {
  json.Field("kind", history::RegressionKindName(regression.kind)).Key("arena");
  regression.kind == RegressionKind::kBroke ? json.Null() : json.Value(regression.arena);
  json.Field("message", history::Describe(regression));
}

void WriteReferenceRuns(const store::RunSummary& summary, JsonWriter& json) {
  json.Key("baseline");
  if (const std::optional<history::Run>& baseline = summary.references.baseline) {
    json.BeginObject().Field("id", baseline->id).Field("commit", UnlessEmpty(baseline->commit));
    json.Field("branch", baseline->branch);
    json.Field("reason", history::ReasonName(summary.run.links.reason));
    json.Field("commits_back", summary.run.links.commits_back).EndObject();
  } else {
    json.Null();
  }
  json.Field("explanation", history::Explain(summary));
  json.Key("pinned");
  if (const std::optional<history::Run>& pinned = summary.references.pinned) {
    json.BeginObject().Field("id", pinned->id).Field("commit", pinned->commit).EndObject();
  } else {
    json.Null();
  }
}

void WriteComparison(const store::RunSummary& summary, JsonWriter& json) {
  const history::Comparison& comparison = summary.comparison;
  json.BeginObject().Field("status", history::StatusName(comparison.status));
  WriteReferenceRuns(summary, json);
  json.Key("arenas").BeginArray();
  for (const history::ArenaChange& arena : comparison.arenas) {
    json.BeginObject().Field("id", arena.id).Field("delta_bytes", arena.delta_bytes);
    json.Field("size", arena.size).Field("baseline_size", arena.baseline_size);
    json.Field("delta_lower_bound", arena.delta_lower_bound);
    json.Field("pinned_delta_bytes", arena.pinned_delta_bytes).Field("budget", arena.budget);
    json.Field("name", UnlessEmpty(arena.name)).Field("baseline_id", arena.baseline_id);
    json.Field("tolerance_bytes", arena.tolerance_bytes);
    json.Field("status", history::StatusName(arena.status));
    json.Field("accepted", summary.IsAccepted(arena)).EndObject();
  }
  json.EndArray().Key("regressions").BeginArray();
  for (const history::Regression& regression : comparison.regressions) {
    // A series that fails from its start is an open problem, but no comparison shows that.
    if (regression.kind == RegressionKind::kBroke && !regression.against) continue;
    WriteRegressionHead(regression, json.BeginObject());
    json.EndObject();
  }
  WriteAcceptanceFields(summary.Accepted(), summary.acceptances, summary.IsAcceptable(),
                        json.EndArray());
  json.Field("gate", Verdict(summary.PassesGate())).EndObject();
}

void WriteSummaryFields(const store::RunSummary& summary, const std::string& base_url,
                        JsonWriter& json) {
  const history::Run& run = summary.run;
  json.Field("id", run.id).Field("url", RunUrl(base_url, run.id)).Field("project", summary.project);
  json.Field("series", summary.series).Field("branch", run.branch);
  json.Field("commit", UnlessEmpty(run.commit)).Field("time", FormatTimestamp(run.time));
  json.Field("uploaded", FormatTimestamp(summary.uploaded)).Field("verdict", Verdict(run.passed));
  json.Field("errors", summary.errors).Field("warnings", summary.warnings);
  json.Field("rules", summary.rules).Field("signature", summary.signature);
  json.Field("nondeterministic", summary.nondeterministic).Key("arenas").BeginArray();
  for (const history::ArenaSize& arena : run.arenas) {
    json.BeginObject().Field("id", arena.id).Field("name", UnlessEmpty(arena.name));
    json.Field("size", arena.size);
    json.Field("peak_live", arena.peak_live).Field("lower_bound", arena.lower_bound);
    json.Field("capacity", arena.capacity).EndObject();
  }
  WriteComparison(summary, json.EndArray().Key("comparison"));
}

void WriteBudgets(const history::Limits& limits, JsonWriter& json) {
  json.Key("budgets").BeginObject();
  for (const auto& [arena, size] : limits.budgets) json.Field(arena, size);
  json.EndObject();
}

void WriteLimitFields(const history::Limits& limits, JsonWriter& json) {
  json.Field("tolerance_bytes", limits.tolerance_bytes.value_or(0));
  json.Field("tolerance_percent", limits.tolerance_percent.value_or(0));
  WriteBudgets(limits, json);
  json.Field("pinned_commit", limits.pinned_commit);
}

}  // namespace

void WriteRunSummary(const store::RunSummary& run, const std::string& base_url, JsonWriter& json) {
  WriteSummaryFields(run, base_url, json.BeginObject());
  json.EndObject();
}

void WriteRun(const store::RunDetail& run, std::string_view report, const std::string& base_url,
              JsonWriter& json) {
  WriteSummaryFields(run.summary, base_url, json.BeginObject());
  json.Key("input").BeginObject().Field("name", UnlessEmpty(run.summary.source));
  json.Field("sha256", store::Hex(run.input.sha256)).Field("size", run.input.size);
  json.Field("format", run.input.format).EndObject();
  json.Key("options").Raw(run.input.options).Key("jobs").BeginArray();
  for (const store::Job& job : run.jobs) WriteJob(job, json);
  json.EndArray().Key("report").Raw(report).EndObject();
}

void WriteCommit(const store::Commit& commit, const std::string& base_url, JsonWriter& json) {
  json.BeginObject().Field("commit", commit.id);
  json.Field("url", base_url + "/#/projects/" + http::EscapeSegment(commit.project) + "/commits/" +
                        http::EscapeSegment(commit.id));
  json.Field("status", history::StatusName(commit.status));
  json.Field("gate", Verdict(commit.passes_gate)).Field("time", FormatTimestamp(commit.time));
  json.Field("branches", commit.branches).Field("compared_with", commit.compared_with);
  json.Key("series").BeginArray();
  for (const store::RunSummary& summary : commit.series) {
    json.BeginObject().Field("run", summary.run.id);
    json.Field("status", history::StatusName(summary.comparison.status));
    WriteSummaryFields(summary, base_url, json);
    json.EndObject();
  }
  json.EndArray().Field("missing", commit.missing).EndObject();
}

void WriteRegression(const store::RegressionEntry& entry, const std::string& base_url,
                     JsonWriter& json) {
  constexpr std::array kStates = {"open", "accepted", "mended"};
  const history::Regression& found = entry.regression;
  json.BeginObject().Field("run", entry.run).Field("url", RunUrl(base_url, entry.run));
  json.Field("series", entry.series_name).Field("branch", entry.branch);
  json.Field("branches", entry.branches);
  json.Field("commit", UnlessEmpty(entry.commit)).Field("time", FormatTimestamp(entry.time));
  WriteRegressionHead(found, json);
  json.Field("arena_name", UnlessEmpty(found.arena_name)).Field("rules", entry.rules);
  json.Field("failing_between", found.failing_between);
  json.Field("against", found.against_pinned ? "pinned" : "baseline");
  json.Field("baseline_run", found.against);
  json.Field("baseline_commit", UnlessEmpty(entry.against_commit));
  json.Field("delta_bytes", found.delta_bytes).Key("size");
  found.kind == RegressionKind::kBroke ? json.Null() : json.Value(found.size);
  json.Key("budget");
  found.kind == RegressionKind::kOverBudget ? json.Value(found.allowed) : json.Null();
  json.Field("state", kStates[static_cast<std::size_t>(entry.state())]);
  WriteAcceptanceFields(history::LatestInForce(entry.acceptances), entry.acceptances,
                        found.baseline_size && entry.state() == store::RegressionState::kOpen,
                        json);
  json.Key("mended");
  if (entry.resolved_by) {
    json.BeginObject().Field("run", entry.resolved_by);
    json.Field("commit", UnlessEmpty(entry.resolving_commit)).EndObject();
  } else {
    json.Null();
  }
  json.EndObject();
}

void WriteProject(const store::Project& project, JsonWriter& json) {
  const history::Settings& settings = project.settings;
  json.BeginObject().Field("name", project.name).Field("created", FormatTimestamp(project.created));
  json.Field("series_count", project.series_count).Field("run_count", project.run_count);
  json.Field("open_regressions", project.open_regressions).Key("last_run");
  project.last_run ? json.Value(FormatTimestamp(*project.last_run)) : json.Null();
  json.Field("public", settings.is_public).Field("example", settings.example);
  json.Field("description", settings.description).Field("default_branch", settings.default_branch);
  json.Field("default_branch_set", settings.default_branch_set);
  json.Field("unknown_series", project.unknown_series);
  WriteLimitFields(settings.limits, json);
  json.Key("series").BeginObject();
  for (const auto& [name, limits] : settings.series) {
    json.Key(name).BeginObject().FieldIfSet("tolerance_bytes", limits.tolerance_bytes);
    json.FieldIfSet("tolerance_percent", limits.tolerance_percent);
    if (!limits.budgets.empty()) WriteBudgets(limits, json);
    json.FieldIfSet("pinned_commit", limits.pinned_commit).EndObject();
  }
  json.EndObject().EndObject();
}

void WriteSeries(const store::Series& series, const std::string& base_url, JsonWriter& json) {
  json.BeginObject().Field("name", series.name).Field("run_count", series.run_count);
  json.Field("branches", series.branches).Field("open_regressions", series.open_regressions);
  json.Key("trouble").BeginArray();
  if (series.trouble.failed) json.Value("failed");
  if (series.trouble.over_budget) json.Value("over-budget");
  if (series.trouble.regressed) json.Value("regressed");
  WriteLimitFields(series.latest.limits, json.EndArray().Key("limits").BeginObject());
  WriteRunSummary(series.latest, base_url, json.EndObject().Key("latest"));
  json.Key("recent").BeginArray();
  for (const store::RecentRun& run : series.recent) {
    json.BeginObject().Field("run", run.run).Field("verdict", Verdict(run.passed));
    json.Field("size", run.size).Field("lower_bound", run.lower_bound).EndObject();
  }
  json.EndArray().EndObject();
}

void WriteJob(const store::Job& job, JsonWriter& json) {
  constexpr std::array kStates = {"queued", "running", "done", "failed"};
  json.BeginObject().Field("kind", job.kind);
  json.Field("state", kStates.at(static_cast<std::size_t>(job.state)));
  json.Field("time_limit", job.time_limit).Field("requested", FormatTimestamp(job.requested));
  json.Key("error");
  job.state == store::JobState::kFailed ? json.Value(job.outcome) : json.Null();
  json.Key("result").Raw(job.state == store::JobState::kDone ? job.outcome : "null").EndObject();
}

}  // namespace memreuse::api
