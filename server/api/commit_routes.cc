// A commit as a whole, and accepting the increases of a commit or a run.
#include <fmt/core.h>

#include "server/api/json_input.h"
#include "server/api/routes.h"
#include "server/api/views.h"

namespace memreuse::api {
namespace {

store::AcceptRequest AcceptRequestOf(const Call& call) {
  store::AcceptRequest request{
      .approval = {.time = history::Now(),
                   .note = ReadNote(call.body).value_or(call.query.Name("note").value_or(""))},
      .series = call.query.Text("series"),
      .arena = call.query.Text("arena")};
  if (const std::optional<store::Token>& token = call.credentials.token) {
    request.approval.by = token->name.empty() ? fmt::format("token {}", token->id) : token->name;
  }
  return request;
}

void SendSummary(const Call& call, const store::RunSummary& summary) {
  call.SendJson(200, [&](JsonWriter& json) { WriteRunSummary(summary, call.BaseUrl(), json); });
}

void SendCommit(const Call& call, const store::Commit& commit) {
  call.SendJson(200, [&](JsonWriter& json) { WriteCommit(commit, call.BaseUrl(), json); });
}

}  // namespace

void GetCommit(const CallPtr& call) {
  SendCommit(*call, call->store().GetCommit(call->project, call->name, call->query.Text("branch")));
}

void GetNearestCommit(const CallPtr& call) {
  SendCommit(*call, call->store().GetNearestCommit(call->project, call->query.Names("commits"),
                                                   call->query.Text("branch")));
}

void AcceptCommit(const CallPtr& call) {
  SendCommit(*call, call->store().AcceptCommit(call->project, call->name,
                                               call->query.Text("branch"), AcceptRequestOf(*call)));
}

void AcceptRun(const CallPtr& call) {
  SendSummary(*call, call->store().AcceptRun(call->run, AcceptRequestOf(*call)));
}

void WithdrawAcceptance(const CallPtr& call) {
  SendSummary(*call, call->store().WithdrawAcceptances(call->run, history::Now()));
}

}  // namespace memreuse::api
