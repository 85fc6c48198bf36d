#include "server/api/job_runner.h"

#include <string>
#include <utility>

#include "server/api/new_plan.h"
#include "server/api/thread_pool.h"

namespace memreuse::api {
namespace {

constexpr int kJobNiceness = 10;
constexpr auto kStorageRetry = std::chrono::seconds(2);

}  // namespace

JobRunner::~JobRunner() {
  closing_ = true;
  Wake();
  thread_.join();
}

void JobRunner::Wake() {
  const std::lock_guard guard(mutex_);
  woken_ = true;
  wake_.notify_one();
}

void JobRunner::Work() {
  LowerThreadPriority(kJobNiceness);
  std::string lost = "the service ended while this job ran; start it again";
  while (!closing_) {
    try {
      if (!lost.empty()) store_.FailRunningJobs(lost);
      lost.clear();
      if (const std::optional<store::Job> job = store_.TakeJob()) {
        Perform(*job);
        ReleaseFreedMemory();
        continue;
      }
    } catch (const std::exception& error) {
      log_.Error("jobs", error.what());
      if (lost.empty()) lost = std::string("the result could not be stored: ") + error.what();
    }
    std::unique_lock lock(mutex_);
    const auto woken = [this] { return std::exchange(woken_, false); };
    lost.empty() ? wake_.wait(lock, woken) : void(wake_.wait_for(lock, kStorageRetry, woken));
  }
}

void JobRunner::Perform(store::Job job) {
  std::optional<store::Blob> document;
  job.state = store::JobState::kFailed;
  try {
    const StoredDocument stored = LoadStoredDocument(store_, job.result);
    const NewPlan plan =
        MakeNewPlan(stored, {.kind = job.kind, .seconds = job.time_limit, .cancel = &closing_});
    if (closing_) {
      job.state = store::JobState::kQueued;
    } else if (plan.document) {
      std::string json = DocumentJson(*plan.document);
      store::Blob packed = store::Pack(json);
      job.outcome = DescribeNewPlan(stored, plan, std::move(json));
      document = std::move(packed);
      job.state = store::JobState::kDone;
    } else {
      job.outcome = plan.notes.back();
    }
  } catch (const std::bad_alloc&) {
    job.outcome = "the service ran out of memory";
  } catch (const std::exception& error) {
    job.outcome = error.what();
  }
  store_.SettleJob(job, document);
}

}  // namespace memreuse::api
