#include "cli/client/upload.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "checker/reports/diff/wording.h"
#include "checker/support/text.h"

namespace memreuse::client {
namespace {

constexpr std::string_view kNondeterministic =
    "This commit already has another plan in this series: the planner is not deterministic, or "
    "two builds share a series.";

void AddRevision(const Revision& revision, Query& query) {
  const auto add = [&query](const char* key, const std::string& value) {
    if (!value.empty()) query.emplace_back(key, value);
  };
  add("branch", revision.branch);
  add("commit", revision.commit);
  add("time", revision.time);
  add("base", revision.base);
  if (revision.ancestors) query.emplace_back("ancestors", AncestorLine(revision));
}

StoredRun ParseRun(const std::string& body) {
  const auto json = nlohmann::ordered_json::parse(body);
  const auto& comparison = json.at("comparison");
  StoredRun run{.json = json.dump(),
                .id = json.at("id"),
                .url = json.at("url"),
                .series = json.at("series"),
                .passed = json.at("verdict") == "pass",
                .gate_passed = comparison.at("gate") == "pass",
                .nondeterministic = json.at("nondeterministic"),
                .has_baseline = !comparison.at("baseline").is_null(),
                .status = comparison.at("status"),
                .explanation = comparison.at("explanation")};
  if (const auto& accepted = comparison.at("accepted"); !accepted.is_null()) {
    run.accepted_note = accepted.at("note").get<std::string>();
  }
  for (const auto& arena : comparison.at("arenas")) {
    if (arena.at("delta_bytes") == 0) continue;
    const bool named = arena.contains("name") && arena["name"].is_string();
    run.changes.push_back({arena.at(named ? "name" : "id"), arena.at("baseline_size"),
                           arena.at("size"), arena.at("delta_bytes")});
  }
  for (const auto& entry : comparison.at("regressions")) {
    run.regressions.push_back(entry.at("message"));
  }
  return run;
}

}  // namespace

std::string AncestorLine(const Revision& revision) {
  std::string line;
  if (!revision.ancestors) return line;
  for (const std::string& id : *revision.ancestors) line += (line.empty() ? "" : ",") + id;
  return line;
}

StoredRun Uploader::Upload(Query options, const std::string& signature, const PackedBody& body) {
  AddRevision(revision_, options);
  Query whole = options;
  if (!signature.empty()) whole.emplace_back("signature", signature);
  if (!revision_.default_branch.empty()) {
    whole.emplace_back("default_branch", revision_.default_branch);
  }
  if (service_is_older_ || whole.size() == options.size()) return Post(options, body);
  try {
    return Post(whole, body);
  } catch (const ServiceError& error) {
    if (error.http_status() != 400) throw;
  }
  StoredRun run = Post(options, body);
  service_is_older_ = true;
  return run;
}

StoredRun Uploader::Post(const Query& query, const PackedBody& body) const {
  const std::string answer = service_.Post(ProjectRoute(project_) + "/runs", query, body);
  try {
    return ParseRun(answer);
  } catch (const nlohmann::json::exception&) {
    throw service_.NotTheService();
  }
}

void WriteRunText(const StoredRun& run, std::ostream& out) {
  constexpr std::size_t kShown = 10;
  const auto line = [&out](std::string_view label, std::string_view text) {
    out << fmt::format("  {:<11} {}\n", label, Printable(text));
  };
  line("series", run.series);
  line("change", run.status);
  for (std::size_t i = 0; i < std::min(run.changes.size(), kShown); ++i) {
    const ArenaChange& arena = run.changes[i];
    line("", fmt::format("{}: {} to {}, {}", Quote(arena.name), FormatNumber(arena.baseline_size),
                         FormatCount(arena.size, "byte"),
                         diff::SizeChange(arena.delta_bytes, arena.baseline_size)));
  }
  if (run.changes.size() > kShown) line("", FormatCount(run.changes.size() - kShown, "more arena"));
  line("baseline", run.explanation);
  for (const std::string& message : run.regressions) line("regression", message);
  if (run.accepted_note) line("accepted", *run.accepted_note);
  if (run.nondeterministic) line("warning", kNondeterministic);
  line("run", run.url);
}

}  // namespace memreuse::client
