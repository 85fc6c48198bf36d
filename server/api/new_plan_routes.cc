// The smaller or repaired plan of a posted file, and the downloads of any such plan.
#include <algorithm>
#include <functional>
#include <ostream>
#include <sstream>
#include <utility>

#include "checker/support/work_scope.h"
#include "server/api/admission.h"
#include "server/api/download_names.h"
#include "server/api/new_plan.h"
#include "server/api/posted_file.h"
#include "server/api/routes.h"

namespace memreuse::api {
namespace {

bool WantsOwnFormat(const Call& call) {
  return call.query.Choice("format", {"json", "input"}) == 1;
}

void SendPlannedFile(const Call& call, const std::string& stem, const PlannedFile& file) {
  call.SendFile(file.media_type, stem + file.extension,
                [&](std::ostream& out) { out << file.bytes; });
}

// Nothing is kept between the request for the figures and that for the file, so both must come to
// the same plan.
NewPlanRequest RequestOf(const Call& call) {
  const std::size_t kind = call.query.Choice("kind", {"tight", "fix", "reorder"}).value_or(0);
  return {.kind = kind == 0   ? "tight"
                  : kind == 1 ? "fix"
                              : "reorder",
          .seconds = std::min(kDefaultJobSeconds, call.context.options.max_job_seconds),
          .reproducible = true};
}

using NewPlanAction = std::function<void(const Call&, const StoredDocument&, const NewPlan&)>;

void WithNewPlan(const CallPtr& call, const NewPlanAction& action) {
  const FileAction plan = [action, options = OptionsOf(*call), request = RequestOf(*call),
                           source = call->query.Name("source").value_or("")](const CallPtr& same,
                                                                             OpenedFile file) {
    NewPlanRequest search = request;
    search.cancel = AnnounceSearch();
    StoredDocument old{Load({.bytes = std::move(file.plain)}, options.read), options.ForCheck()};
    old.input.name = source;
    const NewPlan made = MakeNewPlan(old, search);
    StopIfCancelled();
    if (!made.document) throw Refusal(409, "conflict", made.notes.back());
    action(*same, old, made);
  };
  WithFile(call, call->context.pools.large_reports, plan);
}

}  // namespace

void PostReplan(const CallPtr& call) {
  WithNewPlan(call, [kind = RequestOf(*call).kind](const Call& same, const StoredDocument& old,
                                                   const NewPlan& plan) {
    const std::string kept = KeptForm(plan.document.value(), kind);
    same.Send({200, "application/json", DescribeNewPlan(old, kind, plan, kept) + "\n"});
  });
}

void PostReplanDocument(const CallPtr& call) {
  const std::string kind = RequestOf(*call).kind;
  const std::string stem = DownloadName(ModelName(call->query.Name("source").value_or("")), kind);
  WithNewPlan(call, [kind, stem, own = WantsOwnFormat(*call)](
                        const Call& same, const StoredDocument& old, const NewPlan& plan) {
    const Document& document = plan.document.value();
    if (own)
      return SendPlannedFile(same, stem, FileOfKept(old, kind, KeptForm(document, kind), own));
    same.SendFile("application/json", stem + ".json", DocumentWriter(document));
  });
}

void GetJobDocument(const CallPtr& call) {
  const store::Job job = RequireJob(*call);
  if (job.state == store::JobState::kFailed) {
    throw Refusal(409, "conflict", "the job failed: " + job.outcome);
  }
  if (job.state != store::JobState::kDone)
    throw Refusal(409, "conflict", "the job is not done yet");
  const store::RunSummary run = call->store().GetSummary(call->run);
  const std::string stem = DownloadName(ModelName(run), job.kind);
  const bool own = WantsOwnFormat(*call);
  if (!own && job.kind != "reorder") {
    return Continue(call->context.pools.downloads, call, [job, stem](const CallPtr& same) {
      same->SendFile("application/json", stem + ".json",
                     [&](std::ostream& out) { same->store().CopyJobDocument(job.id, out); });
    });
  }
  DeriveFrom(call, {job.result}, call->context.pools.reports,
             [job, stem, run, own](const CallPtr& same) {
               std::ostringstream kept;
               same->store().CopyJobDocument(job.id, kept);
               StoredDocument old = LoadStoredDocument(same->store(), job.result);
               old.input.name = run.source;  // C source keeps its extension.
               SendPlannedFile(*same, stem, FileOfKept(old, job.kind, std::move(kept).str(), own));
             });
}

}  // namespace memreuse::api
