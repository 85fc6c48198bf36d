// SqlRepository's regressions.
#include <utility>

#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

template <typename... Values>
std::vector<history::StoredRegression> QueryRegressions(Sql& sql, std::string_view where,
                                                        const Values&... values) {
  Rows rows = sql.Query(
      std::string("SELECT run, position, series, branch, commit_id, time, corrected_time, "
                  "mended_by, accepted, duplicate, kind, arena, arena_name, against_pinned, "
                  "against, size, delta, allowed, baseline_size, failing_between, reader "
                  "FROM regressions ")
          .append(where),
      values...);
  std::vector<history::StoredRegression> regressions;
  history::StoredRegression stored;
  history::Regression& found = stored.regression;
  while (rows.Next(stored.run, stored.position, stored.series, stored.branch, stored.commit,
                   stored.time, stored.corrected_time, stored.resolved_by, stored.accepted,
                   stored.duplicate, found.kind, found.arena, found.arena_name,
                   found.against_pinned, found.against, found.size, found.delta_bytes,
                   found.allowed, found.baseline_size, found.failing_between, found.reader)) {
    regressions.push_back(stored);
  }
  return regressions;
}

void NoteAmount(history::SeriesId series, const history::Regression& regression,
                history::RegressionChanges& changes) {
  if (regression.baseline_size) changes.baseline_sizes[series].insert(*regression.baseline_size);
}

}  // namespace

history::StoredRegression SqlRepository::LoadRegression(RunId run, std::int64_t position) {
  return QueryRegressions(sql_, "WHERE run = ? AND position = ?", run, position).at(0);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsOf(RunId run) {
  return QueryRegressions(sql_, "WHERE run = ?", run);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsResolvedBy(RunId run) {
  return QueryRegressions(sql_, "WHERE mended_by = ?", run);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsAt(SeriesId series,
                                                                    const std::string& commit) {
  return QueryRegressions(
      sql_, "INDEXED BY regressions_by_commit WHERE project = ? AND commit_id = ? AND series = ?",
      project_, commit, series);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsFrom(SeriesId series,
                                                                      Bytes baseline_size) {
  return QueryRegressions(sql_,
                          "INDEXED BY regressions_by_amount WHERE series = ? AND baseline_size = ?",
                          series, baseline_size);
}

void SqlRepository::SetRegressions(const Run& run,
                                   const std::vector<history::Regression>& regressions) {
  const std::vector<StoredRegression> old = RegressionsOf(run.id);
  if (old.empty() && regressions.empty()) return;
  if (!run.commit.empty()) changes_.commits.emplace(run.series, run.commit);
  for (const StoredRegression& stored : old) NoteAmount(run.series, stored.regression, changes_);
  for (const StoredRegression& stored : old) CountIfOpen(run.id, stored.position, -1);
  sql_.Run("DELETE FROM regressions WHERE run = ?", run.id);
  int position = 0;
  for (const history::Regression& found : regressions) {
    NoteAmount(run.series, found, changes_);
    sql_.Run(
        "INSERT INTO regressions (run, position, project, series, branch, commit_id, time, "
        "corrected_time, kind, arena, arena_name, against_pinned, against, size, delta, allowed, "
        "baseline_size, failing_between, reader) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.id, position, project_, run.series, run.branch, run.commit, run.time,
        run.corrected_time, found.kind, found.arena, found.arena_name, found.against_pinned,
        found.against, found.size, found.delta_bytes, found.allowed, found.baseline_size,
        found.failing_between, found.reader);
    CountIfOpen(run.id, position++, 1);
  }
}

void SqlRepository::SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) {
  NoteAmount(stored.series, stored.regression, changes_);
  SetState(stored, "mended_by", run);
}

void SqlRepository::SetDuplicate(const StoredRegression& stored, history::Duplicate duplicate) {
  SetState(stored, "duplicate", static_cast<std::int64_t>(duplicate));
}

void SqlRepository::SetState(const StoredRegression& stored, const std::string& column,
                             std::optional<std::int64_t> value) {
  CountIfOpen(stored.run, stored.position, -1);
  sql_.Run("UPDATE regressions SET " + column + " = ? WHERE run = ? AND position = ?", value,
           stored.run, stored.position);
  CountIfOpen(stored.run, stored.position, 1);
}

void SqlRepository::CountIfOpen(RunId run, int position, int step) {
  sql_.Run(
      "INSERT INTO open_counts (series, branch, kind, count) SELECT series, branch, kind, ? FROM "
      "regressions WHERE run = ? AND position = ? AND mended_by IS NULL AND accepted = 0 AND "
      "duplicate <> ? ON CONFLICT (series, branch, kind) DO UPDATE SET count = open_counts.count + "
      "excluded.count",
      step, run, position, history::Duplicate::kOfOwnBranch);
}

history::RegressionChanges SqlRepository::TakeChanges() { return std::exchange(changes_, {}); }

}  // namespace memreuse::store
