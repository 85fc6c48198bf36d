// The two routes that take a file.
#include <fmt/core.h>

#include <set>

#include "checker/operations/check.h"
#include "checker/reports/report_json.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "server/api/names.h"
#include "server/api/plan_hash.h"
#include "server/api/posted_file.h"
#include "server/api/report_request.h"
#include "server/api/routes.h"
#include "server/api/views.h"
#include "server/http/target.h"

namespace memreuse::api {
namespace {

std::vector<std::string> AncestorsOf(const Query& query, const std::string& commit) {
  std::vector<std::string> ancestors;
  // The output of `git rev-list HEAD` starts with the commit itself.
  std::set<std::string, std::less<>> seen = {commit, ""};
  const std::string list = query.Text("ancestors").value_or("");
  for (std::string_view ancestor : http::Split(list, ',')) {
    ancestor.remove_prefix(std::min(ancestor.find_first_not_of(' '), ancestor.size()));
    ancestor = ancestor.substr(0, ancestor.find_last_not_of(' ') + 1);
    if (!seen.emplace(ancestor).second) continue;
    CheckName("ancestors", ancestor);
    ancestors.emplace_back(ancestor);
  }
  return ancestors;
}

store::NewRun DescribeRun(const Call& call) {
  const Query& query = call.query;
  store::NewRun run{.project = call.project,
                    .series = query.Name("series").value_or(""),
                    .branch = query.Name("branch").value_or("main"),
                    .commit = query.Name("commit").value_or(""),
                    .base = query.Name("base").value_or(""),
                    .source = query.Name("source").value_or(""),
                    .time = query.Time("time")};
  run.ancestors = AncestorsOf(query, run.commit);
  return run;
}

void RecordOutcome(const CheckedPlan& plan, store::NewResult& result) {
  const Report& report = plan.report();

  result.passed = report.passed;
  result.errors = report.ErrorCount();
  result.warnings = report.WarningCount();
  result.plan_hash = HashPlan(plan);
  for (const ArenaReport& arena : report.arenas) {
    result.arenas.push_back(
        {arena.id, arena.size, arena.peak_live, arena.lower_bound, arena.capacity, arena.budget});
  }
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
  RecordOutcome(*plan, run.result);
  if (run.series.empty()) run.series = AsName(plan->report().name);
  if (run.series.empty()) run.series = "default";
  run.more_follow = call->context.pools.checks.backlogged();
  call->store().AddRun(std::move(run), [call, gate, report = std::move(report)](
                                           const store::AddedRun* added,
                                           const std::exception_ptr& error) mutable {
    if (error) return call->SendError(error);
    Attempt(call, [&](const CallPtr&) { AnswerUpload(*call, *added, std::move(report), gate); });
  });
}

}  // namespace

void PostCheck(const CallPtr& call) {
  const RunOptions options = OptionsOf(*call);
  const auto check = [options](OpenedFile file) {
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
    same->SendFile(report.format->media_type, report.format->file_name,
                   [&](std::ostream& out) { report.format->write(*plan, report.options, out); });
  };
  Continue(pools.reports, call,
           [&pools, stream](const CallPtr& same) { WithFile(same, pools.large_reports, stream); });
}

void PostRun(const CallPtr& call) {
  WithFile(call, call->context.pools.large_checks,
           [options = OptionsOf(*call), run = DescribeRun(*call), gate = call->query.Flag("gate")](
               const CallPtr& same, OpenedFile file) {
             CheckAndStore(same, std::move(file), options, run, gate);
           });
}

}  // namespace memreuse::api
