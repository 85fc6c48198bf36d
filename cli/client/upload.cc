#include "cli/client/upload.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "checker/reports/diff/markdown.h"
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
  if (!revision.ancestors) return;
  std::string line;
  for (const std::string& id : *revision.ancestors) line += (line.empty() ? "" : ",") + id;
  query.emplace_back("ancestors", line);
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
    run.changes.push_back(
        {arena.at("id"), arena.at("baseline_size"), arena.at("size"), arena.at("delta_bytes")});
  }
  for (const auto& entry : comparison.at("regressions")) {
    run.regressions.push_back(entry.at("message"));
  }
  return run;
}

// Nothing in it can end a Markdown link.
std::string LinkTarget(std::string_view url) {
  std::string target;
  for (const unsigned char letter : url) {
    const bool plain = letter > ' ' && letter <= '~' &&
                       std::string_view("()<>\\`\"").find(letter) == std::string_view::npos;
    target += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return target;
}

}  // namespace

StoredRun Upload(const ServiceClient& service, const std::string& project, const Revision& revision,
                 Query options, const PackedBody& body) {
  AddRevision(revision, options);
  const std::string answer =
      service.Post("/projects/" + PercentEncoded(project) + "/runs", options, body);
  try {
    return ParseRun(answer);
  } catch (const nlohmann::json::exception&) {
    throw service.NotTheService();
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
    line("", fmt::format("{}: {} to {}, {}", Quote(arena.id), FormatNumber(arena.baseline_size),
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

std::string RunMarkdown(const StoredRun& run, std::string report) {
  constexpr std::size_t kShown = 5;
  while (report.ends_with('\n')) report.pop_back();
  std::string notes;
  for (std::size_t i = 0; i < std::min(run.regressions.size(), kShown); ++i) {
    notes += "\n\n**Regression:** " + MarkdownSentence(run.regressions[i]);
  }
  if (run.accepted_note) notes += "\n\n**Accepted:** " + MarkdownSentence(*run.accepted_note);
  if (run.nondeterministic) notes.append("\n\n**Warning:** ").append(kNondeterministic);
  report += notes;
  report += report.find('\n') == std::string::npos ? " " : "\n\n";
  return fmt::format("{}{} [Run {}]({})\n", report, MarkdownSentence(run.explanation), run.id,
                     LinkTarget(run.url));
}

}  // namespace memreuse::client
