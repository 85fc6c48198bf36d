#include "cli/client/revision.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/cli/client/repository.h"

namespace memreuse::client {
namespace {

using Ids = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

Revision RevisionIn(const std::string& folder, const Variables& variables = {},
                    Revision given = {}) {
  return DetectRevision(std::move(given), Git(folder), [&](const char* name) {
    return variables.contains(name) ? variables.at(name) : "";
  });
}

// main is root, second and third. feature/x, which is checked out, forks at second and adds topic.
class RevisionTest : public testing::Test {
 protected:
  RevisionTest() {
    root_ = repository_.Commit();
    second_ = repository_.Commit();
    third_ = repository_.Commit();
    repository_.Git({"checkout", "--quiet", "-b", "feature/x", second_});
    topic_ = repository_.Commit();
  }

  void Detach(const std::string& id) { repository_.Git({"checkout", "--quiet", "--detach", id}); }

  Repository repository_;
  ScratchFolder scratch_;
  std::string root_, second_, third_, topic_;
};

TEST_F(RevisionTest, ComesFromTheCheckout) {
  const Revision revision = RevisionIn(repository_.Path());
  EXPECT_EQ(revision.commit, topic_);
  EXPECT_EQ(revision.branch, "feature/x");
  EXPECT_EQ(revision.time, "2023-11-15T01:13:20Z");
  EXPECT_EQ(revision.ancestors, (Ids{second_, root_}));
  EXPECT_FALSE(revision.shallow);
}

TEST_F(RevisionTest, ADetachedCommitIsFiledUnderTheBranchThatHoldsIt) {
  Detach(root_);
  EXPECT_EQ(RevisionIn(repository_.Path()).branch, "main");
  EXPECT_EQ(RevisionIn(repository_.Path()).ancestors, Ids{});
  repository_.Git({"checkout", "--quiet", "main"});
  repository_.Merge("feature/x");
  Detach(topic_);
  EXPECT_EQ(RevisionIn(repository_.Path()).branch, "feature/x");
  repository_.Commit();
  EXPECT_EQ(RevisionIn(repository_.Path()).branch, "detached");
}

TEST_F(RevisionTest, WhatIsTypedWinsAndGitExpandsWhatItKnows) {
  const Revision known =
      RevisionIn(repository_.Path(), {}, {.commit = third_.substr(0, 10), .base = "main~2"});
  EXPECT_EQ(known.commit, third_);
  EXPECT_EQ(known.branch, "main");
  EXPECT_EQ(known.base, root_);
  EXPECT_EQ(known.ancestors, (Ids{second_, root_}));

  for (const std::string& id :
       {std::string("build-17"), std::string("--all"), third_.substr(0, 5)}) {
    const Revision opaque = RevisionIn(repository_.Path(), {}, {.commit = id});
    EXPECT_EQ(opaque.commit, id);
    EXPECT_EQ(opaque.branch + opaque.time, "");
    EXPECT_FALSE(opaque.ancestors);
  }
  const Revision typed =
      RevisionIn(repository_.Path(), {}, {.branch = "b", .time = "t", .ancestors = Ids{"a"}});
  EXPECT_EQ(typed.commit + typed.branch + typed.time, topic_ + "bt");
  EXPECT_EQ(typed.ancestors, Ids{"a"});
}

TEST_F(RevisionTest, AShallowCloneGivesOneMoreAncestorThanItHolds) {
  repository_.CloneShallow(1, scratch_.Path("one"));
  repository_.CloneShallow(2, scratch_.Path("two"));
  EXPECT_EQ(RevisionIn(scratch_.Path("one")).ancestors, Ids{second_});
  EXPECT_EQ(RevisionIn(scratch_.Path("two")).ancestors, (Ids{second_, root_}));
  EXPECT_TRUE(RevisionIn(scratch_.Path("one")).shallow);
}

TEST_F(RevisionTest, AGitHubPushSuppliesWhatAShallowCloneLacks) {
  repository_.CloneShallow(1, scratch_.Path("job"));
  const auto ancestors = [&](const std::string& forced, const std::string& message) {
    const std::string event = R"({"forced":)" + forced + R"(,"before":")" + root_ +
                              R"(","commits":[{"id":")" + second_ + R"(","message":")" + message +
                              R"("},{"id":")" + topic_ + R"("}]})";
    return RevisionIn(scratch_.Path("job"), {{"GITHUB_SHA", topic_},
                                             {"GITHUB_EVENT_PATH", scratch_.Write("event", event)}})
        .ancestors;
  };
  EXPECT_EQ(ancestors("false", "Change"), (Ids{second_, root_}));
  EXPECT_EQ(ancestors("true", "Change"), Ids{second_});
  EXPECT_EQ(ancestors("false", "Merge branch 'y'"), Ids{second_});
  EXPECT_EQ(ancestors("not JSON", ""), Ids{second_});
}

TEST_F(RevisionTest, APullRequestsMergeCommitDescendsFromTheTarget) {
  Detach(third_);
  const std::string merge = repository_.Merge(topic_);
  repository_.CloneShallow(1, scratch_.Path("job"));
  const Revision revision = RevisionIn(
      scratch_.Path("job"),
      {{"GITHUB_SHA", merge}, {"GITHUB_REF_NAME", "7/merge"}, {"GITHUB_HEAD_REF", "feature/x"}});
  EXPECT_EQ(revision.commit, merge);
  EXPECT_EQ(revision.branch, "feature/x");
  EXPECT_EQ(revision.ancestors, Ids{third_});
}

TEST_F(RevisionTest, JenkinsMergesTheOtherWayRound) {
  Detach(topic_);
  repository_.Merge(third_);
  const Variables job = {{"JENKINS_URL", "x"}, {"CHANGE_ID", "7"}, {"CHANGE_BRANCH", "feature/x"}};
  EXPECT_EQ(RevisionIn(repository_.Path(), job).ancestors, (Ids{third_, second_, root_}));
  EXPECT_EQ(RevisionIn(repository_.Path()).ancestors, (Ids{topic_, second_, root_}));
}

TEST(RevisionWithoutGit, ComesFromTheJob) {
  const ScratchFolder folder;
  const std::string fork =
      folder.Write("fork.json", R"({"pull_request":{"base":{"repo":{"full_name":"us/c"}},
                       "head":{"label":"them:main","repo":{"full_name":"them/c"}}}})");
  const std::vector<std::pair<std::string, Variables>> cases = {
      {"release/1", {{"GITHUB_SHA", "c"}, {"GITHUB_REF_NAME", "release/1"}}},
      {"v1.0", {{"GITHUB_SHA", "c"}, {"GITHUB_REF", "refs/tags/v1.0"}}},
      {"them:main",
       {{"GITHUB_SHA", "c"}, {"GITHUB_HEAD_REF", "main"}, {"GITHUB_EVENT_PATH", fork}}},
      {"dev", {{"CI_COMMIT_SHA", "c"}, {"CI_COMMIT_REF_NAME", "dev"}}},
      {"them:main",
       {{"CI_COMMIT_SHA", "c"},
        {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "main"},
        {"CI_MERGE_REQUEST_SOURCE_PROJECT_PATH", "them/c"},
        {"CI_MERGE_REQUEST_PROJECT_PATH", "us/c"}}},
      {"fix/y", {{"JENKINS_URL", "x"}, {"GIT_COMMIT", "c"}, {"GIT_BRANCH", "origin/fix/y"}}},
      {"them:z",
       {{"JENKINS_URL", "x"},
        {"GIT_COMMIT", "c"},
        {"BRANCH_NAME", "PR-7"},
        {"CHANGE_BRANCH", "z"},
        {"CHANGE_FORK", "them"}}}};
  for (const auto& [branch, variables] : cases) {
    const Revision revision = RevisionIn(folder.Path("nowhere"), variables);
    EXPECT_EQ(revision.branch, branch);
    EXPECT_EQ(revision.commit, "c") << branch;
    EXPECT_FALSE(revision.ancestors) << branch;
    EXPECT_NE(revision.git_error, "") << branch;
  }
  const Revision merged =
      RevisionIn(folder.Path("nowhere"), {{"CI_COMMIT_SHA", "c"},
                                          {"CI_COMMIT_TIMESTAMP", "2024-01-02T03:04:05+01:00"},
                                          {"CI_MERGE_REQUEST_EVENT_TYPE", "merged_result"},
                                          {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "target"}});
  EXPECT_EQ(merged.ancestors, Ids{"target"});
  EXPECT_EQ(merged.time, "2024-01-02T03:04:05+01:00");
}

}  // namespace
}  // namespace memreuse::client
