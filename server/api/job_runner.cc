#include "server/api/job_runner.h"

#include <map>
#include <sstream>
#include <utility>

#include "checker/operations/convert.h"
#include "checker/operations/fix.h"
#include "checker/operations/plan.h"
#include "checker/support/json_writer.h"
#include "server/api/plan_cache.h"
#include "server/api/thread_pool.h"

namespace memreuse::api {
namespace {

constexpr int kJobNiceness = 10;
constexpr auto kStorageRetry = std::chrono::seconds(2);
constexpr std::size_t kMaxJobNotes = 200;

struct NewPlan {
  std::optional<Document> document;  // Without one, the last note says why.
  bool optimal = false;
  std::vector<std::string> notes;
};

NewPlan Tighten(const StoredDocument& stored, double seconds, const std::atomic<bool>& cancel) {
  PlanResult result = PlanInput(stored.input, DefaultPlanner(),
                                {.time_limit_seconds = seconds, .threads = 1, .cancel = &cancel});
  if (result.status != PlanStatus::kPlanned) result.notes.push_back(result.reason);
  return {std::move(result.document), result.proven_optimal, std::move(result.notes)};
}

NewPlan Repair(const StoredDocument& stored, double seconds, const std::atomic<bool>& cancel) {
  FixResult result = FixInput(
      stored.input,
      {.budgets = stored.options.budgets, .time_limit_seconds = seconds, .cancel = &cancel});
  if (!result.document) return {.notes = {result.reason}};
  std::vector<std::string> notes = {SummarizeFix(result)};
  result.changes.resize(std::min(result.changes.size(), kMaxJobNotes));
  notes.insert(notes.end(), result.changes.begin(), result.changes.end());
  return {.document = std::move(result.document), .notes = std::move(notes)};
}

// Both plans are checked with the run's own options, so that their verdicts can be compared.
std::string OutcomeJson(const StoredDocument& stored, const NewPlan& plan) {
  std::map<std::string, Bytes> submitted;
  for (const ArenaReport& arena : Check(stored.input.document, stored.options).arenas) {
    submitted[arena.id] = arena.size;
  }
  const Report report = Check(plan.document.value(), stored.options);
  std::ostringstream out;
  JsonWriter json(out);
  json.BeginObject().Field("verdict", report.passed ? "pass" : "fail");
  json.Field("optimal", plan.optimal).Key("arenas").BeginArray();
  for (const ArenaReport& arena : report.arenas) {
    json.BeginObject().Field("id", arena.id).Field("size", arena.size);
    json.Field("submitted_size", submitted[arena.id]).Field("lower_bound", arena.lower_bound);
    json.EndObject();
  }
  json.EndArray().Field("notes", plan.notes).EndObject();
  return std::move(out).str();
}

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
    const NewPlan plan = (job.kind == "fix" ? Repair : Tighten)(stored, job.time_limit, closing_);
    if (closing_) {
      job.state = store::JobState::kQueued;
    } else if (plan.document) {
      std::ostringstream text;
      DocumentWriter (*plan.document)(text);
      job.outcome = OutcomeJson(stored, plan);
      document = store::Pack(std::move(text).str());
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
