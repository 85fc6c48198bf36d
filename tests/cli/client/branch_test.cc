// The variables and events are those that each system's documentation gives.
#include <gtest/gtest.h>

#include <map>

#include "cli/client/revision.h"
#include "tests/cli/client/repository.h"

namespace memreuse::client::branch_test {
namespace {

using Variables = std::map<std::string, std::string>;

// The project's main is root and tip. A request, on no branch of the project, forks at root. The
// job's checkout has main, and the request's commit.
class BranchTest : public testing::Test {
 protected:
  BranchTest() {
    root_ = project_.Commit();
    tip_ = project_.Commit();
    project_.Git({"checkout", "--quiet", "--detach", root_});
    request_ = project_.Commit("Request");
    project_.Git({"update-ref", "refs/pull/7/head", request_});
    job_.Git({"remote", "add", "origin", project_.Path()});
    job_.Git({"fetch", "--quiet", "origin", "main:refs/remotes/origin/main", "refs/pull/7/head"});
    job_.Git({"remote", "set-url", "origin", "https://git.example.invalid/us/c.git"});
    CheckOut(request_);
  }

  void CheckOut(const std::string& id, const std::string& branch = "") {
    job_.Git({"checkout", "--quiet", branch.empty() ? "--detach" : "-B" + branch, id});
  }

  // A job that starts on the tip of main.
  Variables GitHub(const std::string& event_name, const std::string& event) {
    const std::string start = R"({"repository": {"default_branch": "main"})";
    return {{"GITHUB_EVENT_NAME", event_name},
            {"GITHUB_SHA", tip_},
            {"GITHUB_REF_NAME", "main"},
            {"GITHUB_REPOSITORY", "us/c"},
            {"GITHUB_EVENT_PATH",
             scratch_.Write(event_name, start + (event.empty() ? "" : ",") + event + "}")}};
  }
  Variables Comment() {
    return GitHub("issue_comment", R"("issue": {"number": 7, "pull_request": {}})");
  }
  Variables WorkflowRun(const std::string& event, const std::string& home,
                        const std::string& branch, const std::string& commit) {
    return GitHub("workflow_run", R"("workflow_run": {"event": ")" + event +
                                      R"(", "head_branch": ")" + branch + R"(", "head_sha": ")" +
                                      commit + R"(", "head_repository": {"full_name": ")" + home +
                                      R"("}})");
  }
  Variables PullRequest(const std::string& event_name, const std::string& home,
                        const std::string& branch, const std::string& target = "main",
                        const std::string& merged = "false") {
    return GitHub(event_name, R"("pull_request": {"number": 7, "merged": )" + merged +
                                  R"(, "head": {"ref": ")" + branch + R"(", "sha": ")" + request_ +
                                  R"(", "repo": {"full_name": ")" + home +
                                  R"("}}, "base": {"ref": ")" + target + R"(", "sha": ")" + root_ +
                                  R"(", "repo": {"full_name": "us/c"}}})");
  }

  static Environment Of(Variables variables) {
    return [variables = std::move(variables)](const char* name) {
      return variables.contains(name) ? variables.at(name) : "";
    };
  }
  Revision Detect(const Variables& variables, const Revision& given = {}) {
    return DetectRevision(given, Git(job_.Path()), Of(variables));
  }
  std::string Branch(const Variables& variables) { return Detect(variables).branch; }

  Repository project_, job_;
  ScratchFolder scratch_;
  std::string root_, tip_, request_;
};

TEST_F(BranchTest, ARequestThatAJobOnMainChecksOutIsNotOnMain) {
  EXPECT_EQ(Branch(Comment()), "pull/7");
  EXPECT_EQ(Branch(WorkflowRun("pull_request", "us/c", "fix", request_)), "fix");
  EXPECT_EQ(Branch(WorkflowRun("pull_request", "them/c", "main", request_)), "them:main");
  EXPECT_EQ(Branch(PullRequest("pull_request_target", "them/c", "main")), "them:main");
  EXPECT_EQ(Branch(GitHub("workflow_dispatch", "")), "detached");
  EXPECT_EQ(Branch({{"CI_COMMIT_SHA", tip_}, {"CI_COMMIT_BRANCH", "main"}}), "detached");
  EXPECT_EQ(Branch({{"JENKINS_URL", "x"}, {"GIT_COMMIT", tip_}, {"GIT_BRANCH", "origin/main"}}),
            "detached");
  EXPECT_EQ(Branch({{"JENKINS_URL", "x"}, {"BRANCH_NAME", "main"}}), "detached");
  CheckOut(request_, "fix");
  EXPECT_EQ(Branch(Comment()), "fix");
}

TEST_F(BranchTest, NorIsOneThatItMergesIntoMainOrClonesFromAForksMain) {
  CheckOut(tip_, "main");
  const std::string merge = job_.Merge(request_);
  EXPECT_EQ(Detect(Comment()).commit, merge);
  EXPECT_EQ(Branch(Comment()), "pull/7");
  EXPECT_EQ(Branch(PullRequest("pull_request_target", "us/c", "fix")), "fix");

  CheckOut(request_, "main");
  job_.Git({"update-ref", "refs/remotes/origin/main", request_});
  job_.Git({"remote", "set-url", "origin", "https://git.example.invalid/them/c"});
  EXPECT_EQ(Branch(Comment()), "pull/7");
  EXPECT_EQ(Branch(GitHub("workflow_dispatch", "")), "detached");
}

TEST_F(BranchTest, NorIsOneThatIsOnlyNamedOrThatGitCannotSee) {
  CheckOut(tip_, "main");
  const Variables run = WorkflowRun("pull_request", "us/c", "fix", std::string(40, 'a'));
  EXPECT_EQ(Detect(run, {.commit = "aaaaaaa"}).branch, "fix");
  EXPECT_EQ(Detect(Comment(), {.commit = request_}).branch, "pull/7");
  EXPECT_EQ(Detect(GitHub("push", ""), {.commit = "build-17"}).branch, "main");

  const auto without_git = [&](const Variables& variables) {
    const Revision revision = DetectRevision({}, Git(scratch_.Path("nowhere")), Of(variables));
    return revision.branch + " " + revision.commit;
  };
  EXPECT_EQ(without_git(Comment()), "pull/7 ");
  EXPECT_EQ(without_git(PullRequest("pull_request_target", "us/c", "fix")), "fix ");
  EXPECT_EQ(without_git(run), "fix " + std::string(40, 'a'));
  EXPECT_EQ(without_git(WorkflowRun("push", "us/c", "main", root_)), "main " + root_);
}

TEST_F(BranchTest, ARequestFromTheDefaultBranchIsNotRecordedOnIt) {
  Variables job = PullRequest("pull_request", "us/c", "main", "release");
  job["GITHUB_SHA"] = request_;
  EXPECT_EQ(Branch(job), "pull/7");
  EXPECT_EQ(Branch({{"CI_COMMIT_SHA", request_},
                    {"CI_COMMIT_BRANCH", "main"},
                    {"CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME", "main"},
                    {"CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY", "them/c"},
                    {"CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY", "us/c"}}),
            "them:main");
  EXPECT_EQ(Branch({{"JENKINS_URL", "x"},
                    {"GIT_COMMIT", request_},
                    {"ghprbSourceBranch", "main"},
                    {"ghprbTargetBranch", "main"}}),
            "fork:main");
}

TEST_F(BranchTest, TheProjectsOwnCommitsKeepTheirBranch) {
  CheckOut(tip_);
  EXPECT_EQ(Branch(Comment()), "main");
  EXPECT_EQ(Branch(PullRequest("pull_request_target", "us/c", "fix")), "main");
  EXPECT_EQ(Branch(PullRequest("pull_request", "us/c", "fix", "main", "true")), "main");
  EXPECT_EQ(Branch(PullRequest("pull_request_review", "us/c", "fix")), "fix");
  for (const std::string ref : {"v1.0", "gh-readonly-queue/main/pr-7-abc"}) {
    EXPECT_EQ(Branch({{"GITHUB_SHA", tip_}, {"GITHUB_REF_NAME", ref}}), ref);
  }
  CheckOut(root_);
  EXPECT_EQ(Branch(GitHub("schedule", "")), "main");
  EXPECT_EQ(Branch(PullRequest("pull_request", "us/c", "fix")), "main");
  CheckOut(request_, "release");
  job_.Git({"update-ref", "refs/remotes/origin/release", request_});
  EXPECT_EQ(Branch(GitHub("schedule", "")), "release");
}

TEST_F(BranchTest, TheDefaultComesFromTheJobOrForARunOnItFromGit) {
  EXPECT_EQ(Detect(Comment()).default_branch, "main");
  EXPECT_EQ(Detect({{"GITLAB_CI", "true"}, {"CI_DEFAULT_BRANCH", "dev"}}).default_branch, "dev");
  EXPECT_EQ(Detect({{"JENKINS_URL", "x"}, {"BRANCH_NAME", "dev"}, {"BRANCH_IS_PRIMARY", "true"}})
                .default_branch,
            "dev");
  CheckOut(tip_, "master");
  EXPECT_EQ(Detect({}).default_branch, "");
  job_.Git({"update-ref", "-d", "refs/remotes/origin/main"});
  EXPECT_EQ(Detect({}).default_branch, "master");
  job_.Git({"update-ref", "refs/remotes/origin/trunk", tip_});
  job_.Git({"symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk"});
  EXPECT_EQ(Detect({}).default_branch, "");
  CheckOut(tip_, "trunk");
  EXPECT_EQ(Detect({}).default_branch, "trunk");
}

TEST_F(BranchTest, OnlyAForksOwnJobIsWithoutSecrets) {
  const auto withheld = [](const Variables& job) { return DetectCiJob(Of(job)).secrets_withheld; };
  EXPECT_TRUE(withheld(PullRequest("pull_request", "them/c", "fix")));
  EXPECT_FALSE(withheld(PullRequest("pull_request", "us/c", "fix")));
  EXPECT_FALSE(withheld(PullRequest("pull_request_target", "them/c", "fix")));
  EXPECT_FALSE(withheld(WorkflowRun("pull_request", "them/c", "fix", request_)));
  EXPECT_TRUE(withheld({{"GITHUB_ACTIONS", "true"}, {"GITHUB_ACTOR", "dependabot[bot]"}}));
}

TEST(GitErrorMessage, IsInOurOwnWords) {
  const ScratchFolder folder;
  EXPECT_EQ(Git(folder.Path("nowhere")).ErrorMessage(), "this folder is not in a git checkout");
  EXPECT_EQ(Git(Repository().Path()).ErrorMessage(), "the checkout has no commit yet");
}

}  // namespace
}  // namespace memreuse::client::branch_test
