// Runs the commands of docs/ci.md as a job would. ../integrations has GitHub's and GitLab's.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/cli/client/repository.h"
#include "tests/end_to_end/history/job.h"
#include "tests/server/harness/service.h"

namespace memreuse {
namespace {

// The first code block under a heading.
std::string RecipeUnder(const std::string& heading) {
  const std::string page = Slurp(SourcePath("docs/ci.md"));
  const std::size_t start = page.find('\n', page.find("```", page.find("## " + heading))) + 1;
  return page.substr(start, page.find("```", start) - start);
}

class RecipeTest : public testing::Test {
 protected:
  std::string Commit(int size, bool broken = false) {
    repository_.Write("plan.json", PlanOfSize(size, broken));
    return repository_.Commit();
  }

  // Runs every step in a fresh shallow clone of HEAD, and returns the highest status.
  int Build(int depth, const std::vector<std::string>& steps, std::vector<std::string> variables) {
    std::filesystem::remove_all(Workspace());
    repository_.CloneShallow(depth, Workspace());
    variables.insert(variables.begin(), {"MEMREUSE_SERVER=" + service_.url(),
                                         "MEMREUSE_PROJECT=compiler", "MEMREUSE_TOKEN=" + token_});
    int status = 0;
    for (const std::string& step : steps) {
      last_ = RunJob(Workspace(), variables, step);
      status = std::max(status, last_.status);
    }
    return status;
  }
  std::string Workspace(const std::string& file = "") const { return scratch_.Path("job/" + file); }

  RunningService service_;
  client::Repository repository_;
  ScratchFolder scratch_;
  std::string token_ = service_.CreateToken("compiler", "write");
  Outcome last_;
};

TEST_F(RecipeTest, Jenkins) {
  const std::vector<std::string> steps = {RecipeUnder("Jenkins and others")};
  const auto job = [&](const std::string& commit, const std::string& variable) {
    return Build(1, steps, {"JENKINS_URL=x", "GIT_COMMIT=" + commit, variable});
  };
  repository_.Write("memreuse.toml", "[[input]]\npath = \"plan.json\"\n");
  const std::string fork = Commit(1000);
  EXPECT_EQ(job(fork, "BRANCH_NAME=main"), 0) << last_.err;
  EXPECT_EQ(job(Commit(3000), "BRANCH_NAME=main"), 1);
  EXPECT_THAT(Slurp(Workspace("memreuse.md")), testing::HasSubstr("900 to 2,900 bytes"));

  // The request changes nothing. That main grew since the fork is not its fault.
  repository_.Git({"checkout", "--quiet", "-b", "docs", fork});
  repository_.Commit();
  repository_.Git({"checkout", "--quiet", "--detach", "main"});
  EXPECT_EQ(job(repository_.Merge("docs"), "CHANGE_BRANCH=docs"), 0);

  EXPECT_EQ(job(Commit(3000, true), "CHANGE_BRANCH=faster"), 1);
  EXPECT_THAT(Slurp(Workspace("memreuse.xml")), testing::HasSubstr("<failure type=\"overlap\""));
  Build(1, {"memreuse regressions --format csv | cut -d, -f4,6"}, {});
  EXPECT_EQ(last_.out, "branch,kind\nfaster,broke\nmain,grew\n");
}

TEST_F(RecipeTest, PlainCurl) {
  if (RunCommand({"curl", "--url-query", "a=b", "--version"}).status != 0) {
    GTEST_SKIP() << "curl 7.87 or later is not installed";
  }
  const std::vector<std::string> steps = {RecipeUnder("Plain curl")};
  const std::string first = Commit(1000);
  EXPECT_EQ(Build(9, steps, {"BRANCH=c++ & more"}), 0) << last_.out << last_.err;
  Commit(1000);
  Commit(1001);
  EXPECT_EQ(Build(9, steps, {"BRANCH=c++ & more"}), 22);
  const nlohmann::json run = nlohmann::json::parse(last_.out);
  EXPECT_EQ(run.at("branch"), "c++ & more");
  EXPECT_EQ(run.at("time"), "2023-11-15T00:13:20Z");
  EXPECT_EQ(run.at("comparison").at("baseline").at("commit"), first);
  EXPECT_EQ(run.at("comparison").at("baseline").at("commits_back"), 2);
}

}  // namespace
}  // namespace memreuse
