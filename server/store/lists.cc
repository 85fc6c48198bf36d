// Pages of runs and regressions. On SQLite each query names the index that gives its rows in
// order, so that its cost does not depend on statistics or on the size of the table.
#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>
#include <variant>

#include "server/history/commit.h"
#include "server/history/duplicates.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

// A search that fits more commits or branches than this goes through the runs in order, where it
// soon finds enough. Otherwise it looks each of them up.
constexpr std::size_t kMaxLookUps = 32;

// A WHERE clause with its values. The text never holds a user's.
class Conditions {
 public:
  using Value = std::variant<std::int64_t, std::string>;

  // Each {} in `text` stands for one of `values`.
  void Add(std::string_view text, std::initializer_list<Value> values = {}) {
    fmt::dynamic_format_arg_store<fmt::format_context> parameters;
    for (const Value& value : values) {
      values_.push_back(value);
      parameters.push_back(fmt::format("${}", values_.size()));
    }
    text_.append(text_.empty() ? " WHERE " : " AND ").append(fmt::vformat(text, parameters));
  }

  // The first rows, of which there are up to one more than `limit`.
  Rows Query(Sql& sql, const std::string& select, const std::string& index,
             const std::string& order, std::size_t limit) const {
    std::vector<SqlValue> values;
    for (const Value& value : values_) {
      values.push_back(std::visit([](const auto& held) { return ToSql(held); }, value));
    }
    values.push_back(ToSql(limit + 1));
    const std::string rest = fmt::format("{} ORDER BY {} LIMIT ${}", text_, order, values.size());
    return sql.Select(PerEngine(select + " INDEXED BY " + index + rest, select + rest), values);
  }

 private:
  std::string text_;
  std::vector<Value> values_;
};

// The indexes are by corrected time, which is within the project's largest correction of the time.
void AddTimeRange(SqlRepository& repository, const HistoryFilter& filter, Conditions& conditions) {
  Timestamp latest = filter.after ? filter.after->corrected_time : INT64_MAX;
  if (filter.since || filter.until) {
    const Timestamp correction =
        repository.sql()
            .Query(PerEngine(
                       "SELECT abs(corrected_time - time) FROM runs INDEXED BY runs_by_correction "
                       "WHERE project = $1 AND corrected_time <> time ORDER BY abs(corrected_time "
                       "- time) DESC LIMIT 1",
                       "SELECT abs(corrected_time - time) FROM runs WHERE project = $1 AND "
                       "corrected_time <> time ORDER BY abs(corrected_time - time) DESC LIMIT 1"),
                   repository.project())
            .First()
            .value_or(0);
    if (filter.since) {
      conditions.Add("t.time >= {} AND t.corrected_time >= {}",
                     {*filter.since, *filter.since - correction});
    }
    if (filter.until) {
      conditions.Add("t.time <= {}", {*filter.until});
      latest = std::min(latest, *filter.until + correction);
    }
  }
  // One upper bound, since an index search takes only one.
  conditions.Add("t.corrected_time <= {}", {latest});
}

// For a table that is called `t`. None if the series or the commit is unknown, so that nothing can
// match.
std::optional<Conditions> ConditionsOf(SqlRepository& repository, const HistoryFilter& filter) {
  Conditions conditions;
  conditions.Add("t.project = {}", {repository.project()});
  if (filter.series) {
    const auto series = FindSeries(repository.sql(), repository.project(), *filter.series);
    if (!series) return std::nullopt;
    conditions.Add("t.series = {}", {*series});
  }
  if (filter.commit) {
    const std::optional<std::string> commit = history::FindCommit(repository, *filter.commit);
    if (!commit) return std::nullopt;
    conditions.Add("t.commit_id = {} AND t.commit_id <> ''", {*commit});
  }
  if (filter.branch) conditions.Add("t.branch = {}", {*filter.branch});
  AddTimeRange(repository, filter, conditions);
  return conditions;
}

std::string RunIndex(const RunFilter& filter) {
  const HistoryFilter& history = filter.history;
  if (history.commit) return "runs_by_commit";
  if (history.series) return history.branch ? "runs_in_order" : "runs_by_series";
  if (filter.passed == false) return "runs_failed";
  return history.branch ? "runs_by_project_branch" : "runs_by_project";
}

// By corrected time and id, newest first.
using RunsInOrder = std::set<std::pair<Timestamp, RunId>, std::greater<>>;

// Adds the newest that match, up to one more than the limit.
void CollectRuns(SqlRepository& repository, const RunFilter& filter, RunsInOrder& found) {
  std::optional<Conditions> conditions = ConditionsOf(repository, filter.history);
  if (!conditions) return;
  if (filter.passed) conditions->Add(*filter.passed ? "passed = 1" : "passed = 0");
  if (filter.search) {
    conditions->Add(
        repository.sql().engine() == Engine::kSqlite
            ? "(instr(commit_id, {}) = 1 OR instr(lower(branch), lower({})) > 0)"
            : "(strpos(commit_id, {}) = 1 OR strpos(lower(branch), lower({} COLLATE \"C\")) > 0)",
        {*filter.search, *filter.search});
  }
  if (const std::optional<Cursor>& after = filter.history.after) {
    conditions->Add("(+corrected_time, id) < ({}, {})", {after->corrected_time, after->run});
  }
  Rows rows =
      conditions->Query(repository.sql(), "SELECT corrected_time, id FROM runs t", RunIndex(filter),
                        "corrected_time DESC, id DESC", filter.history.limit);
  for (std::pair<Timestamp, RunId> run; rows.Next(run.first, run.second);) {
    found.insert(run);
  }
}

// Filters that together match what `filter` does, each of which an index serves well.
std::vector<RunFilter> SplitSearch(SqlRepository& repository, const RunFilter& filter) {
  if (!filter.search || filter.history.commit) return {filter};
  const auto commits = repository.CommitsStartingWith(*filter.search, kMaxLookUps + 1);
  const auto branches = FindBranches(repository.sql(), repository.project(), std::nullopt,
                                     *filter.search, kMaxLookUps + 1);
  if (commits.size() + branches.size() > kMaxLookUps) return {filter};
  std::vector<RunFilter> parts;
  for (const std::string& commit : commits) parts.emplace_back(filter).history.commit = commit;
  for (const std::string& branch : branches) {
    if (branch == filter.history.branch.value_or(branch)) {
      parts.emplace_back(filter).history.branch = branch;
    }
  }
  return parts;
}

std::string RegressionIndex(const RegressionFilter& filter) {
  const HistoryFilter& history = filter.history;
  if (history.commit) return "regressions_by_commit";
  if (filter.state && filter.state != RegressionState::kResolved) {
    if (history.series) return "regressions_unmended_by_series";
    return history.branch ? "regressions_unmended_by_branch" : "regressions_unmended";
  }
  if (history.series) return "regressions_by_series";
  // Most regressions are growth, so there a branch narrows the search more than the kind does.
  const bool rare_kind = filter.kind && *filter.kind != history::RegressionKind::kGrew;
  if (history.branch && !rare_kind) return "regressions_by_branch";
  return filter.kind ? "regressions_by_kind" : "regressions_by_project";
}

std::string_view StateCondition(RegressionState state) {
  if (state == RegressionState::kResolved) return "t.mended_by IS NOT NULL";
  return state == RegressionState::kOpen ? "t.mended_by IS NULL AND t.accepted = 0"
                                         : "t.mended_by IS NULL AND t.accepted = 1";
}

// The names of a regression's series and commits, its run's rules, and whether any acceptance bears
// on it.
constexpr Statement kSelectEntry =
    "SELECT (SELECT name FROM series WHERE id = t.series), (SELECT commit_id FROM runs WHERE id = "
    "t.against), (SELECT commit_id FROM runs WHERE id = t.mended_by), (SELECT rules FROM results "
    "WHERE t.kind = $3 AND id = (SELECT result FROM runs WHERE id = t.run)), EXISTS (SELECT 1 FROM "
    "coverage WHERE run = t.run AND position = t.position) FROM regressions t WHERE run = $1 AND "
    "position = $2";

// In three passes, so that the look-ups of each share a round trip.
std::vector<RegressionEntry> LoadEntries(SqlRepository& repository,
                                         const std::vector<Cursor>& places) {
  constexpr auto kBroke = history::RegressionKind::kBroke;
  for (const Cursor& place : places) {
    repository.PrefetchRegression(place.run, place.position);
    repository.sql().Prefetch(kSelectEntry, place.run, place.position, kBroke);
  }
  std::vector<RegressionEntry> entries;
  for (const Cursor& place : places) {
    entries.push_back({repository.LoadRegression(place.run, place.position)});
    const RegressionEntry& entry = entries.back();
    if (!entry.commit.empty()) repository.PrefetchRegressionsAt(entry.series, entry.commit);
  }
  for (RegressionEntry& entry : entries) {
    std::string rules;
    bool covered = false;
    repository.sql()
        .Query(kSelectEntry, entry.run, entry.position, kBroke)
        .Next(entry.series_name, entry.against_commit, entry.resolving_commit, rules, covered);
    entry.rules = SplitRules(rules);
    entry.branches = history::BranchesShowing(repository, entry);
    if (covered) entry.acceptances = repository.AcceptancesCovering(entry);
  }
  return entries;
}

}  // namespace

Page<RunSummary> Store::ListRuns(const RunFilter& filter) {
  Page<RunSummary> page;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, filter.history.project));
    RunsInOrder found;
    for (const RunFilter& part : SplitSearch(repository, filter)) {
      CollectRuns(repository, part, found);
    }
    while (found.size() > filter.history.limit + 1) found.erase(std::prev(found.end()));
    for (const auto& run : found) PrefetchSummary(repository, run.second);
    for (const auto& [corrected_time, id] : found) {
      if (page.items.size() == filter.history.limit) {
        page.next = {page.items.back().run.corrected_time, page.items.back().run.id};
        break;
      }
      page.items.push_back(LoadSummary(repository, id));
    }
  });
  return page;
}

Page<RegressionEntry> Store::ListRegressions(const RegressionFilter& filter) {
  Page<RegressionEntry> page;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, filter.history.project));
    std::optional<Conditions> conditions = ConditionsOf(repository, filter.history);
    if (!conditions) return;
    const auto shown =
        filter.history.branch ? history::Duplicate::kOfOtherBranch : history::Duplicate::kNo;
    conditions->Add("t.duplicate <= {}", {static_cast<std::int64_t>(shown)});
    if (filter.kind) conditions->Add("t.kind = {}", {static_cast<std::int64_t>(*filter.kind)});
    if (filter.state) conditions->Add(StateCondition(*filter.state));
    if (const std::optional<Cursor>& after = filter.history.after) {
      conditions->Add("(+corrected_time, run, position) < ({}, {}, {})",
                      {after->corrected_time, after->run, after->position});
    }
    Rows rows = conditions->Query(
        sql, "SELECT corrected_time, run, position FROM regressions t", RegressionIndex(filter),
        "corrected_time DESC, run DESC, position DESC", filter.history.limit);
    std::vector<Cursor> places;
    for (Cursor place; rows.Next(place.corrected_time, place.run, place.position);) {
      if (places.size() == filter.history.limit) {
        page.next = places.back();
        break;
      }
      places.push_back(place);
    }
    page.items = LoadEntries(repository, places);
  });
  return page;
}

}  // namespace memreuse::store
