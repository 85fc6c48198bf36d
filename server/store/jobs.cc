// The queue of background work. A job belongs to a project and a result, so the project's runs of
// one plan share it.
#include <utility>

#include "server/store/database.h"
#include "server/store/policy/job_reuse.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

std::vector<Job> ReadJobs(Rows rows) {
  std::vector<Job> jobs;
  for (Job job; rows.Next(job.id, job.result, job.kind, job.state, job.time_limit, job.requested,
                          job.outcome, job.claim, job.lapses);) {
    jobs.push_back(job);
  }
  return jobs;
}

std::optional<Job> JobOfKind(Sql& sql, RunId run, const std::string& kind) {
  for (const Job& job : LoadJobs(sql, run)) {
    if (job.kind == kind) return job;
  }
  return std::nullopt;
}

std::optional<Job> OldestUnleasedJob(Sql& sql, Timestamp now) {
  const std::vector<Job> jobs = ReadJobs(sql.Query("oldest_unleased_job", now));
  return jobs.empty() ? std::nullopt : std::optional(jobs.front());
}

}  // namespace

std::vector<Job> LoadJobs(Sql& sql, RunId run) { return ReadJobs(sql.Query("jobs_of_run", run)); }

std::optional<Job> Store::RequestJob(RunId run, const std::string& kind, double time_limit,
                                     std::uint64_t max_waiting) {
  std::optional<Job> job;
  database_->Write([&](Sql& sql) {
    LockProjectOfRun(sql, run);
    sql.Lock(Guard::kJobQueue, 0);
    job = JobOfKind(sql, run, kind);
    if (job && Answers(*job, time_limit)) return;
    const std::optional<Job> old = std::exchange(job, std::nullopt);
    if (sql.Query("count_waiting_jobs").First<std::uint64_t>() >= max_waiting) return;
    if (old) {
      sql.Lock(Guard::kDropFiles, 0);
      for (const BlobId document : sql.ChangeAll("drop_job", old->id)) {
        DropBlobIfUnused(sql, document);
      }
    }
    sql.Run("add_job", run, kind, JobState::kQueued, time_limit, history::Now());
    job = JobOfKind(sql, run, kind);
  });
  return job;
}

std::optional<Job> Store::FindJob(RunId run, const std::string& kind) {
  std::optional<Job> job;
  database_->Read([&](Sql& sql) {
    job = JobOfKind(sql, run, kind);
    if (!job) ProjectOfRun(sql, run);  // Throws if the run is not there either.
  });
  return job;
}

void Store::CopyJobDocument(std::int64_t job, std::ostream& out) {
  const auto find = [job](Sql& sql) {
    const std::optional<BlobId> document = sql.Query("document_of_job", job).First();
    if (!document) throw NotFound("the job has no document");
    return *document;
  };
  CopyBlob(*database_, find, out);
}

std::optional<Job> Store::ClaimJob(std::chrono::microseconds lease) {
  bool any = false;
  database_->Read([&](Sql& sql) { any = OldestUnleasedJob(sql, sql.Now()).has_value(); });
  if (!any) return std::nullopt;
  std::optional<Job> claimed;
  database_->Write([&](Sql& sql) {
    sql.Lock(Guard::kJobQueue, 0);
    sql.Lock(Guard::kKeepFiles, 0);
    const Timestamp now = sql.Now();
    while (const std::optional<Job> old = OldestUnleasedJob(sql, now)) {
      const Job job = Claimed(*old);
      if (sql.Change("claim_job", job.id, old->state, now, job.state, job.outcome, job.claim,
                     job.lapses, now + lease.count()) &&
          job.state == JobState::kRunning) {
        claimed = job;
        return;
      }
    }
  });
  return claimed;
}

bool Store::RenewJob(const Job& job, std::chrono::microseconds lease) {
  bool held = false;
  database_->Write([&](Sql& sql) {
    held = sql.Change("renew_job", sql.Now() + lease.count(), job.id, job.claim, JobState::kRunning)
               .has_value();
  });
  return held;
}

void Store::SettleJob(const Job& job, const std::optional<Blob>& document) {
  database_->Write([&](Sql& sql) {
    sql.Lock(Guard::kKeepFiles, 0);
    const auto held =
        sql.Change("settle_job", job.state, job.outcome, job.id, job.claim, JobState::kRunning);
    if (held && document) sql.Run("set_job_document", PutBlob(sql, *document), job.id);
  });
}

}  // namespace memreuse::store
