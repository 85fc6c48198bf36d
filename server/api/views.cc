#include "server/api/views.h"

#include <array>

#include "checker/support/text.h"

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

void WriteAcceptance(const std::optional<store::Acceptance>& acceptance, JsonWriter& json) {
  if (!acceptance) return void(json.Null());
  json.BeginObject().Field("note", acceptance->note);
  json.Field("time", FormatTimestamp(acceptance->time)).Field("by", acceptance->by).EndObject();
}

void WriteRegressionHead(const history::Regression& regression, JsonWriter& json) {
  json.Field("kind", history::RegressionKindName(regression.kind)).Key("arena");
  regression.kind == RegressionKind::kBroke ? json.Null() : json.Value(regression.arena);
  json.Field("message", history::Describe(regression));
}

std::string ExplainComparison(const store::RunSummary& summary) {
  std::string text = history::ExplainBaseline(summary.run, summary.references.baseline) +
                     history::ExplainUnusedLimits(summary.run, summary.references, summary.limits);
  if (summary.overrun && summary.overrun->blamed != summary.run.id && !summary.accepted) {
    text += " The gate fails: arena " + Quote(summary.overrun->arena) +
            " has been over its budget since run " + std::to_string(summary.overrun->blamed) +
            ", which is not accepted.";
  }
  return text;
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
  json.Field("explanation", ExplainComparison(summary));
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
    json.EndObject();
  }
  json.EndArray().Key("regressions").BeginArray();
  for (const history::Regression& regression : comparison.regressions) {
    WriteRegressionHead(regression, json.BeginObject());
    json.EndObject();
  }
  WriteAcceptance(summary.accepted, json.EndArray().Key("accepted"));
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
  json.Field("nondeterministic", summary.nondeterministic).Key("arenas").BeginArray();
  for (const history::ArenaSize& arena : run.arenas) {
    json.BeginObject().Field("id", arena.id).Field("size", arena.size);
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

void WriteRegression(const store::RegressionEntry& entry, const std::string& base_url,
                     JsonWriter& json) {
  constexpr std::array kStates = {"open", "accepted", "mended"};
  const history::Regression& found = entry.regression;
  json.BeginObject().Field("run", entry.run).Field("url", RunUrl(base_url, entry.run));
  json.Field("series", entry.series).Field("branch", entry.branch);
  json.Field("commit", UnlessEmpty(entry.commit)).Field("time", FormatTimestamp(entry.time));
  WriteRegressionHead(found, json);
  json.Field("against", found.against_pinned ? "pinned" : "baseline");
  json.Field("baseline_run", found.against);
  json.Field("baseline_commit", UnlessEmpty(entry.against_commit));
  json.Field("delta_bytes", found.delta_bytes).Key("size");
  found.kind == RegressionKind::kBroke ? json.Null() : json.Value(found.size);
  json.Key("budget");
  found.kind == RegressionKind::kOverBudget ? json.Value(found.allowed) : json.Null();
  json.Field("state", kStates[static_cast<std::size_t>(entry.state())]);
  WriteAcceptance(entry.accepted, json.Key("accepted"));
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
  WriteLimitFields(series.limits, json.Key("limits").BeginObject());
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
