#include "cli/commit_options.h"

#include <nlohmann/json.hpp>
#include <ostream>

#include "checker/reports/source_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/client/answer.h"
#include "cli/client/commit_summary.h"
#include "cli/client/revision.h"
#include "cli/files.h"

namespace memreuse {

client::ServiceClient CommitArguments::Client() {
  RefuseMisleadingName(output, format == "json");
  service.FillInFromAnyConfig();
  return service.Client();
}

std::string CommitArguments::Route(const client::ServiceClient& client) const {
  const std::string project = client::ProjectRoute(service.project);
  std::string id;
  if (commit.empty()) {
    const std::string runs = client.Get(project + "/runs", {{"branch", branch}, {"limit", "1"}});
    client::ReadAnswer(client, runs, [&](const nlohmann::json& list) {
      if (!list.at("runs").empty()) id = client::TextIfAny(list["runs"][0], "commit");
    });
    if (id.empty()) throw InputError("--branch", "no commit has a run on " + Quote(branch));
  } else {
    const client::Git git(".");
    id = client::FullCommitId(commit, git);
    if (id == "HEAD") throw InputError("HEAD", git.ErrorMessage() + "; name a commit");
  }
  return project + "/commits/" + client::PercentEncoded(id);
}

client::Query CommitArguments::Query() const {
  return branch.empty() ? client::Query() : client::Query{{"branch", branch}};
}

void CommitArguments::Write(const client::ServiceClient& client, const std::string& answer,
                            summary::Summary& summary) const {
  if (format != "json") client::ExplainWorst(client, RepositoryPaths(), summary);
  WriteOutput(output, [&](std::ostream& out) {
    if (format == "json") {
      out << answer << (answer.ends_with('\n') ? "" : "\n");
    } else if (format == "markdown") {
      summary::WriteMarkdown(summary, out);
    } else {
      summary::WriteText(summary, WantsColour(output), out);
    }
  });
}

void AddCommitOptions(CommitArguments& target, std::vector<Option>& options) {
  options.push_back({.names = "commit",
                     .target = &target.commit,
                     .value_name = "COMMIT",
                     .help = "A name that git knows, or seven or more characters of a commit's id",
                     .refuses_empty = true});
  options.push_back({.names = "--branch",
                     .target = &target.branch,
                     .value_name = "NAME",
                     .help = "Take the runs on this branch; with no COMMIT, of its newest commit",
                     .refuses_empty = true});
  AddServiceOptions(target.service, options);
  options.push_back({.names = "--format",
                     .target = &target.format,
                     .value_name = "FORMAT",
                     .help = "How to write the summary",
                     .choices = {"text", "json", "markdown"}});
  options.push_back({"-o,--output", &target.output, "OUT", "Write to this file"});
}

}  // namespace memreuse
