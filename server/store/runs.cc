// Storing, reading and removing one run.
#include "server/history/commit.h"
#include "server/history/order.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

// The last column says whether its commit has another plan in the series.
constexpr Statement kSelectSummary = PerEngine(
    "SELECT projects.name, series.name, source, signature, uploaded, result, errors, warnings, "
    "rules, EXISTS (SELECT 1 FROM runs other INDEXED BY runs_by_commit CROSS JOIN results its ON "
    "its.id = other.result WHERE other.project = runs.project AND other.commit_id = runs.commit_id "
    "AND other.commit_id <> '' AND other.series = runs.series AND other.reader = runs.reader AND "
    "its.plan_hash <> results.plan_hash) FROM runs JOIN projects ON projects.id = runs.project "
    "JOIN series ON series.id = runs.series JOIN results ON results.id = result WHERE runs.id = $1",
    "SELECT projects.name, series.name, source, signature, uploaded, result, errors, warnings, "
    "rules, EXISTS (SELECT 1 FROM runs other JOIN results its ON its.id = other.result WHERE "
    "other.project = runs.project AND other.commit_id = runs.commit_id AND other.commit_id <> '' "
    "AND other.series = runs.series AND other.reader = runs.reader AND its.plan_hash <> "
    "results.plan_hash) FROM runs JOIN projects ON projects.id = runs.project JOIN series ON "
    "series.id = runs.series JOIN results ON results.id = result WHERE runs.id = $1");

RunDetail LoadDetail(SqlRepository& repository, RunId id) {
  Sql& sql = repository.sql();
  RunDetail detail{.summary = LoadSummary(repository, id)};
  const ResultId result = detail.summary.result;
  detail.input = LoadInputFacts(sql, result);
  detail.jobs = LoadJobs(sql, repository.project(), result);
  const auto report = sql.Query("SELECT report FROM results WHERE id = $1", result).First();
  detail.report = LoadBlob(sql, report.value());
  return detail;
}

// Neither of the options left out can change a verdict, given the format that was read.
bool GiveSameVerdict(Sql& sql, const std::string& options, const std::string& other) {
  return options == other ||
         sql.Query(PerEngine("SELECT 1 WHERE json_remove($1, '$.max_findings', '$.input_format') = "
                             "json_remove($2, '$.max_findings', '$.input_format')",
                             "SELECT 1 WHERE $1::jsonb - 'max_findings' - 'input_format' = "
                             "$2::jsonb - 'max_findings' - 'input_format'"),
                   options, other)
             .Next();
}

// Without a commit, only the directly preceding run can be a duplicate: a plan that returns to an
// earlier state is a new run.
std::optional<RunId> FindSameRun(Sql& sql, BlobId input, history::SeriesId series,
                                 const NewRun& run, Timestamp time) {
  const bool has_commit = !run.commit.empty();
  const Statement candidates =
      has_commit
          ? PerEngine(
                "SELECT runs.id, options FROM results CROSS JOIN runs INDEXED BY runs_by_result ON "
                "result = results.id WHERE input = $1 AND format = $2 AND results.passed = $3 AND "
                "series = $4 AND branch = $5 AND nullif(commit_id, '') = $6",
                "SELECT runs.id, options FROM results JOIN runs ON result = results.id WHERE input "
                "= $1 AND format = $2 AND results.passed = $3 AND series = $4 AND branch = $5 AND "
                "nullif(commit_id, '') = $6 ORDER BY runs.id")
          : PerEngine(
                "SELECT runs.id, options FROM runs NOT INDEXED CROSS JOIN results ON result = "
                "results.id WHERE input = $1 AND format = $2 AND results.passed = $3 AND commit_id "
                "= $6 AND runs.id = (SELECT id FROM runs INDEXED BY runs_by_series_branch WHERE "
                "series = $4 AND branch = $5 AND time <= $7 ORDER BY time DESC, id DESC LIMIT 1)",
                "SELECT runs.id, options FROM runs JOIN results ON result = results.id WHERE input "
                "= $1 AND format = $2 AND results.passed = $3 AND commit_id = $6 AND runs.id = "
                "(SELECT id FROM runs WHERE series = $4 AND branch = $5 AND time <= $7 ORDER BY "
                "time DESC, id DESC LIMIT 1)");
  Rows rows = sql.Query(candidates, input, run.result.format, run.result.passed, series, run.branch,
                        run.commit, time);
  std::string options;
  for (RunId id = 0; rows.Next(id, options);) {
    if (GiveSameVerdict(sql, options, run.result.options)) return id;
  }
  return std::nullopt;
}

// A repeated upload that gives a base or ancestors replaces those of the earlier one.
void RestateRun(SqlRepository& repository, RunId id, std::optional<history::NodeId> parent,
                const std::string& base) {
  if (!parent && base.empty()) return;
  const auto changed = repository.sql().Change(
      "UPDATE runs SET parent = coalesce($1, parent), base = $2 WHERE id = $3 AND (parent IS NULL "
      "AND $1 IS NOT NULL OR parent <> $1 OR base <> $2) RETURNING id",
      parent, base, id);
  if (changed) history::UpdateAfterInsert(repository, id);
}

AddedRun InsertRun(Sql& sql, const NewRun& run, const Reader& reader) {
  const ProjectId project = EnsureAndLockProject(sql, run.project);
  if (run.default_branch) LearnDefaultBranch(sql, project, *run.default_branch, reader);
  std::optional<history::SeriesId> series = FindSeries(sql, project, run.series);
  if (!series) {
    series = sql.Insert("INSERT INTO series (project, name) VALUES ($1, $2) RETURNING id", project,
                        run.series);
  }
  SqlRepository repository(sql, project, &reader);
  const auto parent = history::RecordAncestors(repository, run.commit, run.ancestors);
  const std::string base = history::ExpandCommit(repository, run.base);
  const BlobId input = PutBlob(sql, run.result.input);
  const Timestamp now = history::Now();
  const Timestamp time = run.time.value_or(now);

  if (const std::optional<RunId> same = FindSameRun(sql, input, *series, run, time)) {
    RestateRun(repository, *same, parent, base);
    sql.Run("UPDATE runs SET signature = $1 WHERE id = $2 AND $1 <> coalesce(signature, '')",
            run.signature, same);
    return {.detail = LoadDetail(repository, *same)};
  }

  const ResultId result = PutResult(sql, input, run.result);
  const Timestamp corrected_time = history::PlaceInOrder(
      repository,
      {.commit = run.commit, .parent = parent, .time = time, .time_given = run.time.has_value()});
  const RunId id = sql.Insert(
      "INSERT INTO runs (project, series, branch, commit_id, base, source, signature, parent, "
      "time, corrected_time, uploaded, result, passed, reader) VALUES ($1, $2, $3, $4, $5, $6, $7, "
      "$8, $9, $10, $11, $12, $13, $14) RETURNING id",
      project, series, run.branch, run.commit, base, run.source, run.signature, parent, time,
      corrected_time, now, result, run.result.passed, run.result.reader);
  sql.Run("UPDATE series SET run_count = run_count + 1 WHERE id = $1", series);
  history::UpdateAfterInsert(repository, id);
  return {.detail = LoadDetail(repository, id), .created = true};
}

}  // namespace

ProjectId ProjectOfRun(Sql& sql, RunId id) {
  const auto project = sql.Query("SELECT project FROM runs WHERE id = $1", id).First();
  if (!project) throw NotFound("there is no run " + std::to_string(id));
  return *project;
}

ProjectId LockProjectOfRun(Sql& sql, RunId id) {
  sql.Lock(Guard::kProject, ProjectOfRun(sql, id));
  return ProjectOfRun(sql, id);  // The lock's last holder may have removed the run.
}

ResultId ResultOfRun(Sql& sql, RunId id) {
  const auto result = sql.Query("SELECT result FROM runs WHERE id = $1", id).First();
  if (!result) throw NotFound("there is no run " + std::to_string(id));
  return *result;
}

void PrefetchSummary(SqlRepository& repository, RunId id) {
  repository.PrefetchRun(id);
  repository.PrefetchAcceptancesBearingOn(id);
  repository.sql().Prefetch(kSelectSummary, id);
}

RunSummary LoadSummary(SqlRepository& repository, RunId id) {
  PrefetchSummary(repository, id);
  Sql& sql = repository.sql();
  RunSummary summary{history::Judge(repository, id)};
  std::string rules;
  sql.Query(kSelectSummary, id)
      .Next(summary.project, summary.series, summary.source, summary.signature, summary.uploaded,
            summary.result, summary.errors, summary.warnings, rules, summary.nondeterministic);
  summary.rules = SplitRules(rules);
  return summary;
}

void RemoveRuns(SqlRepository& repository, const std::set<RunId>& ids) {
  Sql& sql = repository.sql();
  std::set<ResultId> results;
  history::EraseAndUpdate(repository, ids, [&] {
    for (const RunId id : ids) {
      history::SeriesId series = 0;
      ResultId result = 0;
      sql.Query("SELECT series, result FROM runs WHERE id = $1", id).Next(series, result);
      sql.Run("DELETE FROM runs WHERE id = $1", id);
      sql.Run("UPDATE series SET run_count = run_count - 1 WHERE id = $1", series);
      sql.Run("DELETE FROM series WHERE id = $1 AND run_count = 0", series);
      results.insert(result);
    }
  });
  // Last, since it holds up the uploads of all projects.
  for (const ResultId result : results) DropResultIfUnused(sql, repository.project(), result);
}

void Store::AddRun(NewRun run, std::function<void(const AddedRun*, std::exception_ptr)> done) {
  const auto added = std::make_shared<AddedRun>();
  Database::LateWrite write{.project = run.project, .more_follow = run.more_follow};
  write.work = [added, &database = *database_, &reader = reader_, run = std::move(run)](Sql& sql) {
    // A repeated upload needs no disk space, and a retried CI job must still get its gate's result.
    if (!FindBlob(sql, run.result.input)) database.RequireRoom(run.result.input.PackedSize());
    *added = InsertRun(sql, run, reader);
    if (added->created) database.RequireRoom(run.result.report.PackedSize());
  };
  write.done = [added, done = std::move(done)](const std::exception_ptr& error) {
    done(error ? nullptr : added.get(), error);
  };
  database_->WriteLater(std::move(write));
}

void Store::DeleteRun(RunId id) {
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, LockProjectOfRun(sql, id), &reader_);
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
