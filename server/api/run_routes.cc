// One stored run: reading it, removing it, and its background jobs.
#include <fmt/core.h>

#include "checker/support/text.h"
#include "server/api/new_plan.h"
#include "server/api/routes.h"
#include "server/api/views.h"

namespace memreuse::api {
namespace {

void CheckJobKind(const std::string& kind) {
  if (kind == "tight" || kind == "fix" || kind == "reorder") return;
  throw store::NotFound("there is no kind of job " + Quote(kind) +
                        "; there are tight, fix and reorder");
}

}  // namespace

void GetRun(const CallPtr& call) {
  const store::RunDetail run = call->store().GetRun(call->run);
  call->SendJson(200, [&](JsonWriter& json) {
    WriteRun(run, store::Unpack(run.report), call->BaseUrl(), json);
  });
}

void DeleteRun(const CallPtr& call) {
  call->store().DeleteRun(call->run);
  call->Send({.status = 204});
}

void PostJob(const CallPtr& call) {
  CheckJobKind(call->name);
  const ServiceOptions& options = call->context.options;
  const double seconds = std::min(call->query.Seconds("time_limit").value_or(kDefaultJobSeconds),
                                  options.max_job_seconds);
  const std::optional<store::Job> job =
      call->store().RequestJob(call->run, call->name, seconds, options.max_jobs);
  if (!job) {
    throw Refusal(429, "busy",
                  fmt::format("the service takes no more than {} at a time (--max-jobs)",
                              FormatCount(options.max_jobs, "job")));
  }
  call->context.jobs.Wake();
  call->SendJson(job->state == store::JobState::kDone ? 200 : 202,
                 [&](JsonWriter& json) { WriteJob(*job, json); });
}

store::Job RequireJob(const Call& call) {
  CheckJobKind(call.name);
  const std::optional<store::Job> job = call.store().FindJob(call.run, call.name);
  if (!job) throw store::NotFound("this job has not been started; a POST to its route starts it");
  return *job;
}

void GetJob(const CallPtr& call) {
  const store::Job job = RequireJob(*call);
  call->SendJson(200, [&](JsonWriter& json) { WriteJob(job, json); });
}

}  // namespace memreuse::api
