// Storing, reading and removing one run.
#include "server/history/commit.h"
#include "server/history/order.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

RunDetail LoadDetail(SqlRepository& repository, RunId id) {
  Sql& sql = repository.sql();
  RunDetail detail{.summary = LoadSummary(repository, id)};
  const ResultId result = detail.summary.result;
  detail.input = LoadInputFacts(sql, result);
  detail.jobs = LoadJobs(sql, result);
  const auto report = sql.Query("SELECT report FROM results WHERE id = ?", result).First();
  detail.report = LoadBlob(sql, report.value());
  return detail;
}

// Without a commit, only the directly preceding run can be a duplicate: a plan that returns to an
// earlier state is a new run.
std::optional<RunId> FindSameRun(Sql& sql, BlobId input, history::SeriesId series,
                                 const NewRun& run, Timestamp time) {
  // Neither of the options left out can change a verdict, given the format that was read.
  const std::string same =
      " WHERE input = ?1 AND format = ?2 AND results.passed = ?3 AND series = ?4 AND branch = ?5 "
      "AND commit_id = ?6 AND (options = ?7 OR "
      "json_remove(options, '$.max_findings', '$.input_format') = "
      "json_remove(?7, '$.max_findings', '$.input_format'))";
  const auto find = [&](const std::string& query, const auto&... more) {
    return sql
        .Query(query, input, run.result.format, run.result.passed, series, run.branch, run.commit,
               run.result.options, more...)
        .First();
  };
  if (!run.commit.empty()) {
    return find(
        "SELECT runs.id FROM results CROSS JOIN runs INDEXED BY runs_by_result "
        "ON result = results.id" +
        same);
  }
  return find(
      "SELECT runs.id FROM runs NOT INDEXED CROSS JOIN results ON result = results.id" + same +
          " AND runs.id = (SELECT id FROM runs INDEXED BY runs_by_series_branch WHERE series = ?4 "
          "AND branch = ?5 AND time <= ?8 ORDER BY time DESC, id DESC LIMIT 1)",
      time);
}

// A repeated upload that gives a base or ancestors replaces those of the earlier one.
void RestateRun(SqlRepository& repository, RunId id, std::optional<history::NodeId> parent,
                const std::string& base) {
  if (!parent && base.empty()) return;
  const int changed = repository.sql().Run(
      "UPDATE runs SET parent = coalesce(?1, parent), base = ?2 WHERE id = ?3 AND "
      "(parent IS NOT coalesce(?1, parent) OR base <> ?2)",
      parent, base, id);
  if (changed > 0) history::UpdateAfterInsert(repository, id);
}

AddedRun InsertRun(Sql& sql, const NewRun& run, const Reader& reader) {
  const ProjectId project = EnsureProject(sql, run.project);
  if (run.default_branch) LearnDefaultBranch(sql, project, *run.default_branch, reader);
  std::optional<history::SeriesId> series = FindSeries(sql, project, run.series);
  if (!series) {
    series = sql.Insert("INSERT INTO series (project, name) VALUES (?, ?)", project, run.series);
  }
  SqlRepository repository(sql, project, &reader);
  const auto parent = history::RecordAncestors(repository, run.commit, run.ancestors);
  const std::string base = history::ExpandCommit(repository, run.base);
  const BlobId input = PutBlob(sql, run.result.input);
  const Timestamp now = history::Now();
  const Timestamp time = run.time.value_or(now);

  if (const std::optional<RunId> same = FindSameRun(sql, input, *series, run, time)) {
    RestateRun(repository, *same, parent, base);
    sql.Run("UPDATE runs SET signature = ?1 WHERE id = ?2 AND ?1 <> coalesce(signature, '')",
            run.signature, same);
    return {.detail = LoadDetail(repository, *same)};
  }

  const ResultId result = PutResult(sql, input, run.result);
  const Timestamp corrected_time = history::PlaceInOrder(
      repository,
      {.commit = run.commit, .parent = parent, .time = time, .time_given = run.time.has_value()});
  const RunId id = sql.Insert(
      "INSERT INTO runs (project, series, branch, commit_id, base, source, signature, parent, "
      "time, corrected_time, uploaded, result, passed, reader) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      project, series, run.branch, run.commit, base, run.source, run.signature, parent, time,
      corrected_time, now, result, run.result.passed, run.result.reader);
  sql.Run("UPDATE series SET run_count = run_count + 1 WHERE id = ?", series);
  history::UpdateAfterInsert(repository, id);
  return {.detail = LoadDetail(repository, id), .created = true};
}

}  // namespace

ProjectId ProjectOfRun(Sql& sql, RunId id) {
  const auto project = sql.Query("SELECT project FROM runs WHERE id = ?", id).First();
  if (!project) throw NotFound("there is no run " + std::to_string(id));
  return *project;
}

RunSummary LoadSummary(SqlRepository& repository, RunId id) {
  Sql& sql = repository.sql();
  RunSummary summary{history::Judge(repository, id)};
  const history::Run& run = summary.run;
  std::int64_t plan_hash = 0;
  std::string rules;
  sql.Query(
         "SELECT projects.name, series.name, source, signature, uploaded, result, errors, "
         "warnings, rules, plan_hash FROM runs JOIN projects ON projects.id = runs.project JOIN "
         "series ON series.id = runs.series JOIN results ON results.id = result WHERE runs.id = ?",
         id)
      .Next(summary.project, summary.series, summary.source, summary.signature, summary.uploaded,
            summary.result, summary.errors, summary.warnings, rules, plan_hash);
  summary.rules = SplitRules(rules);
  summary.nondeterministic =
      sql.Query(
             "SELECT 1 FROM runs INDEXED BY runs_by_commit CROSS JOIN results ON results.id = "
             "result WHERE project = ? AND commit_id = ? AND commit_id <> '' AND series = ? AND "
             "runs.id <> ? AND runs.reader = ? AND plan_hash <> ?",
             repository.project(), run.commit, run.series, id, run.reader, plan_hash)
          .Next();
  return summary;
}

void RemoveRuns(SqlRepository& repository, const std::set<RunId>& ids) {
  Sql& sql = repository.sql();
  history::EraseAndUpdate(repository, ids, [&] {
    for (const RunId id : ids) {
      history::SeriesId series = 0;
      ResultId result = 0;
      sql.Query("SELECT series, result FROM runs WHERE id = ?", id).Next(series, result);
      sql.Run("DELETE FROM runs WHERE id = ?", id);
      sql.Run("UPDATE series SET run_count = run_count - 1 WHERE id = ?", series);
      sql.Run("DELETE FROM series WHERE id = ? AND run_count = 0", series);
      DropResultIfUnused(sql, result);
    }
  });
}

void Store::AddRun(NewRun run, std::function<void(const AddedRun*, std::exception_ptr)> done) {
  const auto added = std::make_shared<AddedRun>();
  const bool more_follow = run.more_follow;
  database_->WriteLater(
      [added, &database = *database_, &reader = reader_, run = std::move(run)](Sql& sql) {
        // A repeated upload needs no disk space, and a retried CI job must still get its gate's
        // result.
        if (!FindBlob(sql, run.result.input)) database.RequireRoom(run.result.input.PackedSize());
        *added = InsertRun(sql, run, reader);
        if (added->created) database.RequireRoom(run.result.report.PackedSize());
      },
      [added, done = std::move(done)](const std::exception_ptr& error) {
        done(error ? nullptr : added.get(), error);
      },
      more_follow);
}

void Store::DeleteRun(RunId id) {
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, ProjectOfRun(sql, id), &reader_);
    RemoveRuns(repository, {id});
  });
}

RunSummary Store::GetSummary(RunId id) {
  RunSummary summary;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, ProjectOfRun(sql, id));
    summary = LoadSummary(repository, id);
  });
  return summary;
}

RunDetail Store::GetRun(RunId id) {
  RunDetail detail;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, ProjectOfRun(sql, id));
    detail = LoadDetail(repository, id);
  });
  return detail;
}

}  // namespace memreuse::store
