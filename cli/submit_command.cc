#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>

#include "checker/operations/check.h"
#include "checker/operations/report_formats.h"
#include "checker/reports/diff/markdown.h"
#include "checker/reports/report_json.h"
#include "checker/support/input_error.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"
#include "cli/client/lost_uploads.h"
#include "cli/client/series_names.h"
#include "cli/client/upload.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/service_options.h"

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
  ReadOptions read;
  CheckArguments check;

  bool WantsMarkdown() const { return format == "markdown" || !summary.empty(); }
};

// One input: checked here, and then perhaps stored. The plan itself is not kept.
struct Submission {
  client::NamedInput input;
  bool passed = false;
  std::string text;
  std::string json;
  std::string markdown;
  client::PackedBody body;
  std::optional<client::StoredRun> run;
  std::string error;   // Why there is no run.
  std::string causes;  // Why it regressed, as text.
};

std::string VerdictLine(const std::string& path, const Report& report) {
  const std::uint64_t unverified = report.Count(Rule::kUnverified);
  Bytes size = 0;
  for (const ArenaReport& arena : report.arenas) size += arena.size;
  return fmt::format("{}: pass, {} in {}{}\n", Printable(InputName(path)),
                     FormatCount(size, "byte"), FormatCount(report.arenas.size(), "arena"),
                     unverified > 0 ? ", " + FormatNumber(unverified) + " unverified" : "");
}

Submission CheckOffline(const std::string& path, const SubmitArguments& arguments,
                        const CheckOptions& options) {
  Submission submission{.input = {.path = path}};
  std::string bytes = LoadBytes(path);
  submission.body = client::Pack(bytes);
  const auto plan = CheckInput(Load({InputName(path), std::move(bytes)}, arguments.read), options);
  const auto written = [&](std::string_view format, bool colour) {
    std::ostringstream out;
    FindReportFormat(format)->write(*plan, {.source = InputName(path), .colour = colour}, out);
    return std::move(out).str();
  };
  const Report& report = plan->report();
  submission.input.graph_name = report.name;
  submission.passed = report.passed;
  submission.text =
      report.passed ? VerdictLine(path, report) : written("text", WantsColour(arguments.output));
  submission.json = ReportJson(report);
  submission.markdown = written("markdown", false);
  return submission;
}

client::Query CheckQuery(const SubmitArguments& arguments) {
  client::Query query;
  if (arguments.check.strict) query.emplace_back("strict", "true");
  for (const std::string& budget : arguments.check.budgets) query.emplace_back("budget", budget);
  if (arguments.check.max_findings != CheckArguments().max_findings) {
    query.emplace_back("max_findings", std::to_string(arguments.check.max_findings));
  }
  const ReadOptions& read = arguments.read;
  if (!read.input_format.empty()) query.emplace_back("input_format", read.input_format);
  for (const std::string& op : read.in_place_ops) query.emplace_back("in_place", op);
  if (read.inclusive_ends) query.emplace_back("inclusive_ends", "true");
  if (!read.target.empty()) query.emplace_back("target", read.target);
  return query;
}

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

// The run is stored whether or not this succeeds.
void FetchExplanation(const client::ServiceClient& service, const SubmitArguments& arguments,
                      const client::StoredRun& run, Submission& submission) {
  const std::string route = "/runs/" + std::to_string(run.id);
  try {
    if (arguments.WantsMarkdown()) {
      submission.markdown =
          service.Get(route + "/reports/markdown",
                      {{"base", "baseline"}, {"source", InputName(submission.input.path)}});
    }
    if (arguments.format == "text" && run.status == "regressed" && !run.changes.empty()) {
      submission.causes = service.Get(route + "/diff", {{"format", "text"}});
    }
  } catch (const client::ServiceError& error) {
    std::cerr << "memreuse: warning: the difference from the baseline is missing: " << error.what()
              << '\n';
  }
}

void UploadAll(const client::ServiceClient& service, const SubmitArguments& arguments, bool several,
               std::vector<Submission>& submissions, client::LostUploads& lost) {
  const client::Revision revision = RevisionToSubmit(arguments);
  std::vector<client::NamedInput> inputs;
  inputs.reserve(submissions.size());
  for (const Submission& submission : submissions) inputs.push_back(submission.input);
  const std::vector<std::string> series =
      several ? client::SeriesNames(inputs, arguments.series) : std::vector{arguments.series};
  // Once the retries are spent, the other inputs do not wait them out again.
  std::optional<client::ServiceError> outage;
  bool lacks_baseline = false;
  for (std::size_t i = 0; i < submissions.size(); ++i) {
    Submission& submission = submissions[i];
    if (outage) {
      submission.error = outage->what();
      lost.Add(*outage, std::cerr);
      continue;
    }
    client::Query query = CheckQuery(arguments);
    if (!series[i].empty()) query.emplace_back("series", series[i]);
    try {
      const client::StoredRun& run = submission.run.emplace(
          client::Upload(service, arguments.service.project, revision, query, submission.body));
      if (run.has_baseline) FetchExplanation(service, arguments, run, submission);
      lacks_baseline |= !run.has_baseline;
    } catch (const client::ServiceError& error) {
      lost.Add(error, std::cerr);
      submission.error = error.what();
      if (error.transient()) outage = error;
    }
  }
  if (lacks_baseline && revision.shallow && revision.base.empty()) {
    std::cerr << "memreuse: note: this clone is shallow; a deeper one may reach a baseline\n";
  }
}

void WriteSubmissionText(const Submission& submission, std::ostream& out) {
  out << submission.text;
  if (!submission.run) {
    out << "  not uploaded: this is the offline verdict\n";
    return;
  }
  if (submission.passed && !submission.run->passed) {
    out << "  the service fails this plan; its report is at the link below\n";
  }
  client::WriteRunText(*submission.run, out);
  if (!submission.causes.empty()) out << '\n';
  std::istringstream causes(submission.causes);
  for (std::string line; std::getline(causes, line);) out << Printable(line) << '\n';
}

void WriteSubmissionJson(const Submission& submission, std::ostream& out) {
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

// Failures first, then changes.
std::string SubmitSummary(const std::vector<Submission>& submissions,
                          const client::LostUploads& lost) {
  std::vector<std::pair<int, std::string>> sections;
  for (const Submission& submission : submissions) {
    const std::optional<client::StoredRun>& run = submission.run;
    const int rank = !submission.passed          ? 0
                     : !run || !run->gate_passed ? 1
                     : run->changes.empty()      ? 3
                                                 : 2;
    sections.emplace_back(rank, run ? client::RunMarkdown(*run, submission.markdown)
                                    : submission.markdown + "\nNot uploaded: " +
                                          MarkdownSentence(submission.error) + "\n");
  }
  std::stable_sort(sections.begin(), sections.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  const std::string notice = lost.Notice(submissions.size());
  std::string text = notice.empty() ? "" : "**Not gated.** " + MarkdownSentence(notice) + "\n";
  for (const auto& section : sections) text += (text.empty() ? "" : "\n") + section.second;
  return text;
}

void WriteSubmissions(const SubmitArguments& arguments, const std::vector<Submission>& submissions,
                      const client::LostUploads& lost) {
  WriteOutput(arguments.output, [&](std::ostream& out) {
    if (arguments.format == "markdown") {
      out << SubmitSummary(submissions, lost);
      return;
    }
    for (const Submission& submission : submissions) {
      (arguments.format == "json" ? WriteSubmissionJson : WriteSubmissionText)(submission, out);
    }
  });
  if (arguments.summary.empty()) return;
  std::ofstream file(arguments.summary, std::ios::app);
  file << (file.tellp() > 0 ? "\n" : "") << SubmitSummary(submissions, lost) << std::flush;
  if (!file) throw InputError(arguments.summary, "the summary cannot be written");
}

// A failing plan outranks a lost upload, so that a job which forgives status 3 still fails on it.
int SubmitStatus(const SubmitArguments& arguments, const std::vector<Submission>& submissions,
                 const client::LostUploads& lost) {
  for (const Submission& submission : submissions) {
    const std::optional<client::StoredRun>& run = submission.run;
    if (!submission.passed || (run && !run->passed)) return kExitFail;
    if (arguments.policy.gate && run && !run->gate_passed) return kExitFail;
  }
  return lost.FailTheJob() ? kExitUnreachable : kExitPass;
}

int RunSubmit(const SubmitArguments& arguments) {
  CheckTimeOption("--time", arguments.revision.time);
  RefuseOutputOverInput(arguments.output, arguments.files);
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  RefuseOutputOverInput(arguments.summary, arguments.files);
  const client::ServiceClient service = arguments.service.Client();
  const CheckOptions options = arguments.check.Parse();
  const std::vector<std::string> paths = ExpandInputs(arguments.files);
  std::vector<Submission> submissions;
  for (const std::string& path : paths) {
    try {
      submissions.push_back(CheckOffline(path, arguments, options));
    } catch (const InputError& error) {
      std::cerr << "memreuse: error: " << error.what() << '\n';
    }
  }
  if (submissions.empty()) return kExitRefused;
  std::error_code error;
  const bool several = paths.size() > 1 || std::filesystem::is_directory(arguments.files[0], error);
  client::LostUploads lost(arguments.policy, client::DetectCiJob(client::ProcessEnvironment));
  UploadAll(service, arguments, several, submissions, lost);
  WriteSubmissions(arguments, submissions, lost);
  lost.Announce(submissions.size(), std::cerr);
  return submissions.size() < paths.size() ? kExitRefused
                                           : SubmitStatus(arguments, submissions, lost);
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
                   "memreuse submit xla_dump/ --gate --allow-outage --summary summary.md"},
      .options = {{.names = "files",
                   .target = &arguments->files,
                   .value_name = "FILE",
                   .help = "Plans, or a dump folder; - is standard input",
                   .required = true}},
      .run = [arguments] { return RunSubmit(*arguments); }};
  AddServiceOptions(arguments->service, command.options);
  AddSubmitOptions(*arguments, command.options);
  AddCheckOptions(arguments->check, command.options);
  AddReadOptions(arguments->read, command.options);
  return command;
}

}  // namespace memreuse
