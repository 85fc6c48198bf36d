// What GitHub Actions, GitLab CI or Jenkins says about the job that is running.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace memreuse::client {

// A variable's value; empty if it is not set.
using Environment = std::function<std::string(const char* name)>;

std::string ProcessEnvironment(const char* name);

// A branch or tag, and the commit that it points to.
struct Ref {
  std::string name;
  std::string commit;
};

// What the job does not tell is empty, and outside CI all of it is. The job may have checked out
// any commit, so none of this need describe the checkout.
struct CiJob {
  Ref ref;                             // What the job was started on.
  std::string time;                    // Of `ref`'s commit.
  std::vector<std::string> ancestors;  // The start of that commit's first-parent line.

  // The head of the pull request that the job is about. Its name is never that of the default
  // branch, and a fork's is "OWNER:BRANCH", so that a contributor's `main` is not the project's.
  Ref source;
  Ref target;              // What the pull request would be merged into.
  std::string number;      // The pull request's.
  std::string merge_base;  // Of `source` and `target`.
  Ref trigger;             // What the workflow that started this one ran on.

  std::string repository;  // "OWNER/NAME"
  std::string default_branch;
  // The job may have merged the target branch into the pull request, in a commit of its own.
  bool merges_target_in = false;
  // The system gives this job no secrets, as it does a fork's pull request.
  bool secrets_withheld = false;
  bool takes_annotations = false;  // It reads GitHub's workflow commands from the output.

  bool ConcernsRequest() const { return !source.name.empty() || !number.empty(); }
  // Whether `ref` is only where the job's script comes from, and the job is about something else.
  bool StartedElsewhere() const;
  bool MayBeDefault(const std::string& branch) const;
};

CiJob DetectCiJob(const Environment& variable);

}  // namespace memreuse::client
