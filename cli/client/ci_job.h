// What GitHub Actions, GitLab CI or Jenkins says about the job that is running.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace memreuse::client {

// A variable's value; empty if it is not set.
using Environment = std::function<std::string(const char* name)>;

std::string ProcessEnvironment(const char* name);

// What the job does not tell is empty, and outside CI all of it is.
struct CiJob {
  std::string commit;
  // A fork's is "OWNER:BRANCH", so that a contributor's `main` is not taken for the project's.
  std::string branch;
  std::string time;
  std::vector<std::string> ancestors;  // The start of `commit`'s first-parent line.
  // The job may have merged the target branch into the pull request, in a commit of its own.
  bool merges_target_in = false;
};

// `head` is the commit that is checked out, if that is known.
CiJob DetectCiJob(const Environment& variable, const std::string& head);

}  // namespace memreuse::client
