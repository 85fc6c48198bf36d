// SqlRepository's regressions.
#include <utility>

#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

constexpr Statement kOneRegression = "WHERE run = $1 AND position = $2";
constexpr Statement kRegressionsAtCommit = PerEngine(
    "INDEXED BY regressions_by_commit WHERE project = $1 AND commit_id = $2 AND series = $3 ORDER "
    "BY run, position",
    "WHERE project = $1 AND commit_id = $2 AND series = $3 ORDER BY run, position");

std::string SelectRegressions(const Sql& sql, Statement where) {
  return std::string(
             "SELECT run, position, series, branch, commit_id, time, corrected_time, "
             "mended_by, accepted, duplicate, kind, arena, arena_name, against_pinned, "
             "against, size, delta, allowed, baseline_size, failing_between, reader "
             "FROM regressions ")
      .append(sql.engine() == Engine::kSqlite ? where.sqlite : where.postgres);
}

template <typename... Values>
std::vector<history::StoredRegression> QueryRegressions(Sql& sql, Statement where,
                                                        const Values&... values) {
  Rows rows = sql.Query(SelectRegressions(sql, where), values...);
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

void SqlRepository::PrefetchRegression(RunId run, std::int64_t position) {
  sql_.Prefetch(SelectRegressions(sql_, kOneRegression), run, position);
}

void SqlRepository::PrefetchRegressionsAt(SeriesId series, const std::string& commit) {
  sql_.Prefetch(SelectRegressions(sql_, kRegressionsAtCommit), project_, commit, series);
}

history::StoredRegression SqlRepository::LoadRegression(RunId run, std::int64_t position) {
  return QueryRegressions(sql_, kOneRegression, run, position).at(0);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsOf(RunId run) {
  return QueryRegressions(sql_, "WHERE run = $1 ORDER BY position", run);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsResolvedBy(RunId run) {
  return QueryRegressions(sql_, "WHERE mended_by = $1 ORDER BY run, position", run);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsAt(SeriesId series,
                                                                    const std::string& commit) {
  return QueryRegressions(sql_, kRegressionsAtCommit, project_, commit, series);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsFrom(SeriesId series,
                                                                      Bytes baseline_size) {
  return QueryRegressions(
      sql_,
      PerEngine("INDEXED BY regressions_by_amount WHERE series = $1 AND baseline_size = $2 ORDER "
                "BY run, position",
                "WHERE series = $1 AND baseline_size = $2 ORDER BY run, position"),
      series, baseline_size);
}

void SqlRepository::SetRegressions(const Run& run,
                                   const std::vector<history::Regression>& regressions) {
  const std::vector<StoredRegression> old = RegressionsOf(run.id);
  if (old.empty() && regressions.empty()) return;
  if (!run.commit.empty()) changes_.commits.emplace(run.series, run.commit);
  for (const StoredRegression& stored : old) NoteAmount(run.series, stored.regression, changes_);
  for (const StoredRegression& stored : old) CountIfOpen(run.id, stored.position, -1);
  sql_.Run("DELETE FROM regressions WHERE run = $1", run.id);
  int position = 0;
  for (const history::Regression& found : regressions) {
    NoteAmount(run.series, found, changes_);
    sql_.Run(
        "INSERT INTO regressions (run, position, project, series, branch, commit_id, time, "
        "corrected_time, kind, arena, arena_name, against_pinned, against, size, delta, allowed, "
        "baseline_size, failing_between, reader) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, "
        "$11, $12, $13, $14, $15, $16, $17, $18, $19)",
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
  sql_.Run("UPDATE regressions SET " + column + " = $1 WHERE run = $2 AND position = $3", value,
           stored.run, stored.position);
  CountIfOpen(stored.run, stored.position, 1);
}

void SqlRepository::CountIfOpen(RunId run, int position, int step) {
  sql_.Run(
      "INSERT INTO open_counts (series, branch, kind, count) SELECT series, branch, kind, $1 FROM "
      "regressions WHERE run = $2 AND position = $3 AND mended_by IS NULL AND accepted = 0 AND "
      "duplicate <> $4 ON CONFLICT (series, branch, kind) DO UPDATE SET count = open_counts.count "
      "+ excluded.count",
      step, run, position, history::Duplicate::kOfOwnBranch);
}

history::RegressionChanges SqlRepository::TakeChanges() { return std::exchange(changes_, {}); }

}  // namespace memreuse::store
