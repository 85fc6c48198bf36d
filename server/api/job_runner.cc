#include "server/api/job_runner.h"

#include <string>
#include <utility>

#include "server/api/new_plan.h"
#include "server/api/thread_pool.h"

namespace memreuse::api {
namespace {

constexpr auto kQueuePoll = std::chrono::seconds(1);

}  // namespace

JobRunner::~JobRunner() {
  closing_ = true;
  Hold(std::nullopt);
  Wake();
  worker_.join();
  renewer_.join();
}

void JobRunner::Wake() {
  const std::lock_guard guard(mutex_);
  woken_ = true;
  wake_.notify_all();
}

void JobRunner::Hold(const std::optional<store::Job>& job) {
  const std::lock_guard guard(mutex_);
  held_ = job;
  cancelled_ = closing_.load();
}

void JobRunner::Work() {
  LowerThreadPriority(kLongWorkPriority);
  for (bool failing = false; !closing_;) {
    try {
      const std::optional<store::Job> job = store_.ClaimJob(lease_);
      failing = false;
      if (job) {
        Hold(job);
        Perform(*job);
        Hold(std::nullopt);
        ReleaseFreedMemory();
        continue;
      }
    } catch (const std::exception& error) {
      // A job in hand comes round again when its lease runs out.
      Hold(std::nullopt);
      if (!std::exchange(failing, true)) log_.Error("jobs", error.what());
    }
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, kQueuePoll, [this] { return std::exchange(woken_, false); });
  }
}

void JobRunner::RenewLeases() {
  std::unique_lock lock(mutex_);
  const std::chrono::microseconds pause = std::chrono::microseconds(lease_) / 3;
  while (!wake_.wait_for(lock, pause, [this] { return closing_.load(); })) {
    if (!held_) continue;
    const store::Job job = *held_;
    lock.unlock();
    bool lost = false;
    try {
      lost = !store_.RenewJob(job, lease_);
    } catch (const std::exception& error) {
      log_.Error("jobs", error.what());
    }
    lock.lock();
    if (lost && held_ && held_->id == job.id && held_->claim == job.claim) cancelled_ = true;
  }
}

void JobRunner::Perform(store::Job job) {
  std::optional<store::Blob> document;
  job.state = store::JobState::kFailed;
  try {
    const StoredDocument stored = LoadStoredDocument(store_, job.result);
    const NewPlan plan =
        MakeNewPlan(stored, {.kind = job.kind, .seconds = job.time_limit, .cancel = &cancelled_});
    if (cancelled_) {
      job.state = store::JobState::kQueued;
    } else if (plan.document) {
      std::string kept = KeptForm(*plan.document, job.kind);
      store::Blob packed = store::Pack(kept);
      job.outcome = DescribeNewPlan(stored, job.kind, plan, std::move(kept));
      document = std::move(packed);
      job.state = store::JobState::kDone;
    } else {
      job.outcome = plan.notes.back();
    }
  } catch (const store::StorageError&) {
    throw;
  } catch (const std::bad_alloc&) {
    job.outcome = "the service ran out of memory";
  } catch (const std::exception& error) {
    job.outcome = error.what();
  }
  store_.SettleJob(job, document);
}

}  // namespace memreuse::api
