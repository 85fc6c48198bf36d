// What is streamed out of a stored run: its input, its reports and its diff.
#include <array>
#include <ostream>
#include <sstream>
#include <streambuf>

#include "checker/operations/diff.h"
#include "checker/reports/diff/diff_report.h"
#include "checker/support/text.h"
#include "server/api/access.h"
#include "server/api/admission.h"
#include "server/api/download_names.h"
#include "server/api/page_cache.h"
#include "server/api/report_request.h"
#include "server/api/routes.h"

namespace memreuse::api {
namespace {

// Takes the first few bytes of what is written to it, and then fails.
class StartBuffer : public std::streambuf {
 public:
  StartBuffer() { setp(bytes_.data(), bytes_.data() + bytes_.size()); }
  std::string_view bytes() const { return {pbase(), pptr()}; }

 private:
  std::array<char, 16> bytes_{};
};

std::string NameOfInput(store::Store& store, const store::RunSummary& run) {
  StartBuffer start;
  std::ostream out(&start);
  store.CopyInput(run.result, out);
  return InputFileName(run, store.GetInputFacts(run.result).format, start.bytes());
}

// "kws at 1a2b3c4d, run 7"
std::string RunTitle(const store::RunSummary& run) {
  const std::string commit = run.run.commit.empty() ? "" : " at " + run.run.commit;
  return run.series + commit + ", run " + std::to_string(run.run.id);
}

// The run that `base` names. None if that is the baseline and there is none.
std::optional<store::RunSummary> BaseRun(const Call& call, const store::RunSummary& run,
                                         const std::string& base) {
  if (base == "baseline") {
    if (!run.references.baseline) return std::nullopt;
    return call.store().GetSummary(run.references.baseline->id);
  }
  const std::optional<store::RunId> id = ParseId(base);
  if (!id) Query::Refuse("base", Quote(base) + " is neither a run's id nor \"baseline\"");
  RequireRunAccess(call, *id, store::Scope::kRead);
  return call.store().GetSummary(*id);
}

ThreadPool& LikelyPool(ThreadPools& pools, const ReportRequest& report) {
  if (report.format->use != ReportUse::kExport) return pools.reports;
  if (!report.options.planner.empty()) return pools.searches;
  return report.options.kernels ? pools.reports : pools.exports;
}

void SendPage(const CallPtr& call, const ReportFormat* format, const std::string& name,
              store::ResultId result) {
  if (IsPageCached(call->store(), result)) {
    return Continue(call->context.pools.downloads, call, [=](const CallPtr& same) {
      same->SendFile(format->media_type, name,
                     [&](std::ostream& out) { CopyCachedPage(same->store(), result, out); });
    });
  }
  DeriveFrom(call, {result}, call->context.pools.reports, [=](const CallPtr& same) {
    const std::shared_ptr<const CheckedPlan> plan = same->context.plans.Get(result);
    same->SendFile(format->media_type, name,
                   [&](std::ostream& out) { format->write(*plan, {}, out); });
    CachePage(same->store(), result, *plan);
  });
}

void SendComparison(const CallPtr& call, const ReportFormat* format, const std::string& name,
                    store::ResultId result) {
  const auto send = [=](const CallPtr& same, const std::string& report) {
    same->SendFile(format->media_type, name, [&](std::ostream& out) { out << report; });
  };
  if (const auto known = call->context.comparisons.Find(result)) return send(call, *known);
  const Action compare = [=](const CallPtr& same) {
    ComparisonCache& cache = same->context.comparisons;
    // It may have been made while this request waited.
    if (const auto known = cache.Find(result)) return send(same, *known);
    std::ostringstream out;
    format->write(*same->context.plans.Get(result), {}, out);
    send(same, cache.Put(result, std::move(out).str()));
  };
  // Runs with one result may differ in the name of the file.
  const std::string key = std::to_string(result) + " " + name;
  const auto all = std::make_shared<Call>(*call);
  all->exchange = call->context.comparisons_under_way.Join(key, call->exchange);
  if (!all->exchange) return;
  Attempt(all, [&](const CallPtr& same) {
    DeriveFrom(same, {result}, same->context.pools.searches, compare);
  });
}

}  // namespace

void GetInput(const CallPtr& call) {
  const store::RunSummary run = call->store().GetSummary(call->run);
  Continue(call->context.pools.downloads, call, [run](const CallPtr& same) {
    same->SendFile("application/octet-stream", NameOfInput(same->store(), run),
                   [&](std::ostream& out) { same->store().CopyInput(run.result, out); });
  });
}

void GetReport(const CallPtr& call) {
  ReportRequest report(call->name, call->query, 404);
  const store::RunSummary run = call->store().GetSummary(call->run);
  if (report.options.source.empty()) {
    report.options.source = run.source.empty() ? run.series : run.source;
  }
  const std::optional<std::string> base_name = call->query.Text("base");
  std::optional<store::ResultId> base;
  if (const auto base_run = base_name ? BaseRun(*call, run, *base_name) : std::nullopt) {
    base = base_run->result;
    report.options.baseline = RunTitle(*base_run);
  }
  const std::string name = DownloadName(ModelName(run), report.format->file_name);
  if (report.format->name == "compare")
    return SendComparison(call, report.format, name, run.result);
  if (report.format->use == ReportUse::kPage && !base) {
    return SendPage(call, report.format, name, run.result);
  }
  DeriveFrom(call, {run.result, base}, LikelyPool(call->context.pools, report),
             [report, base, name, result = run.result](const CallPtr& same) {
               PlanCache& plans = same->context.plans;
               const std::shared_ptr<const CheckedPlan> plan = plans.Get(result);
               ReportOptions options = report.options;
               std::optional<PlanDiff> diff;
               if (base) options.diff = &diff.emplace(DiffPlans(*plans.Get(*base), *plan));
               same->SendFile(report.format->media_type, name, [&](std::ostream& out) {
                 report.format->write(*plan, options, out);
               });
             });
}

void GetDiff(const CallPtr& call) {
  call->query.Choice("format", {"json", "markdown", "text"});  // Refuses any other.
  const DiffFormat format = DiffFormatNamed(call->query.Text("format").value_or("json"));
  const store::RunSummary run = call->store().GetSummary(call->run);
  const auto base = BaseRun(*call, run, call->query.Text("base").value_or("baseline"));
  if (!base) throw Refusal(409, "conflict", "this run has no baseline; name another with base=ID");
  const std::string name = DownloadName(ModelName(run), format.file_name);
  DeriveFrom(call, {run.result, base->result}, call->context.pools.reports,
             [format, name, base = base->result, result = run.result](const CallPtr& same) {
               PlanCache& plans = same->context.plans;
               const PlanDiff diff = DiffPlans(*plans.Get(base), *plans.Get(result));
               if (format.name == "json") {
                 same->SendJson(200, [&](JsonWriter& json) { WriteDiffJson(diff, json); });
               } else {
                 same->SendFile(format.media_type, name,
                                [&](std::ostream& out) { format.write(diff, {}, out); });
               }
             });
}

}  // namespace memreuse::api
