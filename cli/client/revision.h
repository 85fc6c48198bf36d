// The commit that a plan was built from, and its place in history.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/client/ci_job.h"
#include "cli/client/git.h"

namespace memreuse::client {

// The service joins the lines of all uploads, so one need only reach the last commit it knows. This
// many keep a request within the 8 KiB line that proxies allow.
inline constexpr std::size_t kAncestorsSent = 100;

// What is empty is left to the service's defaults.
struct Revision {
  std::string commit;
  std::string branch;
  std::string time;
  std::string base;
  std::string default_branch;
  std::optional<std::vector<std::string>> ancestors;  // Empty for a first commit.
  bool shallow = false;                               // The clone ends before the line does.
  std::string git_error;  // Why git could not help, if it was asked and could not.
};

// Fills in what `given` leaves empty, from the checkout and then from the CI job.
//
// A pull request's merge commit is recorded as itself, since that is what was built: filed under
// the request's head it would blame that commit for the target's changes, and differ from the plan
// that a push of the same commit gives. Its ancestors are the target branch's. So are those of a
// request's head, or one more push would pass the gate with the growth of the push before.
Revision DetectRevision(Revision given, const Git& git, const Environment& variable);

// The full id for a name that git knows, such as a tag or a short id; any other name as it is.
std::string FullCommitId(const std::string& name, const Git& git);

}  // namespace memreuse::client
