// Storing a run. The reads come before the writes where they can, so that they share round trips.
#include "server/history/baseline.h"
#include "server/history/commit.h"
#include "server/history/order.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/policy/repeats.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

std::vector<EarlierRun> FindEarlierRuns(Sql& sql, Among among, BlobId input,
                                        const history::Run& run,
                                        const std::optional<std::string>& key) {
  const auto query = [&](Statement statement, const auto& last) {
    Rows rows = sql.Query(statement, input, run.series, run.branch, last);
    std::vector<EarlierRun> runs;
    for (EarlierRun one; rows.Next(one.id, one.format, one.passed, one.options);)
      runs.push_back(one);
    return runs;
  };
  if (among == Among::kAtCommit) return query(Statement("same_input_at_commit"), run.commit);
  if (among == Among::kWithKey) return query(Statement("same_input_with_key"), key);
  return query(Statement("same_input_just_before"), run.time);
}

// What the upload says of its place in the history. It records the series and the ancestors.
history::Run RecordOrigin(SqlRepository& repository, const NewRun& upload, Timestamp now) {
  Sql& sql = repository.sql();
  const std::optional<history::SeriesId> known =
      FindSeries(sql, repository.project(), upload.series);
  history::Run run{
      .id = INT64_MAX,  // It will have the highest.
      .series = known ? *known : sql.Insert("add_series", repository.project(), upload.series),
      .branch = upload.branch,
      .commit = upload.commit,
      .time = upload.time.value_or(now),
      .time_given = upload.time.has_value()};
  repository.ExpectAncestors(upload.ancestors.size());
  run.parent = history::RecordAncestors(repository, upload.commit, upload.ancestors);
  run.base = history::ExpandCommit(repository, upload.base);
  return run;
}

void RepeatRun(SqlRepository& repository, RunId id, const history::Run& again,
               const std::optional<std::string>& signature) {
  if (signature) repository.sql().Run("set_signature", signature, id);
  history::Run run = repository.LoadRun(id);
  if (!Restate(run, again.parent, again.base)) return;
  repository.SetOrigin(run);
  history::UpdateAfterInsert(repository, id);
}

ProjectId LockForUpload(Sql& sql, const NewRun& upload) {
  const ProjectId project = EnsureAndLockProject(sql, upload.project);
  sql.Lock(Guard::kKeepFiles, 0);
  sql.Prefetch("find_blob", Binary{upload.result.input.sha256});
  sql.Prefetch("find_blob", Binary{upload.result.report.sha256});
  sql.Prefetch("find_series", project, upload.series);
  sql.Prefetch("nodes_of_commit", project, upload.commit);
  sql.Prefetch("any_corrected_time_at", project, upload.commit);
  sql.Prefetch("project_head", project);
  return project;
}

AddedRun StoreUpload(Sql& sql, const Database& database, const NewRun& upload,
                     const Reader& reader) {
  const NewResult& result = upload.result;
  const ProjectId id = LockForUpload(sql, upload);
  const Timestamp now = sql.Now();
  ProjectHead project = LoadProjectHead(sql, id);
  std::optional<BlobId> input = FindBlob(sql, result.input);
  std::optional<BlobId> report = FindBlob(sql, result.report);
  // A repeated upload needs no disk space, and a retried CI job must still get its gate's result.
  if (!input) database.RequireRoom(result.input.PackedSize());
  if (upload.default_branch)
    project = LearnDefaultBranch(sql, project, *upload.default_branch, reader);
  SqlRepository repository(sql, project, &reader);
  history::Run run = RecordOrigin(repository, upload, now);

  const std::optional<RunId> same = FindRepeated(upload, [&](Among among) {
    return input ? FindEarlierRuns(sql, among, *input, run, upload.upload_key)
                 : std::vector<EarlierRun>();
  });
  if (same) {
    RepeatRun(repository, *same, run, upload.signature);
    return {.detail = LoadDetail(repository, *same)};
  }

  run.corrected_time = history::PlaceInOrder(repository, run);
  // The update below settles these. Where they are right already, the row is not written twice.
  const history::Links& links = run.links = history::FindLinks(repository, run);
  const bool notable = !result.passed || !links.baseline;
  if (!input) input = AddBlob(sql, result.input);
  if (!report) report = AddBlob(sql, result.report);
  const ResultId stored = PutResult(sql, *input, *report, result);
  sql.Run("count_runs", run.series, 1);
  run.id = sql.Insert("add_run", project.id, run.series, run.branch, run.commit, run.base,
                      upload.source, upload.signature, run.parent, run.time, run.corrected_time,
                      now, stored, result.passed, result.reader,
                      run.commit.empty() ? upload.upload_key : std::nullopt, links.baseline,
                      links.previous, links.reason, links.commits_back, links.line_end, notable);
  repository.ExpectUpdateAfterInsert(run);
  history::UpdateAfterInsert(repository, run.id);
  database.RequireRoom(result.report.PackedSize());
  return {.detail = LoadDetail(repository, run.id, &result.report), .created = true};
}

}  // namespace

void Store::AddRun(NewRun run, std::function<void(const AddedRun*, std::exception_ptr)> done) {
  const auto added = std::make_shared<AddedRun>();
  Database::LateWrite write{.project = run.project, .more_follow = run.more_follow};
  write.work = [added, &database = *database_, &reader = reader_, run = std::move(run)](Sql& sql) {
    *added = StoreUpload(sql, database, run, reader);
  };
  write.done = [added, done = std::move(done)](const std::exception_ptr& error) {
    done(error ? nullptr : added.get(), error);
  };
  database_->WriteLater(std::move(write));
}

}  // namespace memreuse::store
