#include "cli/submit_output.h"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "checker/reports/summary/wording.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"
#include "cli/client/answer.h"
#include "cli/client/commit_summary.h"

namespace memreuse {
namespace {

// A pushed commit is compared with the push before it, which may itself have failed the gate.
void AddEarlierGrowth(const client::Uploader& uploader, summary::Summary& whole) {
  const client::Revision& revision = uploader.revision();
  const bool on_default =
      client::CiJob{.default_branch = revision.default_branch}.MayBeDefault(revision.branch);
  if (on_default || revision.branch.empty() || !revision.ancestors || !revision.base.empty())
    return;
  const std::string list =
      uploader.service().Get(client::ProjectRoute(uploader.project()) + "/regressions",
                             {{"branch", revision.branch}, {"kind", "grew"}, {"state", "open"}});
  client::ReadAnswer(uploader.service(), list, [&](const nlohmann::json& page) {
    for (const nlohmann::json& entry : page.at("regressions")) {
      const std::string series = entry.at("series");
      const std::string commit = client::TextIfAny(entry, "commit");
      if (std::ranges::count(*revision.ancestors, commit) == 0 ||
          std::ranges::count(whole.rows, series, &summary::Row::series) == 0) {
        continue;
      }
      whole.notes.push_back(Quote(series) + " grew earlier on this branch, at " + Quote(commit) +
                            ". That is not accepted, and this verdict does not cover it.");
      return;
    }
  });
}

// The runs are stored whether or not this succeeds.
void AddCommit(const client::Uploader& uploader, const Submissions& submissions,
               const std::string& prefix, summary::Summary& whole) {
  const client::Revision& revision = uploader.revision();
  if (revision.commit.empty()) return;
  const std::string route = client::ProjectRoute(uploader.project()) + "/commits/" +
                            client::PercentEncoded(revision.commit);
  try {
    const auto body = uploader.service().Find(route, {{"branch", revision.branch}});
    if (!body) return;
    const summary::Summary commit = client::SummaryOfCommit(uploader.service(), *body);
    whole.url = commit.url;
    if (revision.base.empty()) whole.compared_with = commit.compared_with;
    AddEarlierGrowth(uploader, whole);
    // A lone file says nothing of the others, which later commands may bring.
    if (submissions.lone_series) return;
    for (const summary::Row& row : commit.rows) {
      const bool gone = row.status == summary::Status::kMissing &&
                        !submissions.unreadable_series.contains(row.series);
      if (gone && row.series.starts_with(prefix)) whole.rows.push_back(row);
    }
  } catch (const client::ServiceError& error) {
    whole.notes.push_back(std::string("Missing series and earlier growth are not known: ") +
                          error.what());
  }
}

// A mistyped base, or one whose job has not finished, makes every series look new.
void AddBase(const std::string& base, const Submissions& submissions, summary::Summary& whole) {
  std::size_t uncompared = 0;
  for (const Submission& submission : submissions.plans) {
    if (!submission.run) continue;
    if (submission.run->has_baseline) whole.compared_with = base;
    if (submission.run->passed && !submission.run->has_baseline) ++uncompared;
  }
  if (uncompared == 0) return;
  whole.notes.push_back("The base " + Quote(base) + " has no passing run for " +
                        FormatCount(uncompared, "plan") + ", whose growth is not gated.");
}

void WriteDifference(const client::ServiceClient& service, const client::StoredRun& run,
                     std::ostream& out) {
  try {
    std::istringstream lines(
        service.Get("/runs/" + std::to_string(run.id) + "/diff", {{"format", "text"}}));
    out << '\n';
    for (std::string line; std::getline(lines, line);) out << Printable(line) << '\n';
  } catch (const client::ServiceError& error) {
    std::cerr << "memreuse: warning: the difference from the baseline is missing: " << error.what()
              << '\n';
  }
}

}  // namespace

summary::Summary SummaryOfSubmissions(const client::Uploader& uploader,
                                      const Submissions& submissions, const std::string& prefix) {
  summary::Summary whole{.rows = submissions.unreadable};
  std::set<std::string> errors;
  for (const Submission& submission : submissions.plans) {
    whole.rows.push_back(submission.row);
    if (!submission.run) errors.insert(submission.error);
  }
  for (const std::string& error : errors) {
    if (whole.notes.size() < summary::kListedEntries)
      whole.notes.push_back("Not uploaded: " + error);
  }
  // A lost plan would look missing.
  if (errors.empty() && !submissions.plans.empty()) AddCommit(uploader, submissions, prefix, whole);
  if (!uploader.revision().base.empty()) AddBase(uploader.revision().base, submissions, whole);
  if (whole.url.empty() && whole.rows.size() == 1) whole.url = whole.rows.front().url;
  if (uploader.service_is_older() && !submissions.lone_series) {
    whole.notes.emplace_back(
        "The service is older than this command, and cannot say which series have gone missing.");
  }
  return whole;
}

void WriteSubmissionsJson(const Submissions& submissions, std::ostream& out) {
  for (const Submission& submission : submissions.plans) {
    if (submission.run) {
      out << submission.run->json;
    } else {
      JsonWriter json(out);
      json.BeginObject().Key("id").Null().Key("url").Null();
      json.Field("verdict", submission.passed ? "pass" : "fail").Key("comparison").Null();
      json.Field("error", submission.error).Key("report").Raw(submission.json).EndObject();
    }
    out << '\n';
  }
}

void WriteLoneSubmission(const client::ServiceClient& service, const Submission& submission,
                         const summary::Summary& whole, std::ostream& out) {
  // The plan's own "pass" must not be the first word of a job that fails.
  if (submission.passed && !whole.passed) {
    out << summary::Verdict(whole) << ": " << summary::Tally(whole) << '\n';
  }
  out << submission.text;
  if (!submission.run) {
    out << "  not uploaded: this is the offline verdict\n";
    return;
  }
  const client::StoredRun& run = *submission.run;
  if (submission.passed && !run.passed) {
    out << "  the service fails this plan; its report is at the link below\n";
  }
  client::WriteRunText(run, out);
  for (const std::string& note : whole.notes) out << "  note        " << Printable(note) << '\n';
  if (run.status == "regressed" && run.has_baseline && !run.changes.empty()) {
    WriteDifference(service, run, out);
  }
}

}  // namespace memreuse
