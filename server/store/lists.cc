// Pages of runs and regressions. Each query names the index that gives its rows in order, so that
// its cost does not depend on statistics or on the size of the table.
#include <variant>

#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

// A WHERE clause with its values. The text never holds a user's.
class Conditions {
 public:
  using Value = std::variant<std::int64_t, std::string>;

  void Add(std::string_view text, std::initializer_list<Value> values = {}) {
    text_.append(text_.empty() ? " WHERE " : " AND ").append(text);
    values_.insert(values_.end(), values);
  }

  Rows Query(Sql& sql, const std::string& select, const std::string& order) const {
    Rows rows = sql.Query(select + text_ + " ORDER BY " + order);
    for (const Value& value : values_)
      std::visit([&](const auto& held) { rows.Bind(held); }, value);
    return rows;
  }

 private:
  std::string text_;
  std::vector<Value> values_;
};

// For a table that is called `t`. None if the series is unknown, so that nothing can match.
std::optional<Conditions> ConditionsOf(Sql& sql, ProjectId project, const HistoryFilter& filter) {
  Conditions conditions;
  conditions.Add("t.project = ?", {project});
  if (filter.series) {
    const auto series = FindSeries(sql, project, *filter.series);
    if (!series) return std::nullopt;
    conditions.Add("t.series = ?", {*series});
  }
  if (filter.branch) conditions.Add("t.branch = ?", {*filter.branch});
  if (filter.since) conditions.Add("t.time >= ?", {*filter.since});
  // One upper bound, since an index search takes only one.
  conditions.Add("t.time <= ?", {std::min(filter.until.value_or(INT64_MAX),
                                          filter.after ? filter.after->time : INT64_MAX)});
  return conditions;
}

std::string RunIndex(const RunFilter& filter) {
  const HistoryFilter& history = filter.history;
  if (filter.commit) return "runs_by_commit";
  if (history.series) return history.branch ? "runs_by_series_branch" : "runs_by_series";
  if (filter.passed == false) return "runs_failed";
  return history.branch ? "runs_by_project_branch" : "runs_by_project";
}

std::string RegressionIndex(const RegressionFilter& filter) {
  if (filter.history.series) return "regressions_by_series";
  // Most regressions are growth, so there a branch narrows the search more than the kind does.
  const bool rare_kind = filter.kind && *filter.kind != history::RegressionKind::kGrew;
  if (filter.history.branch && !rare_kind) return "regressions_by_branch";
  return filter.kind ? "regressions_by_kind" : "regressions_by_project";
}

std::string_view StateCondition(RegressionState state) {
  if (state == RegressionState::kResolved) return "t.mended_by IS NOT NULL";
  return state == RegressionState::kOpen ? "t.mended_by IS NULL AND t.accepted = 0"
                                         : "t.mended_by IS NULL AND t.accepted = 1";
}

Page<RegressionEntry> ReadRegressions(Rows rows, std::size_t limit) {
  Page<RegressionEntry> page;
  RegressionEntry entry;
  history::Regression& found = entry.regression;
  Cursor last;
  std::int64_t position = 0;
  while (rows.Next(entry.run, position, entry.series, entry.branch, entry.commit, entry.time,
                   found.kind, found.arena, found.against_pinned, found.against, found.size,
                   found.delta_bytes, found.allowed, entry.against_commit, entry.resolved_by,
                   entry.resolving_commit)) {
    if (page.items.size() == limit) {
      page.next = last;
      break;
    }
    entry.accepted = ReadAcceptance(rows);
    page.items.push_back(entry);
    last = {entry.time, entry.run, position};
  }
  return page;
}

}  // namespace

Page<RunSummary> Store::ListRuns(const RunFilter& filter) {
  Page<RunSummary> page;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, filter.history.project));
    std::optional<Conditions> conditions = ConditionsOf(sql, repository.project(), filter.history);
    if (!conditions) return;
    if (filter.commit) conditions->Add("commit_id = ? AND commit_id <> ''", {*filter.commit});
    if (filter.passed) conditions->Add(*filter.passed ? "passed = 1" : "passed = 0");
    if (const std::optional<Cursor>& after = filter.history.after) {
      conditions->Add("(+time, id) < (?, ?)", {after->time, after->run});
    }
    Rows rows = conditions->Query(sql, "SELECT id FROM runs t INDEXED BY " + RunIndex(filter),
                                  "time DESC, id DESC");
    for (RunId id = 0; rows.Next(id);) {
      if (page.items.size() == filter.history.limit) {
        page.next = {page.items.back().run.time, page.items.back().run.id};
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
    std::optional<Conditions> conditions =
        ConditionsOf(sql, RequireProject(sql, filter.history.project), filter.history);
    if (!conditions) return;
    if (filter.kind) conditions->Add("t.kind = ?", {static_cast<std::int64_t>(*filter.kind)});
    if (filter.state) conditions->Add(StateCondition(*filter.state));
    if (const std::optional<Cursor>& after = filter.history.after) {
      conditions->Add("(+t.time, t.run, t.position) < (?, ?, ?)",
                      {after->time, after->run, after->position});
    }
    const std::string select =
        "SELECT t.run, t.position, series.name, t.branch, runs.commit_id, t.time, t.kind, t.arena, "
        "t.against_pinned, t.against, t.size, t.delta, t.allowed, "
        "(SELECT commit_id FROM runs WHERE id = t.against), t.mended_by, "
        "(SELECT commit_id FROM runs WHERE id = t.mended_by), accepted_time, accepted_note, "
        "accepted_by FROM regressions t INDEXED BY " +
        RegressionIndex(filter) +
        " CROSS JOIN runs ON runs.id = t.run CROSS JOIN series ON series.id = t.series";
    page =
        ReadRegressions(conditions->Query(sql, select, "t.time DESC, t.run DESC, t.position DESC"),
                        filter.history.limit);
  });
  return page;
}

}  // namespace memreuse::store
