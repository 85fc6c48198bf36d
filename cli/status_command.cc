#include <memory>
#include <string>

#include "cli/client/commit_summary.h"
#include "cli/command.h"
#include "cli/commit_options.h"

namespace memreuse {
namespace {

int RunStatus(CommitArguments& arguments) {
  if (arguments.commit.empty() && arguments.branch.empty()) arguments.commit = "HEAD";
  const client::ServiceClient service = arguments.Client();
  const std::string answer = service.Get(arguments.Route(service), arguments.Query());
  summary::Summary summary = client::SummaryOfCommit(service, answer);
  arguments.Write(service, answer, summary);
  return summary.passed ? kExitPass : kExitFail;
}

}  // namespace

Command StatusCommand() {
  const auto arguments = std::make_shared<CommitArguments>();
  Command command{
      .name = "status",
      .summary = "Show every series at a commit, by default HEAD, and the gate's verdict",
      .examples = {"memreuse status --server http://127.0.0.1:8080 --project demo",
                   "memreuse status 3f2a9c1 --format markdown", "memreuse status --branch wider"},
      .run = [arguments] { return RunStatus(*arguments); }};
  AddCommitOptions(*arguments, command.options);
  return command;
}

}  // namespace memreuse
