// What `status` and `accept` share: a commit in a service, and how its summary is written.
#pragma once

#include <string>
#include <vector>

#include "checker/reports/summary/summary.h"
#include "cli/command.h"
#include "cli/service_options.h"

namespace memreuse {

struct CommitArguments {
  ServiceArguments service;
  std::string commit;
  std::string branch;
  std::string format = "text";
  std::string output;

  client::ServiceClient Client();
  // With no commit, that of the branch's newest run: a pull request's job builds a merge commit,
  // which its author's clone does not have.
  std::string Route(const client::ServiceClient& client) const;
  client::Query Query() const;

  // Writes `summary` with its causes, or for JSON the service's `answer`.
  void Write(const client::ServiceClient& client, const std::string& answer,
             summary::Summary& summary) const;
};
void AddCommitOptions(CommitArguments& target, std::vector<Option>& options);

}  // namespace memreuse
