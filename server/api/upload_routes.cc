// The two routes that take a file.
#include <fmt/core.h>

#include <future>

#include "checker/formats/folder.h"
#include "checker/formats/reader_version.h"
#include "checker/operations/check.h"
#include "checker/reports/report_json.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"
#include "server/api/download_names.h"
#include "server/api/names.h"
#include "server/api/page_cache.h"
#include "server/api/plan_hash.h"
#include "server/api/posted_file.h"
#include "server/api/reading.h"
#include "server/api/report_request.h"
#include "server/api/routes.h"
#include "server/api/views.h"

namespace memreuse::api {
namespace {

store::NewRun DescribeRun(const Call& call) {
  const Query& query = call.query;
  store::NewRun run{.project = call.project,
                    .series = query.Name("series").value_or(""),
                    .branch = query.Name("branch").value_or("main"),
                    .commit = query.Name("commit").value_or(""),
                    .base = query.Name("base").value_or(""),
                    .source = query.Name("source").value_or(""),
                    .ancestors = query.Names("ancestors"),
                    .time = query.Time("time"),
                    .signature = query.Name("signature"),
                    .default_branch = query.Name("default_branch")};
  if (const auto key = call.request().Header("idempotency-key"); key && !key->empty()) {
    run.upload_key = store::Hex(store::Sha256(*key));
  }
  // The output of `git rev-list HEAD` starts with the commit itself.
  std::erase(run.ancestors, run.commit);
  return run;
}

void RecordOutcome(const CheckedPlan& plan, bool strict, store::NewResult& result) {
  const Report& report = plan.report();
  result.passed = report.passed;
  result.errors = report.ErrorCount();
  result.warnings = report.WarningCount();
  result.plan_hash = HashPlan(plan);
  result.arenas = ArenaSizes(report);
  result.rules = FailingRules(report, strict);
  result.reader = kReaderVersion;
}

// Runs on the one thread that writes, so a new run's report is not unpacked again.
void AnswerUpload(const Call& call, const store::AddedRun& added, std::string report, bool gate) {
  if (!added.created) report = store::Unpack(added.detail.report);
  const store::RunSummary& summary = added.detail.summary;
  const std::string base_url = call.BaseUrl();
  const int stored = added.created ? 201 : 200;
  call.SendJson(gate && !summary.PassesGate() ? 422 : stored,
                [&](JsonWriter& json) { WriteRun(added.detail, report, base_url, json); },
                {{"Location", fmt::format("{}/api/v1/runs/{}", base_url, summary.run.id)}});
}

void CheckAndStore(const CallPtr& call, OpenedFile file, const RunOptions& options,
                   store::NewRun run, bool gate) {
  run.result = {.input = std::move(file.packed),
                .options = options.Json(),
                .unwrapped_size = file.plain.size()};
  LoadedInput input = Load({.bytes = std::move(file.plain)}, options.read);
  run.result.format = input.format;
  const auto plan = CheckInput(std::move(input), options.ForCheck());
  std::string report = ReportJson(plan->report());
  run.result.report = store::Pack(report);
  RecordOutcome(*plan, options.strict, run.result);
  if (run.series.empty()) run.series = AsName(plan->report().name);
  if (run.series.empty()) run.series = "default";
  run.more_follow = call->context.pools.checks.backlogged();
  const bool large = run.result.unwrapped_size > ThreadPools::kLargeBytes;
  const WorkScope no_limits({});  // From here on it must not be begun again.
  const auto stored = std::make_shared<std::promise<std::optional<store::ResultId>>>();
  call->store().AddRun(std::move(run), [call, gate, stored, report = std::move(report)](
                                           const store::AddedRun* added,
                                           const std::exception_ptr& error) mutable {
    if (error) {
      call->SendError(error);
      return stored->set_value(std::nullopt);
    }
    Attempt(call, [&](const CallPtr&) { AnswerUpload(*call, *added, std::move(report), gate); });
    // A repeated upload is answered with the earlier result, whose options may differ from these.
    stored->set_value(added->created ? std::optional(added->detail.summary.result) : std::nullopt);
  });
  if (!large) return;
  // After the answer, which need not wait for it; and on this thread, so that the pool still bounds
  // the plans in memory.
  if (const auto result = stored->get_future().get()) CachePage(call->store(), *result, *plan);
}

}  // namespace

void PostCheck(const CallPtr& call) {
  const RunOptions options = OptionsOf(*call);
  const auto check = [options, skip = call->query.Flag("skip_other_data")](OpenedFile file) {
    if (skip && IsOtherData(file.plain)) throw Refusal(400, "other-data", "it is not a plan");
    return CheckInput(Load({.bytes = std::move(file.plain)}, options.read), options.ForCheck());
  };
  ThreadPools& pools = call->context.pools;
  const std::string name = call->query.Text("format").value_or("json");
  if (name == "json") {
    return WithFile(call, pools.large_checks, [check](const CallPtr& same, OpenedFile file) {
      same->Send({200, "application/json", ReportJson(check(std::move(file))->report()) + "\n"});
    });
  }
  const ReportRequest report(name, call->query, 400);
  const FileAction stream = [check, report](const CallPtr& same, OpenedFile file) {
    const auto plan = check(std::move(file));
    same->SendFile(report.format->media_type,
                   DownloadName(ModelName(report.options.source), report.format->file_name),
                   [&](std::ostream& out) { report.format->write(*plan, report.options, out); });
  };
  WithFile(call, pools.large_reports, stream);
}

void PostRun(const CallPtr& call) {
  WithFile(call, call->context.pools.large_checks,
           [options = OptionsOf(*call), run = DescribeRun(*call), gate = call->query.Flag("gate")](
               const CallPtr& same, OpenedFile file) {
             CheckAndStore(same, std::move(file), options, run, gate);
           });
}

}  // namespace memreuse::api
