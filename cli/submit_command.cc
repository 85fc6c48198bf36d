#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>

#include "checker/reports/source_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/client/commit_summary.h"
#include "cli/command.h"
#include "cli/config_inputs.h"
#include "cli/service_options.h"
#include "cli/submission.h"
#include "cli/submit_output.h"

namespace memreuse {
namespace {

struct SubmitArguments {
  std::vector<std::string> files;
  ServiceArguments service;
  std::string series;
  client::Revision revision;
  std::string ancestors;
  client::UploadPolicy policy;
  std::string format = "text";
  std::string output;
  std::string summary;
  InputOptions input;
  std::vector<std::string> given;

  std::string Prefix() const { return series.empty() ? "" : series + "/"; }
};

client::Revision RevisionToSubmit(const SubmitArguments& arguments) {
  client::Revision given = arguments.revision;
  if (!arguments.ancestors.empty()) {
    std::vector<std::string>& line = given.ancestors.emplace();
    std::string words = arguments.ancestors;
    std::ranges::replace(words, ',', ' ');
    std::istringstream in(words);
    for (std::string id; in >> id;) line.push_back(id);
  }
  client::Revision revision =
      client::DetectRevision(std::move(given), client::Git("."), client::ProcessEnvironment);
  if (!revision.git_error.empty() && !revision.ancestors && revision.base.empty()) {
    std::cerr << "memreuse: warning: the ancestors are unknown, so the baseline goes by time: "
              << Printable(revision.git_error) << '\n';
  }
  return revision;
}

// It also fills in the service, if memreuse.toml names one.
std::vector<Input> InputsToSubmit(SubmitArguments& arguments) {
  if (!arguments.files.empty()) return FindInputs(arguments.files, arguments.input);
  Config config = ReadConfig(arguments.input, arguments.given);
  for (ConfigEntry& entry : config.entries) {
    entry.options.baseline.clear();  // The service has its own.
    if (entry.options.plan.empty()) continue;
    throw InputError(entry.origin, "submit stores one file, so it takes no separate plan");
  }
  arguments.service.FillIn(config);
  return InputsOfConfig(config);
}

// A failing plan outranks a lost upload, so that a job which forgives status 3 still fails on it.
int SubmitStatus(const SubmitArguments& arguments, const Submissions& submissions,
                 const client::LostUploads& lost) {
  if (!submissions.unreadable.empty()) return kExitRefused;
  for (const Submission& submission : submissions.plans) {
    const std::optional<client::StoredRun>& run = submission.run;
    if (!submission.passed || (run && !run->passed)) return kExitFail;
    if (arguments.policy.gate && run && !run->gate_passed) return kExitFail;
  }
  return lost.FailTheJob() ? kExitUnreachable : kExitPass;
}

void NoteShallowClone(const client::Revision& revision, const Submissions& submissions) {
  const bool lacks_baseline = std::ranges::any_of(submissions.plans, [](const Submission& each) {
    return each.run && !each.run->has_baseline;
  });
  if (lacks_baseline && revision.shallow && revision.base.empty()) {
    std::cerr << "memreuse: note: this clone is shallow; a deeper one may reach a baseline\n";
  }
}

// The lines of JSON have no place for these.
void NoteMissingSeries(const summary::Summary& whole) {
  for (const summary::Row& row : whole.rows) {
    if (row.status != summary::Status::kMissing) continue;
    std::cerr << "memreuse: note: the series " << Quote(row.series) << " has gone missing\n";
  }
}

void WriteSubmitResult(const SubmitArguments& arguments, const client::ServiceClient& service,
                       const Submissions& submissions, summary::Summary whole) {
  const bool lone_text = arguments.format == "text" && submissions.lone_series;
  if (!arguments.summary.empty() || (arguments.format != "json" && !lone_text)) {
    client::ExplainWorst(service, RepositoryPaths(), whole);
  }
  WriteOutput(arguments.output, [&](std::ostream& out) {
    if (arguments.format == "json") {
      WriteSubmissionsJson(submissions, out);
      NoteMissingSeries(whole);
    } else if (arguments.format == "markdown") {
      summary::WriteMarkdown(whole, out);
    } else if (!lone_text) {
      summary::WriteText(whole, WantsColour(arguments.output), out);
    } else if (!submissions.plans.empty()) {
      WriteLoneSubmission(service, submissions.plans.front(), whole, out);
    }
  });
  if (arguments.summary.empty()) return;
  std::ofstream file(arguments.summary, std::ios::app);
  summary::WriteMarkdown(whole, file << (file.tellp() > 0 ? "\n" : ""));
  if (!file.flush()) throw InputError(arguments.summary, "the summary cannot be written");
}

int RunSubmit(SubmitArguments arguments) {
  CheckTimeOption("--time", arguments.revision.time);
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  arguments.input.check.Parse();
  std::vector<Input> inputs = InputsToSubmit(arguments);
  const bool lone = !arguments.files.empty() && inputs.size() == 1 && !inputs.front().in_folder;
  if (!arguments.files.empty()) inputs = WithoutExcluded(std::move(inputs));
  for (const std::string& output : {arguments.output, arguments.summary}) {
    RefuseOutputOverInput(output, arguments.files);
    RefuseOutputOverInput(output, PathsOf(inputs));
  }
  for (Input& input : inputs) input.series.insert(0, arguments.Prefix());
  const client::ServiceClient service = arguments.service.Client();

  Submissions submissions = CheckSubmissions(inputs, WantsColour(arguments.output));
  if (lone) submissions.lone_series = arguments.series;
  const bool any = !submissions.plans.empty();
  client::Uploader uploader(service, arguments.service.project,
                            any ? RevisionToSubmit(arguments) : client::Revision());
  client::LostUploads lost(arguments.policy, client::DetectCiJob(client::ProcessEnvironment));
  if (any) UploadSubmissions(uploader, submissions, lost);
  NoteShallowClone(uploader.revision(), submissions);

  const int status = SubmitStatus(arguments, submissions, lost);
  summary::Summary whole = SummaryOfSubmissions(uploader, submissions, arguments.Prefix());
  whole.passed = status == kExitPass;
  if (std::string notice = lost.Notice(submissions.plans.size()); !notice.empty()) {
    whole.notes = {std::move(notice)};
  }
  WriteSubmitResult(arguments, service, submissions, std::move(whole));
  lost.Announce(submissions.plans.size(), std::cerr);
  return status;
}

void AddSubmitOptions(SubmitArguments& target, std::vector<Option>& options) {
  client::Revision& revision = target.revision;
  options.insert(
      options.end(),
      {{"--series", &target.series, "NAME",
        "What is being planned (default: the graph's name); with several inputs, a prefix"},
       {"--branch", &revision.branch, "NAME", "In place of the branch from git or the CI job"},
       {"--commit", &revision.commit, "COMMIT", "In place of the commit that is checked out"},
       {"--ancestors", &target.ancestors, "A,B,...", "The first-parent line, nearest first"},
       {"--base", &revision.base, "COMMIT", "Compare with this commit, not the nearest ancestor"},
       {"--time", &revision.time, "TIME", "In place of the commit's time (RFC 3339)"},
       {"--gate", &target.policy.gate, "", "Also exit with 1 on a regression that is not accepted"},
       {"--allow-outage", &target.policy.allow_outage, "",
        "If the service is down, or a fork's job has no token, let the offline verdict decide"},
       {"--upload-optional", &target.policy.upload_optional, "",
        "The same for any lost upload, even a wrong token or address"},
       {.names = "--format",
        .target = &target.format,
        .value_name = "FORMAT",
        .help = "How to write the result",
        .choices = {"text", "json", "markdown"}},
       {"-o,--output", &target.output, "OUT", "Write to this file"},
       {"--summary", &target.summary, "FILE", "Also append the Markdown summary to this file"}});
}

}  // namespace

Command SubmitCommand() {
  const auto arguments = std::make_shared<SubmitArguments>();
  Command command{
      .name = "submit",
      .summary = "Check plans, store them in a service, and compare each with its baseline",
      .examples = {"memreuse submit plan.json --server http://127.0.0.1:8080 --project demo",
                   "memreuse submit xla_dump/ --exclude 'jit_convert*' --summary summary.md",
                   "memreuse submit --gate --allow-outage"},
      .options = {{.names = "files",
                   .target = &arguments->files,
                   .value_name = "FILE",
                   .help =
                       "Plans or folders of them; - is standard input (default: memreuse.toml's)"}},
      .run = [arguments] { return RunSubmit(*arguments); },
      .given = &arguments->given};
  AddServiceOptions(arguments->service, command.options);
  AddSubmitOptions(*arguments, command.options);
  AddInputOptions(arguments->input, command.options);
  return command;
}

}  // namespace memreuse
