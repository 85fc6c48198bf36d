// The queue of background work. A job belongs to a result, so runs of one plan share it.
#include <utility>

#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

std::vector<Job> QueryJobs(Sql& sql, const std::string& condition, std::int64_t value) {
  Rows rows = sql.Query(
      "SELECT id, result, kind, state, time_limit, requested, outcome FROM jobs WHERE " + condition,
      value);
  std::vector<Job> jobs;
  for (Job job; rows.Next(job.id, job.result, job.kind, job.state, job.time_limit, job.requested,
                          job.outcome);) {
    jobs.push_back(job);
  }
  return jobs;
}

ResultId ResultOfRun(Sql& sql, RunId run) {
  const auto result = sql.Query("SELECT result FROM runs WHERE id = ?", run).First();
  if (!result) throw NotFound("there is no run " + std::to_string(run));
  return *result;
}

std::optional<Job> JobOfKind(Sql& sql, ResultId result, const std::string& kind) {
  for (const Job& job : LoadJobs(sql, result)) {
    if (job.kind == kind) return job;
  }
  return std::nullopt;
}

std::optional<BlobId> DocumentOfJob(Sql& sql, std::int64_t job) {
  return sql.Query("SELECT document FROM jobs WHERE id = ?", job).First();
}

}  // namespace

std::vector<Job> LoadJobs(Sql& sql, ResultId result) {
  return QueryJobs(sql, "result = ? ORDER BY kind", result);
}

std::optional<Job> Store::RequestJob(RunId run, const std::string& kind, double time_limit,
                                     std::uint64_t max_waiting) {
  std::optional<Job> job;
  database_->Write([&](Sql& sql) {
    const ResultId result = ResultOfRun(sql, run);
    job = JobOfKind(sql, result, kind);
    if (job && job->state != JobState::kFailed &&
        (job->state != JobState::kDone || job->time_limit >= time_limit)) {
      return;
    }
    const std::optional<Job> old = std::exchange(job, std::nullopt);
    if (sql.Query("SELECT count(*) FROM jobs WHERE state < 2").First<std::uint64_t>() >=
        max_waiting) {
      return;
    }
    if (old) {
      const std::optional<BlobId> document = DocumentOfJob(sql, old->id);
      sql.Run("DELETE FROM jobs WHERE id = ?", old->id);
      if (document) DropBlobIfUnused(sql, *document);
    }
    sql.Run("INSERT INTO jobs (result, kind, state, time_limit, requested) VALUES (?, ?, ?, ?, ?)",
            result, kind, JobState::kQueued, time_limit, history::Now());
    job = JobOfKind(sql, result, kind);
  });
  return job;
}

std::optional<Job> Store::FindJob(RunId run, const std::string& kind) {
  std::optional<Job> job;
  database_->Read([&](Sql& sql) { job = JobOfKind(sql, ResultOfRun(sql, run), kind); });
  return job;
}

void Store::CopyJobDocument(std::int64_t job, std::ostream& out) {
  const auto find = [job](Sql& sql) {
    const std::optional<BlobId> document = DocumentOfJob(sql, job);
    if (!document) throw NotFound("the job has no document");
    return *document;
  };
  CopyBlob(*database_, find, out);
}

std::optional<Job> Store::TakeJob() {
  std::optional<Job> job;
  database_->Write([&](Sql& sql) {
    const std::vector<Job> queued = QueryJobs(sql, "state < 2 AND state = ? ORDER BY id LIMIT 1",
                                              static_cast<std::int64_t>(JobState::kQueued));
    if (queued.empty()) return;
    job = queued.front();
    job->state = JobState::kRunning;
    sql.Run("UPDATE jobs SET state = ? WHERE id = ?", job->state, job->id);
  });
  return job;
}

void Store::SettleJob(const Job& job, const std::optional<Blob>& document) {
  database_->Write([&](Sql& sql) {
    if (!sql.Query("SELECT 1 FROM jobs WHERE id = ?", job.id).Next()) return;
    const auto blob = document ? std::optional(PutBlob(sql, *document)) : std::nullopt;
    sql.Run("UPDATE jobs SET state = ?, outcome = ?, document = ? WHERE id = ?", job.state,
            job.outcome, blob, job.id);
  });
}

void Store::FailRunningJobs(const std::string& reason) {
  database_->Write([&](Sql& sql) {
    sql.Run("UPDATE jobs SET state = ?, outcome = ? WHERE state < 2 AND state = ?",
            JobState::kFailed, reason, JobState::kRunning);
  });
}

}  // namespace memreuse::store
