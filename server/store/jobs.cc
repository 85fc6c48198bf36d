// The queue of background work. A job belongs to a project and a result, so the project's runs of
// one plan share it.
#include <utility>

#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

// A job that brings a service down must not do so for ever.
constexpr std::int64_t kMaxLapses = 3;

template <typename... Values>
std::vector<Job> QueryJobs(Sql& sql, const std::string& condition, const Values&... values) {
  Rows rows = sql.Query(
      "SELECT id, result, kind, state, time_limit, requested, outcome, claim FROM jobs WHERE " +
          condition,
      values...);
  std::vector<Job> jobs;
  for (Job job; rows.Next(job.id, job.result, job.kind, job.state, job.time_limit, job.requested,
                          job.outcome, job.claim);) {
    jobs.push_back(job);
  }
  return jobs;
}

std::optional<Job> JobOfKind(Sql& sql, RunId run, const std::string& kind) {
  const ProjectId project = ProjectOfRun(sql, run);
  for (const Job& job : LoadJobs(sql, project, ResultOfRun(sql, run))) {
    if (job.kind == kind) return job;
  }
  return std::nullopt;
}

std::optional<BlobId> DocumentOfJob(Sql& sql, std::int64_t job) {
  return sql.Query("SELECT document FROM jobs WHERE id = $1", job).First();
}

// Leases go by the database's clock, which all replicas share.
Timestamp LeaseClock(Sql& sql) {
  return sql
      .Query(PerEngine("SELECT CAST((julianday('now') - 2440587.5) * 86400e6 AS INTEGER)",
                       "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS BIGINT)"))
      .First()
      .value();
}

}  // namespace

std::vector<Job> LoadJobs(Sql& sql, ProjectId project, ResultId result) {
  return QueryJobs(sql, "result = $1 AND project = $2 ORDER BY kind", result, project);
}

std::optional<Job> Store::RequestJob(RunId run, const std::string& kind, double time_limit,
                                     std::uint64_t max_waiting) {
  std::optional<Job> job;
  database_->Write([&](Sql& sql) {
    const ProjectId project = LockProjectOfRun(sql, run);
    sql.Lock(Guard::kJobQueue, 0);
    job = JobOfKind(sql, run, kind);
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
      sql.Lock(Guard::kDropFiles, 0);
      const std::optional<BlobId> document = DocumentOfJob(sql, old->id);
      sql.Run("DELETE FROM jobs WHERE id = $1", old->id);
      if (document) DropBlobIfUnused(sql, *document);
    }
    sql.Run(
        "INSERT INTO jobs (project, result, kind, state, time_limit, requested) "
        "VALUES ($1, $2, $3, $4, $5, $6)",
        project, ResultOfRun(sql, run), kind, JobState::kQueued, time_limit, history::Now());
    job = JobOfKind(sql, run, kind);
  });
  return job;
}

std::optional<Job> Store::FindJob(RunId run, const std::string& kind) {
  std::optional<Job> job;
  database_->Read([&](Sql& sql) { job = JobOfKind(sql, run, kind); });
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

std::optional<Job> Store::ClaimJob(std::chrono::microseconds lease) {
  // A queued job's lease ends at 0.
  const auto oldest = [](Sql& sql) {
    return QueryJobs(sql, "state < 2 AND lease_end <= $1 ORDER BY +id LIMIT 1", LeaseClock(sql));
  };
  bool any = false;
  database_->Read([&](Sql& sql) { any = !oldest(sql).empty(); });
  if (!any) return std::nullopt;
  std::optional<Job> claimed;
  database_->Write([&](Sql& sql) {
    sql.Lock(Guard::kJobQueue, 0);
    sql.Lock(Guard::kKeepFiles, 0);
    const Timestamp now = LeaseClock(sql);
    sql.Run(
        "UPDATE jobs SET state = $1, outcome = $2 WHERE state < 2 AND state = $3 AND "
        "lease_end <= $4 AND lapses + 1 >= $5",
        JobState::kFailed,
        "three times the service ended or lost its database while this job ran; start it again",
        JobState::kRunning, now, kMaxLapses);
    for (const Job& job : oldest(sql)) {
      // Its holder may have renewed or settled it since.
      if (sql.Change("UPDATE jobs SET lapses = lapses + CASE WHEN state = $1 THEN 1 ELSE 0 END, "
                     "state = $1, claim = claim + 1, lease_end = $2 WHERE id = $3 AND state < 2 "
                     "AND lease_end <= $4 RETURNING id",
                     JobState::kRunning, now + lease.count(), job.id, now)) {
        claimed = QueryJobs(sql, "id = $1", job.id).at(0);
      }
    }
  });
  return claimed;
}

bool Store::RenewJob(const Job& job, std::chrono::microseconds lease) {
  bool held = false;
  database_->Write([&](Sql& sql) {
    held = sql.Change(
                  "UPDATE jobs SET lease_end = $1 WHERE id = $2 AND claim = $3 AND state = $4 "
                  "RETURNING id",
                  LeaseClock(sql) + lease.count(), job.id, job.claim, JobState::kRunning)
               .has_value();
  });
  return held;
}

void Store::SettleJob(const Job& job, const std::optional<Blob>& document) {
  database_->Write([&](Sql& sql) {
    sql.Lock(Guard::kKeepFiles, 0);
    const auto held = sql.Change(
        "UPDATE jobs SET state = $1, outcome = $2, lease_end = 0 WHERE id = $3 AND claim = $4 AND "
        "state = $5 RETURNING id",
        job.state, job.outcome, job.id, job.claim, JobState::kRunning);
    if (!held || !document) return;
    sql.Run("UPDATE jobs SET document = $1 WHERE id = $2", PutBlob(sql, *document), job.id);
  });
}

}  // namespace memreuse::store
