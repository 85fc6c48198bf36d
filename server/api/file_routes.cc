// What is streamed out of a stored run: its input, its reports, its diff and its jobs' documents.
#include <fmt/core.h>

#include <ostream>

#include "checker/operations/diff.h"
#include "checker/reports/diff/diff_report.h"
#include "checker/support/text.h"
#include "server/api/access.h"
#include "server/api/names.h"
#include "server/api/report_request.h"
#include "server/api/routes.h"

namespace memreuse::api {
namespace {

ThreadPool& PoolFor(const Call& call,
                    std::initializer_list<std::optional<store::ResultId>> results) {
  for (const std::optional<store::ResultId>& result : results) {
    if (result && call.store().GetInputFacts(*result).unwrapped_size > ThreadPools::kLargeBytes) {
      return call.context.pools.large_reports;
    }
  }
  return call.context.pools.reports;
}

// The result of the run that `base` names. None if that is the baseline and there is none.
std::optional<store::ResultId> BaseResult(const Call& call, const store::RunSummary& run,
                                          const std::string& base) {
  if (base == "baseline") {
    if (!run.references.baseline) return std::nullopt;
    return call.store().GetSummary(run.references.baseline->id).result;
  }
  const std::optional<store::RunId> id = ParseId(base);
  if (!id) Query::Refuse("base", Quote(base) + " is neither a run's id nor \"baseline\"");
  RequireRunAccess(call, *id, store::Scope::kRead);
  return call.store().GetSummary(*id).result;
}

}  // namespace

void GetInput(const CallPtr& call) {
  const store::RunSummary run = call->store().GetSummary(call->run);
  std::string name = AsFileName(run.source);
  if (name.empty()) name = fmt::format("run-{}-input", call->run);
  Continue(call->context.pools.downloads, call, [result = run.result, name](const CallPtr& same) {
    same->SendFile("application/octet-stream", name,
                   [&](std::ostream& out) { same->store().CopyInput(result, out); });
  });
}

void GetJobDocument(const CallPtr& call) {
  const store::Job job = RequireJob(*call);
  if (job.state == store::JobState::kFailed) {
    throw Refusal(409, "conflict", "the job failed: " + job.outcome);
  }
  if (job.state != store::JobState::kDone)
    throw Refusal(409, "conflict", "the job is not done yet");
  Continue(call->context.pools.downloads, call, [job](const CallPtr& same) {
    same->SendFile("application/json", fmt::format("run-{}-{}.json", same->run, job.kind),
                   [&](std::ostream& out) { same->store().CopyJobDocument(job.id, out); });
  });
}

void GetReport(const CallPtr& call) {
  ReportRequest report(call->name, call->query, 404);
  const store::RunSummary run = call->store().GetSummary(call->run);
  if (report.options.source.empty()) {
    report.options.source = run.source.empty() ? run.series : run.source;
  }
  const std::optional<std::string> base_name = call->query.Text("base");
  const auto base = base_name ? BaseResult(*call, run, *base_name) : std::nullopt;
  Continue(PoolFor(*call, {run.result, base}), call,
           [report, base, result = run.result](const CallPtr& same) {
             PlanCache& plans = same->context.plans;
             const std::shared_ptr<const CheckedPlan> plan = plans.Get(result);
             ReportOptions options = report.options;
             std::optional<PlanDiff> diff;
             if (base) options.diff = &diff.emplace(DiffPlans(*plans.Get(*base), *plan));
             same->SendFile(report.format->media_type, report.format->file_name,
                            [&](std::ostream& out) { report.format->write(*plan, options, out); });
           });
}

void GetDiff(const CallPtr& call) {
  call->query.Choice("format", {"json", "markdown", "text"});  // Refuses any other.
  const DiffFormat format = DiffFormatNamed(call->query.Text("format").value_or("json"));
  const store::RunSummary run = call->store().GetSummary(call->run);
  const auto base = BaseResult(*call, run, call->query.Text("base").value_or("baseline"));
  if (!base) throw Refusal(409, "conflict", "this run has no baseline; name another with base=ID");
  Continue(PoolFor(*call, {run.result, base}), call,
           [format, base = *base, result = run.result](const CallPtr& same) {
             PlanCache& plans = same->context.plans;
             const PlanDiff diff = DiffPlans(*plans.Get(base), *plans.Get(result));
             if (format.name == "json") {
               same->SendJson(200, [&](JsonWriter& json) { WriteDiffJson(diff, json); });
             } else {
               same->SendFile(format.media_type, format.file_name,
                              [&](std::ostream& out) { format.write(diff, {}, out); });
             }
           });
}

}  // namespace memreuse::api
