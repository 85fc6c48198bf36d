// A real git repository in a scratch folder, whose commits are an hour apart.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::client {

class Repository {
 public:
  Repository() { Git({"init", "--quiet", "--initial-branch=main"}); }

  std::string Path(const std::string& name = "") const { return folder_.Path(name); }
  void Write(const std::string& name, const std::string& bytes) { folder_.Write(name, bytes); }

  // Returns the first line that git prints. Nobody's own configuration is read.
  std::string Git(const std::vector<std::string>& arguments) const {
    const std::string date = std::to_string(1'700'000'000 + 3600 * commits_) + " +0200";
    std::vector<std::string> command = {"env",
                                        "GIT_CONFIG_GLOBAL=/dev/null",
                                        "GIT_CONFIG_NOSYSTEM=1",
                                        "GIT_AUTHOR_DATE=" + date,
                                        "GIT_COMMITTER_DATE=" + date,
                                        "git",
                                        "-C",
                                        Path(),
                                        "-c",
                                        "user.name=test",
                                        "-c",
                                        "user.email=test@example.invalid"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Outcome outcome = RunCommand(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out.substr(0, outcome.out.find('\n'));
  }

  // These return the new commit's id.
  std::string Commit(const std::string& subject = "Change") {
    Git({"add", "--all"});
    Git({"commit", "--quiet", "--allow-empty", "-m", subject});
    return NewHead();
  }
  std::string Merge(const std::string& other) {
    Git({"merge", "--quiet", "--no-ff", "--no-edit", other});
    return NewHead();
  }

  // What a CI job fetches: the newest `depth` commits of HEAD.
  void CloneShallow(int depth, const std::string& path) const {
    Git({"clone", "--quiet", "--depth=" + std::to_string(depth), "file://" + Path(), path});
  }

 private:
  std::string NewHead() {
    ++commits_;
    return Git({"rev-parse", "HEAD"});
  }

  ScratchFolder folder_;
  int commits_ = 0;
};

}  // namespace memreuse::client
