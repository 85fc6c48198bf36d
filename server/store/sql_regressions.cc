// SqlRepository's regressions.
#include <utility>

#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

std::vector<history::StoredRegression> ReadRegressions(Rows rows) {
  std::vector<history::StoredRegression> regressions;
  for (history::StoredRegression stored; SqlRepository::NextRegression(rows, stored);) {
    regressions.push_back(stored);
  }
  return regressions;
}

void NoteAmount(history::SeriesId series, const history::Regression& regression,
                history::RegressionChanges& changes) {
  if (regression.baseline_size) changes.baseline_sizes[series].insert(*regression.baseline_size);
}

}  // namespace

bool SqlRepository::NextRegression(Rows& rows, StoredRegression& stored) {
  history::Regression& found = stored.regression;
  return rows.Next(stored.run, stored.position, stored.series, stored.branch, stored.commit,
                   stored.time, stored.corrected_time, stored.resolved_by, stored.accepted,
                   stored.duplicate, found.kind, found.arena, found.arena_name,
                   found.against_pinned, found.against, found.size, found.delta_bytes,
                   found.allowed, found.baseline_size, found.failing_between, found.reader);
}

std::vector<history::StoredRegression> SqlRepository::RegressionsOf(RunId run) {
  return ReadRegressions(sql_.Query("regressions_of_run", run));
}

std::vector<history::StoredRegression> SqlRepository::RegressionsResolvedBy(RunId run) {
  return ReadRegressions(sql_.Query("regressions_resolved_by", run));
}

std::vector<history::StoredRegression> SqlRepository::RegressionsAt(SeriesId series,
                                                                    const std::string& commit) {
  return ReadRegressions(sql_.Query("regressions_at", project(), commit, series));
}

std::vector<history::StoredRegression> SqlRepository::RegressionsFrom(SeriesId series,
                                                                      Bytes baseline_size) {
  return ReadRegressions(sql_.Query("regressions_from", series, baseline_size));
}

void SqlRepository::SetRegressions(const Run& run,
                                   const std::vector<history::Regression>& regressions) {
  const std::vector<StoredRegression> old = RegressionsOf(run.id);
  if (old.empty() && regressions.empty()) return;
  if (!run.commit.empty()) changes_.commits.emplace(run.series, run.commit);
  for (const StoredRegression& stored : old) NoteAmount(run.series, stored.regression, changes_);
  for (const StoredRegression& stored : old) CountIfOpen(run.id, stored.position, -1);
  if (!old.empty()) sql_.Run("drop_regressions", run.id);
  int position = 0;
  for (const history::Regression& found : regressions) {
    NoteAmount(run.series, found, changes_);
    sql_.Run("add_regression", run.id, position, project(), run.series, run.branch, run.commit,
             run.time, run.corrected_time, found.kind, found.arena, found.arena_name,
             found.against_pinned, found.against, found.size, found.delta_bytes, found.allowed,
             found.baseline_size, found.failing_between, found.reader);
    CountIfOpen(run.id, position++, 1);
  }
}

void SqlRepository::SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) {
  NoteAmount(stored.series, stored.regression, changes_);
  SetState(stored, "set_resolved_by", run);
}

void SqlRepository::SetDuplicate(const StoredRegression& stored, history::Duplicate duplicate) {
  SetState(stored, "set_duplicate", static_cast<std::int64_t>(duplicate));
}

void SqlRepository::SetState(const StoredRegression& stored, Statement change,
                             std::optional<std::int64_t> value) {
  CountIfOpen(stored.run, stored.position, -1);
  sql_.Run(change, value, stored.run, stored.position);
  CountIfOpen(stored.run, stored.position, 1);
}

void SqlRepository::CountIfOpen(RunId run, int position, int step) {
  sql_.Run("count_if_open", step, run, position, history::Duplicate::kOfOwnBranch);
}

history::RegressionChanges SqlRepository::TakeChanges() { return std::exchange(changes_, {}); }

}  // namespace memreuse::store
