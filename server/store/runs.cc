// Storing, reading and removing one run.
#include "server/history/baseline.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

ResultId PutResult(Sql& sql, BlobId input, const NewResult& result) {
  const BlobId report = PutBlob(sql, result.report);
  const auto known =
      sql.Query(
             "SELECT id FROM results INDEXED BY results_by_input WHERE input = ? AND "
             "options = ? AND report = ?",
             input, result.options, report)
          .First();
  if (known) return *known;
  const ResultId id = sql.Insert(
      "INSERT INTO results (input, options, report, format, unwrapped_size, passed, errors, "
      "warnings, plan_hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      input, result.options, report, result.format, result.unwrapped_size, result.passed,
      result.errors, result.warnings, result.plan_hash);
  for (const history::ArenaSize& arena : result.arenas) {
    sql.Run(
        "INSERT INTO result_arenas (result, name, size, peak_live, lower_bound, capacity, "
        "budget) VALUES (?, ?, ?, ?, ?, ?, ?)",
        id, arena.id, arena.size, arena.peak_live, arena.lower_bound, arena.capacity, arena.budget);
  }
  return id;
}

void DropResultIfUnused(Sql& sql, ResultId result) {
  if (sql.Query("SELECT 1 FROM runs WHERE result = ?", result).Next()) return;
  const std::vector<BlobId> blobs =
      sql.Query(
             "SELECT input FROM results WHERE id = ?1 UNION ALL SELECT report FROM results "
             "WHERE id = ?1 UNION ALL SELECT document FROM jobs WHERE result = ?1 AND document "
             "IS NOT NULL",
             result)
          .All();
  sql.Run("DELETE FROM results WHERE id = ?", result);
  for (const BlobId blob : blobs) DropBlobIfUnused(sql, blob);
}

BlobId InputOf(Sql& sql, ResultId result) {
  const auto input = sql.Query("SELECT input FROM results WHERE id = ?", result).First();
  if (!input) throw NotFound("the run has been removed");
  return *input;
}

InputFacts LoadInputFacts(Sql& sql, ResultId result) {
  InputFacts facts;
  if (!sql.Query("SELECT sha256, size, unwrapped_size, format, options FROM results "
                 "JOIN blobs ON blobs.id = input WHERE results.id = ?",
                 result)
           .Next(facts.sha256, facts.size, facts.unwrapped_size, facts.format, facts.options)) {
    throw NotFound("the run has been removed");
  }
  return facts;
}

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

// Follows baselines back to the run that is blamed for each arena over a budget in the settings.
std::optional<Overrun> FindOverrun(Sql& sql, const history::Run& run,
                                   const history::Limits& limits) {
  if (!run.passed) return std::nullopt;
  for (const history::ArenaSize& arena : run.arenas) {
    const std::optional<Bytes> budget = limits.BudgetOf(arena.id);
    if (!budget || arena.size <= *budget) continue;
    Overrun overrun{.arena = arena.id, .blamed = run.id};
    bool accepted = false;
    sql.Query(
           "WITH RECURSIVE line(id) AS (SELECT ?1 UNION SELECT baseline FROM line CROSS JOIN runs "
           "USING (id) WHERE NOT EXISTS (SELECT 1 FROM regressions WHERE run = line.id AND "
           "kind = ?2 AND arena = ?3)) SELECT run, accepted FROM line CROSS JOIN regressions "
           "ON run = line.id WHERE kind = ?2 AND arena = ?3",
           run.id, history::RegressionKind::kOverBudget, arena.id)
        .Next(overrun.blamed, accepted);
    if (!accepted) return overrun;
  }
  return std::nullopt;
}

AddedRun InsertRun(Sql& sql, const NewRun& run) {
  const ProjectId project = EnsureProject(sql, run.project);
  std::optional<history::SeriesId> series = FindSeries(sql, project, run.series);
  if (!series) {
    series = sql.Insert("INSERT INTO series (project, name) VALUES (?, ?)", project, run.series);
  }
  SqlRepository repository(sql, project);
  const auto parent = history::RecordAncestors(repository, run.commit, run.ancestors);
  const BlobId input = PutBlob(sql, run.result.input);
  const Timestamp now = history::Now();
  const Timestamp time = run.time.value_or(now);

  if (const std::optional<RunId> same = FindSameRun(sql, input, *series, run, time)) {
    RestateRun(repository, *same, parent, run.base);
    return {.detail = LoadDetail(repository, *same)};
  }

  const ResultId result = PutResult(sql, input, run.result);
  const RunId id = sql.Insert(
      "INSERT INTO runs (project, series, branch, commit_id, base, source, parent, time, uploaded, "
      "result, passed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      project, series, run.branch, run.commit, run.base, run.source, parent, time, now, result,
      run.result.passed);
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

std::optional<Acceptance> ReadAcceptance(Rows& row) {
  std::optional<Timestamp> time;
  Acceptance acceptance;
  row.Read(time);
  row.Read(acceptance.note);
  row.Read(acceptance.by);
  if (!time) return std::nullopt;
  acceptance.time = *time;
  return acceptance;
}

RunSummary LoadSummary(SqlRepository& repository, RunId id) {
  RunSummary summary{.run = repository.LoadRun(id)};
  const history::Run& run = summary.run;
  std::int64_t plan_hash = 0;
  Rows row = repository.sql().Query(
      "SELECT projects.name, series.name, source, uploaded, result, errors, warnings, plan_hash, "
      "accepted_time, accepted_note, accepted_by FROM runs JOIN projects ON projects.id = "
      "runs.project JOIN series ON series.id = runs.series JOIN results ON results.id = result "
      "WHERE runs.id = ?",
      id);
  row.Next(summary.project, summary.series, summary.source, summary.uploaded, summary.result,
           summary.errors, summary.warnings, plan_hash);
  summary.accepted = ReadAcceptance(row);
  summary.nondeterministic =
      !run.commit.empty() && repository.sql()
                                 .Query(
                                     "SELECT 1 FROM runs INDEXED BY runs_by_commit CROSS JOIN "
                                     "results ON results.id = result "
                                     "WHERE project = ? AND commit_id = ? AND commit_id <> '' AND "
                                     "series = ? AND plan_hash <> ?",
                                     repository.project(), run.commit, run.series, plan_hash)
                                 .Next();

  summary.limits = repository.LimitsOf(run.series);
  const history::Limits& limits = summary.limits;
  summary.references = history::LoadReferenceRuns(repository, run, limits);
  summary.comparison = history::Compare(run, summary.references, limits);
  summary.overrun = FindOverrun(repository.sql(), run, limits);
  return summary;
}

void RemoveRuns(Sql& sql, ProjectId project, const std::set<RunId>& ids) {
  SqlRepository repository(sql, project);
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
      [added, &database = *database_, run = std::move(run)](Sql& sql) {
        // A repeated upload needs no disk space, and a retried CI job must still get its gate's
        // result.
        if (!FindBlob(sql, run.result.input)) database.RequireRoom(run.result.input.PackedSize());
        *added = InsertRun(sql, run);
        if (added->created) database.RequireRoom(run.result.report.PackedSize());
      },
      [added, done = std::move(done)](const std::exception_ptr& error) {
        done(error ? nullptr : added.get(), error);
      },
      more_follow);
}

void Store::DeleteRun(RunId id) {
  database_->Write([id](Sql& sql) { RemoveRuns(sql, ProjectOfRun(sql, id), {id}); });
}

RunSummary Store::SetAcceptance(RunId id, const std::optional<Acceptance>& acceptance) {
  RunSummary summary;
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, ProjectOfRun(sql, id));
    constexpr std::string_view kUpdate =
        "UPDATE runs SET accepted_time = ?, accepted_note = ?, accepted_by = ? WHERE id = ?";
    if (acceptance) {
      sql.Run(kUpdate, acceptance->time, acceptance->note, acceptance->by, id);
    } else {
      sql.Run(kUpdate, std::nullopt, std::nullopt, std::nullopt, id);
    }
    sql.Run("UPDATE regressions SET accepted = ? WHERE run = ?", acceptance.has_value(), id);
    summary = LoadSummary(repository, id);
  });
  return summary;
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

InputFacts Store::GetInputFacts(ResultId result) {
  InputFacts facts;
  database_->Read([&](Sql& sql) { facts = LoadInputFacts(sql, result); });
  return facts;
}

Blob Store::GetInput(ResultId result) {
  Blob blob;
  database_->Read([&](Sql& sql) { blob = LoadBlob(sql, InputOf(sql, result)); });
  return blob;
}

void Store::CopyInput(ResultId result, std::ostream& out) {
  CopyBlob(
      *database_, [result](Sql& sql) { return InputOf(sql, result); }, out);
}

}  // namespace memreuse::store
