// Pages of runs and regressions. The first query finds the project and the series by their names,
// which saves a round trip.
#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <span>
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

// A WHERE clause of entries from the catalogue, with its values. The text never holds a user's.
class Conditions {
 public:
  using Value = std::variant<std::int64_t, std::string>;

  explicit Conditions(Sql& sql) : sql_(sql) {}

  // Each {} in the condition stands for one of `values`.
  void Add(Statement condition, std::initializer_list<Value> values = {}) {
    fmt::dynamic_format_arg_store<fmt::format_context> parameters;
    for (const Value& value : values) {
      values_.push_back(value);
      parameters.push_back(fmt::format("${}", values_.size()));
    }
    text_.append(text_.empty() ? "" : " AND ")
        .append(fmt::vformat(sql_.TextOf(condition), parameters));
  }

  // The first rows, of which there are up to one more than `limit`. `index` has them in order.
  Rows Query(Statement page, const std::string& index, std::size_t limit) const {
    std::vector<SqlValue> values;
    for (const Value& value : values_) {
      values.push_back(std::visit([](const auto& held) { return ToSql(held); }, value));
    }
    values.push_back(ToSql(limit + 1));
    const std::string last = fmt::format("${}", values.size());
    return sql_.Select(fmt::format(fmt::runtime(sql_.TextOf(page)), fmt::arg("index", index),
                                   fmt::arg("conditions", text_), fmt::arg("limit", last)),
                       values);
  }

 private:
  Sql& sql_;
  std::string text_;
  std::vector<Value> values_;
};

// The indexes are by corrected time, which is within the project's largest correction of the time.
void AddTimeRange(Sql& sql, const HistoryFilter& filter, Conditions& conditions) {
  Timestamp latest = filter.after ? filter.after->corrected_time : INT64_MAX;
  if (filter.since || filter.until) {
    const ProjectId project = RequireProject(sql, filter.project).id;
    const Timestamp correction = sql.Query("largest_correction", project).First().value_or(0);
    if (filter.since) conditions.Add("since", {*filter.since, *filter.since - correction});
    if (filter.until) {
      conditions.Add("until", {*filter.until});
      latest = std::min(latest, *filter.until + correction);
    }
  }
  // One upper bound, since an index search takes only one.
  conditions.Add("corrected_until", {latest});
}

// None if the commit is unknown, so that nothing can match.
std::optional<Conditions> ConditionsOf(Sql& sql, const HistoryFilter& filter) {
  Conditions conditions(sql);
  // With a series it would only offer a worse index.
  if (!filter.series || filter.commit) conditions.Add("in_project", {filter.project});
  if (filter.series) conditions.Add("in_series", {filter.project, *filter.series});
  if (filter.commit) {
    SqlRepository repository(sql, RequireProject(sql, filter.project));
    const std::optional<std::string> commit = history::FindCommit(repository, *filter.commit);
    if (!commit) return std::nullopt;
    conditions.Add("of_commit", {*commit});
  }
  if (filter.branch) conditions.Add("on_branch", {*filter.branch});
  AddTimeRange(sql, filter, conditions);
  return conditions;
}

std::string RunIndex(const RunFilter& filter) {
  const HistoryFilter& history = filter.history;
  if (history.commit) return "runs_by_commit";
  if (history.series) return history.branch ? "runs_in_order" : "runs_by_series";
  if (filter.passed == false) return "runs_failed";
  return history.branch ? "runs_by_project_branch" : "runs_by_project";
}

// Their baselines, by corrected time and id, newest first.
using RunsInOrder = std::map<std::pair<Timestamp, RunId>, std::optional<RunId>, std::greater<>>;

// Adds the newest that match, up to one more than the limit.
void CollectRuns(Sql& sql, const RunFilter& filter, RunsInOrder& found) {
  std::optional<Conditions> conditions = ConditionsOf(sql, filter.history);
  if (!conditions) return;
  if (filter.passed) conditions->Add(*filter.passed ? Statement("passed") : Statement("failed"));
  if (filter.search) conditions->Add("commit_or_branch_like", {*filter.search, *filter.search});
  if (const std::optional<Cursor>& after = filter.history.after) {
    conditions->Add("runs_below", {after->corrected_time, after->run});
  }
  Rows rows = conditions->Query("page_of_runs", RunIndex(filter), filter.history.limit);
  for (std::pair<Timestamp, RunId> run; rows.Next(run.first, run.second);) rows.Read(found[run]);
}

// Filters that together match what `filter` does, each of which an index serves well.
std::vector<RunFilter> SplitSearch(Sql& sql, const RunFilter& filter) {
  if (!filter.search || filter.history.commit) return {filter};
  SqlRepository repository(sql, RequireProject(sql, filter.history.project));
  const auto commits = repository.CommitsStartingWith(*filter.search, kMaxLookUps + 1);
  const auto branches =
      FindBranches(sql, repository.project(), std::nullopt, "", *filter.search, kMaxLookUps + 1);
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

Statement StateCondition(RegressionState state) {
  if (state == RegressionState::kResolved) return "resolved";
  return state == RegressionState::kOpen ? Statement("open") : Statement("accepted");
}

std::optional<Conditions> ConditionsOf(Sql& sql, const RegressionFilter& filter) {
  std::optional<Conditions> conditions = ConditionsOf(sql, filter.history);
  if (!conditions) return std::nullopt;
  const auto shown =
      filter.history.branch ? history::Duplicate::kOfOtherBranch : history::Duplicate::kNo;
  conditions->Add("duplicate_at_most", {static_cast<std::int64_t>(shown)});
  if (filter.kind) conditions->Add("of_kind", {static_cast<std::int64_t>(*filter.kind)});
  if (filter.state) conditions->Add(StateCondition(*filter.state));
  if (const std::optional<Cursor>& after = filter.history.after) {
    conditions->Add("regressions_below", {after->corrected_time, after->run, after->position});
  }
  return conditions;
}

// A row of `page_of_regressions`.
struct ListedRegression {
  RegressionEntry entry;
  bool covered = false;
  bool on_other_branches = false;
};

std::vector<ListedRegression> ReadListed(Rows rows) {
  std::vector<ListedRegression> all;
  std::string rules;
  for (ListedRegression one; SqlRepository::NextRegression(rows, one.entry);) {
    RegressionEntry& entry = one.entry;
    rows.ReadAll(entry.series_name, entry.against_commit, entry.resolving_commit, rules,
                 one.covered, one.on_other_branches);
    entry.rules = SplitRules(rules);
    all.push_back(one);
  }
  return all;
}

std::vector<RegressionEntry> CompleteEntries(SqlRepository& repository,
                                             std::span<ListedRegression> all) {
  Sql& sql = repository.sql();
  for (const auto& [entry, covered, on_other_branches] : all) {
    if (covered) sql.Prefetch("acceptances_covering", entry.run, entry.position);
    if (on_other_branches)
      sql.Prefetch("regressions_at", repository.project(), entry.commit, entry.series);
  }
  std::vector<RegressionEntry> entries;
  for (auto& [entry, covered, on_other_branches] : all) {
    if (covered) entry.acceptances = repository.AcceptancesCovering(entry);
    entry.branches =
        on_other_branches ? history::BranchesShowing(repository, entry) : std::vector{entry.branch};
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace

Page<RunSummary> Store::ListRuns(const RunFilter& filter) {
  Page<RunSummary> page;
  database_->Read([&](Sql& sql) {
    sql.Prefetch("project_head_by_name", filter.history.project);
    RunsInOrder found;
    for (const RunFilter& part : SplitSearch(sql, filter)) CollectRuns(sql, part, found);
    std::vector<RunId> ids;
    std::vector<RunId> baselines;
    for (const auto& [place, baseline] : found) {
      if (ids.size() == filter.history.limit) break;
      ids.push_back(place.second);
      if (baseline) baselines.push_back(*baseline);
    }
    SqlRepository repository(sql, RequireProject(sql, filter.history.project));
    page.items = LoadSummaries(repository, ids, baselines);
    if (found.size() > ids.size()) page.next = {page.items.back().run.corrected_time, ids.back()};
  });
  return page;
}

Page<RegressionEntry> Store::ListRegressions(const RegressionFilter& filter) {
  Page<RegressionEntry> page;
  database_->Read([&](Sql& sql) {
    const std::size_t limit = filter.history.limit;
    sql.Prefetch("project_head_by_name", filter.history.project);
    const std::optional<Conditions> conditions = ConditionsOf(sql, filter);
    if (!conditions) return;
    std::vector<ListedRegression> listed =
        ReadListed(conditions->Query("page_of_regressions", RegressionIndex(filter), limit));
    if (listed.size() > limit) {
      listed.pop_back();
      const RegressionEntry& last = listed.back().entry;
      page.next = {last.corrected_time, last.run, last.position};
    }
    SqlRepository repository(sql, RequireProject(sql, filter.history.project));
    page.items = CompleteEntries(repository, listed);
  });
  return page;
}

}  // namespace memreuse::store
