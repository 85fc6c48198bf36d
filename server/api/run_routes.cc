// One stored run: reading it, accepting it, removing it, and its background jobs.
#include <fmt/core.h>

#include "checker/support/text.h"
#include "server/api/json_input.h"
#include "server/api/routes.h"
#include "server/api/views.h"

namespace memreuse::api {
namespace {

constexpr double kDefaultJobSeconds = 10;

void SendSummary(const Call& call, const store::RunSummary& summary) {
  call.SendJson(200, [&](JsonWriter& json) { WriteRunSummary(summary, call.BaseUrl(), json); });
}

void CheckJobKind(const std::string& kind) {
  if (kind == "tight" || kind == "fix") return;
  throw store::NotFound("there is no kind of job " + Quote(kind) + "; there are tight and fix");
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

void AcceptRun(const CallPtr& call) {
  store::Acceptance acceptance{
      .time = history::Now(),
      .note = ReadNote(call->body).value_or(call->query.Name("note").value_or(""))};
  if (const std::optional<store::Token>& token = call->credentials.token) {
    acceptance.by = token->name.empty() ? fmt::format("token {}", token->id) : token->name;
  }
  const history::Status status = call->store().GetSummary(call->run).comparison.status;
  if (status == history::Status::kFailed) {
    throw Refusal(409, "conflict", "this run fails its check; only an increase can be accepted");
  }
  if (status != history::Status::kRegressed) {
    throw Refusal(409, "conflict", "this run did not regress, so there is nothing to accept");
  }
  SendSummary(*call, call->store().SetAcceptance(call->run, acceptance));
}

void WithdrawAcceptance(const CallPtr& call) {
  SendSummary(*call, call->store().SetAcceptance(call->run, std::nullopt));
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
