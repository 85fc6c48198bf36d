#include <memory>
#include <sstream>

#include "checker/support/input_error.h"
#include "checker/support/json_writer.h"
#include "cli/client/commit_summary.h"
#include "cli/command.h"
#include "cli/commit_options.h"

namespace memreuse {
namespace {

struct AcceptArguments {
  CommitArguments commit;
  std::uint64_t run = 0;
  std::string series;
  std::string arena;
  std::string note;
};

// In the body, since a long note would not fit in a request's line.
client::PackedBody NoteBody(const std::string& note) {
  std::ostringstream out;
  JsonWriter(out).BeginObject().Field("note", note).EndObject();
  return {.bytes = std::move(out).str()};
}

summary::Summary SummaryOfRun(const client::ServiceClient& service, const std::string& answer) {
  summary::Row row = client::RowOfRun(service, answer);
  return {.passed = row.status >= summary::Status::kAccepted, .rows = {std::move(row)}};
}

int RunAccept(AcceptArguments& arguments) {
  CommitArguments& commit = arguments.commit;
  const bool by_run = arguments.run != 0;
  if (!by_run && commit.commit.empty() && commit.branch.empty()) {
    throw InputError("accept", "name a commit, such as HEAD, or give --branch or --run");
  }
  if (by_run && !(commit.commit + commit.branch + arguments.series).empty()) {
    throw InputError("--run", "a run has its own commit, branch and series; leave those out");
  }
  const client::ServiceClient service = commit.Client();
  client::Query query = commit.Query();
  if (!arguments.series.empty()) query.emplace_back("series", arguments.series);
  if (!arguments.arena.empty()) query.emplace_back("arena", arguments.arena);
  const std::string route =
      by_run ? "/runs/" + std::to_string(arguments.run) : commit.Route(service);
  const std::string answer = service.Post(route + "/accept", query, NoteBody(arguments.note));
  summary::Summary summary =
      by_run ? SummaryOfRun(service, answer) : client::SummaryOfCommit(service, answer);
  commit.Write(service, answer, summary);
  return kExitPass;
}

}  // namespace

Command AcceptCommand() {
  const auto arguments = std::make_shared<AcceptArguments>();
  Command command{
      .name = "accept",
      .summary = "Approve the increases of a commit or a run, so that they pass the gate",
      .examples = {"memreuse accept 3f2a9c1 --note 'The encoder is wider'",
                   "memreuse accept --branch wider --series encoder --arena temp",
                   "memreuse accept --run 41 --server http://127.0.0.1:8080 --project demo"},
      .options = {{"--run", &arguments->run, "ID", "One run, in place of a commit"},
                  {.names = "--series",
                   .target = &arguments->series,
                   .value_name = "NAME",
                   .help = "Only this series of the commit",
                   .refuses_empty = true},
                  {.names = "--arena",
                   .target = &arguments->arena,
                   .value_name = "ARENA",
                   .help = "Only the arena of this name or id",
                   .refuses_empty = true},
                  {"--note", &arguments->note, "TEXT", "Why the increase is intended"}},
      .run = [arguments] { return RunAccept(*arguments); }};
  AddCommitOptions(arguments->commit, command.options);
  return command;
}

}  // namespace memreuse
