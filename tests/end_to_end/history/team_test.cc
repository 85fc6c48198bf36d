// A team's ways of merging, with a real repository, the real client and the real service.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "tests/cli/client/repository.h"
#include "tests/end_to_end/history/job.h"
#include "tests/server/harness/service.h"

namespace memreuse::team_test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;
using Lines = std::vector<std::string>;

constexpr const char* kQueue = "gh-readonly-queue/main/pr-7";

// Each commit is tagged with its name, by which the tests and the commands refer to it.
class TeamTest : public testing::Test {
 protected:
  Outcome Run(const std::string& script, Lines variables = {}) {
    variables.insert(variables.end(), {"MEMREUSE_SERVER=" + service_.url(), "MEMREUSE_PROJECT=p",
                                       "MEMREUSE_TOKEN=" + token_});
    return RunJob(repository_.Path(), variables, script);
  }
  nlohmann::json Get(const std::string& route) {
    return nlohmann::json::parse(service_.Get("/api/v1/projects/p" + route, Bearer(token_)).body);
  }

  void Name(const std::string& name, const std::string& revision = "HEAD") {
    repository_.Git({"tag", name, revision});
    names_[Id(name)] = name;
  }
  std::string Id(const std::string& name) { return repository_.Git({"rev-parse", name}); }
  void Checkout(const std::string& name) {
    repository_.Git({"checkout", "--quiet", "--detach", name});
  }
  void Commit(const std::string& name, const std::string& parent, int size, bool broken = false) {
    if (!parent.empty()) Checkout(parent);
    repository_.Write("plan.json", PlanOfSize(size, broken));
    repository_.Commit(name);
    Name(name);
  }
  void Merge(const std::string& name, const std::string& target, const std::string& source) {
    Checkout(target);
    repository_.Merge(source);
    Name(name);
  }
  void Squash(const std::string& name, const std::string& target, const std::string& source) {
    Checkout(target);
    repository_.Git({"merge", "--quiet", "--squash", source});
    repository_.Commit(name);
    Name(name);
  }

  // The exit status of a GitHub job on this commit.
  int Job(const std::string& name, const std::string& ref = "main") {
    Checkout(name);
    const Outcome outcome = Run("memreuse submit *.json --gate --allow-outage",
                                {"GITHUB_SHA=" + Id(name), "GITHUB_REF_NAME=" + ref});
    EXPECT_EQ(outcome.err, "");
    return outcome.status;
  }

  // "main C grew 500 from B: open", newest first.
  Lines Regressions(const std::string& filters = "") {
    const nlohmann::json list =
        nlohmann::json::parse(Run("memreuse regressions --format json " + filters).out);
    Lines lines;
    for (const nlohmann::json& entry : list.at("regressions")) {
      std::string line = entry.at("branch").get<std::string>() + " " +
                         names_.at(entry.at("commit")) + " " + entry.at("kind").get<std::string>();
      if (entry.at("kind") == "grew") line += " " + entry.at("delta_bytes").dump();
      const nlohmann::json& baseline = entry.at("baseline_commit");
      if (!baseline.is_null()) line += " from " + names_.at(baseline);
      lines.push_back(line + ": " + entry.at("state").get<std::string>());
    }
    return lines;
  }
  // The commits of the runs, newest first.
  std::string History(const std::string& filters = "") {
    const nlohmann::json list =
        nlohmann::json::parse(Run("memreuse history --format json " + filters).out);
    std::string text;
    for (const nlohmann::json& run : list.at("runs")) text += names_.at(run.at("commit"));
    return text;
  }
  std::string Latest() { return names_.at(Get("/series").at("series").at(0)["latest"]["commit"]); }
  int OpenCount() { return Get("/series").at("series").at(0).at("open_regressions"); }

  // A is on main. The request P adds 500 bytes, and its merge M has failed the gate.
  void OpenARequest() {
    Commit("A", "", 1000);
    Job("A");
    Commit("P", "A", 1500);
    Merge("M", "A", "P");
    EXPECT_EQ(Job("M", "wider"), 1);
  }

  RunningService service_;
  std::string token_ = service_.CreateToken("p", "write");
  client::Repository repository_;
  std::map<std::string, std::string> names_;
};

TEST_F(TeamTest, RebasedCommitsOfOneTimeAreOrderedByAncestryAsTheirJobsFinish) {
  Commit("A", "", 1000);
  Commit("old_b", "A", 900);
  Commit("old_c", "old_b", 800);
  Commit("old_d", "old_c", 800, true);
  repository_.Git({"rebase", "--quiet", "--force-rebase", "A"});
  Name("B", "HEAD~2");
  Name("C", "HEAD~1");
  Name("D");
  ASSERT_EQ(repository_.Git({"log", "-1", "--format=%ct", "B"}),
            repository_.Git({"log", "-1", "--format=%ct", "D"}));
  EXPECT_EQ(Job("D"), 1);
  for (const char* name : {"A", "C", "B"}) {
    EXPECT_EQ(Job(name), 0);
    EXPECT_EQ(Latest(), "D") << name;
    EXPECT_EQ(OpenCount(), 1) << name;
  }
  EXPECT_EQ(History(), "DCBA");
  EXPECT_EQ(Regressions(), Lines{"main D broke from C: open"});
  EXPECT_THAT(service_.Get("/api/v1/projects/p/badge.svg", Bearer(token_)).body, HasSubstr("fail"));
  EXPECT_THAT(Run("memreuse regressions").out, ContainsRegex("open +overlap\n"));
}

TEST_F(TeamTest, AFirstCommitThatArrivesLateFromAShallowCloneMendsNothing) {
  const ScratchFolder clones;
  const std::vector<std::pair<std::string, int>> sizes = {{"A", 1000}, {"B", 1000}, {"C", 1500}};
  for (const auto& [name, size] : sizes) {
    Commit(name, "", size);
    repository_.CloneShallow(1, clones.Path(name));
  }
  for (const char* name : {"C", "A", "B"}) {
    Run("cd " + clones.Path(name) + "; memreuse submit plan.json --time 2024-01-01");
  }
  EXPECT_EQ(History(), "CBA");
  EXPECT_EQ(Regressions(), Lines{"main C grew 500 from B: open"});
  EXPECT_EQ(Get("/runs").at("runs").at(2)["comparison"]["status"], "no-baseline");
}

TEST_F(TeamTest, OneMorePushToARequestDoesNotOpenTheGate) {
  const ScratchFolder events;
  Commit("A", "", 1000);
  Job("A");
  repository_.Git({"update-ref", "refs/remotes/origin/main", "A"});
  Commit("P", "A", 1500);
  Commit("Q", "P", 1500);
  const auto systems = [&](const std::string& head) {
    const nlohmann::json event = {
        {"pull_request",
         {{"head", {{"ref", "github"}, {"sha", head}}}, {"base", {{"sha", Id("A")}}}}}};
    return std::vector<Lines>{
        {"CI_COMMIT_SHA=" + head, "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=gitlab",
         "CI_MERGE_REQUEST_DIFF_BASE_SHA=" + Id("A")},
        {"GITHUB_SHA=merge", "GITHUB_EVENT_PATH=" + events.Write("event", event.dump())},
        {"JENKINS_URL=x", "GIT_COMMIT=" + head, "CHANGE_ID=7", "CHANGE_BRANCH=jenkins",
         "CHANGE_TARGET=main"}};
  };
  const auto expect_status = [&](const std::string& name, int status) {
    Checkout(name);
    for (const Lines& job : systems(Id(name))) {
      EXPECT_EQ(Run("memreuse submit plan.json --gate", job).status, status) << name << job[0];
    }
  };
  expect_status("P", 1);
  expect_status("Q", 1);
  Run("memreuse accept P");
  expect_status("Q", 0);
}

TEST_F(TeamTest, APushSaysThatAnEarlierOneOfItsBranchGrew) {
  Commit("A", "", 1000);
  Job("A");
  Commit("P", "A", 1500);
  Job("P", "wider");
  Commit("Q", "P", 1500);
  const std::string submit = "memreuse submit plan.json --gate --branch wider";
  EXPECT_THAT(Run(submit).out, HasSubstr("grew earlier on this branch, at \"" + Id("P")));
  Run("memreuse accept P");
  EXPECT_THAT(Run(submit).out, testing::Not(HasSubstr("grew earlier")));
}

TEST_F(TeamTest, ARegressionNamesItsLineFromTheRepositorysRoot) {
  repository_.Write("model.py", "x = 1\n");
  for (const int size : {1000, 1500}) {
    nlohmann::json plan = nlohmann::json::parse(PlanOfSize(size));
    plan["graph"]["kernels"][1]["location"] = {{"file", repository_.Path("model.py")}, {"line", 1}};
    repository_.Write("plan.json", plan.dump());
    repository_.Commit();
    Run("memreuse submit plan.json");
  }
  for (const char* command :
       {"submit .", "status", "regressions", "regressions --format json --causes 1",
        "regressions --format csv --causes 1"}) {
    const std::string out = Run(std::string("memreuse ") + command).out;
    EXPECT_THAT(out, HasSubstr("main grew by 500 B: model.py:1")) << command;
    EXPECT_THAT(out, testing::Not(HasSubstr("/model.py"))) << command;
  }
}

TEST_F(TeamTest, ARerunOfAnOldCommitChangesNothing) {
  Commit("A", "", 1000);
  Commit("B", "A", 1500);
  Commit("C", "B", 1000);
  for (const char* name : {"A", "B", "C"}) Job(name);
  EXPECT_EQ(Job("B"), 1);
  EXPECT_EQ(History(), "CBA");
  EXPECT_EQ(Regressions(), Lines{"main B grew 500 from A: mended"});
}

TEST_F(TeamTest, GrowthBehindAFaultyCommitSaysSo) {
  Commit("A", "", 1000);
  Commit("B", "A", 1500, true);
  Commit("C", "B", 1500);
  for (const char* name : {"A", "C", "B"}) Job(name);
  EXPECT_EQ(Regressions(), (Lines{"main C grew 500 from A: open", "main B broke from A: mended"}));
  EXPECT_THAT(Run("memreuse regressions --commit " + Id("C")).out,
              ContainsRegex("main grew by 500 B: b resized; failing commits lie between\n$"));
}

TEST_F(TeamTest, ALateAncestorTakesTheBlameAndKeepsTheNote) {
  Commit("A", "", 1000);
  Commit("B", "A", 1500);
  Commit("C", "B", 1500);
  Job("A");
  EXPECT_EQ(Job("C"), 1);
  EXPECT_EQ(Run("memreuse accept --run 2 --note 'a wider layer'").status, 0);
  EXPECT_EQ(Job("B"), 0);
  EXPECT_EQ(Regressions(), Lines{"main B grew 500 from A: accepted"});
  EXPECT_THAT(Run("memreuse regressions").out,
              ContainsRegex("accepted by token 1 .*\"a wider layer\""));
}

TEST_F(TeamTest, AnAcceptedIncreasePassesTheMergeQueue) {
  OpenARequest();
  EXPECT_EQ(Run("memreuse accept " + Id("M").substr(0, 7), {"GIT_DIR=none"}).status, 0);
  EXPECT_EQ(Job("M", "wider"), 0);
  Commit("B", "A", 1000);
  Job("B");
  Merge("dropped", "B", "P");
  EXPECT_EQ(Job("dropped", kQueue), 0);
  Merge("Q", "B", "P");
  for (const char* ref : {kQueue, "main", "v1.0"}) EXPECT_EQ(Job("Q", ref), 0) << ref;
  EXPECT_EQ(Regressions("--state open"), Lines{});
  EXPECT_EQ(Regressions("--commit Q"), Lines{"main Q grew 500 from B: accepted"});
}

TEST_F(TeamTest, ASquashMergeKeepsTheAcceptanceForThatAmountAndThatOnce) {
  OpenARequest();
  EXPECT_EQ(Run("memreuse accept --branch misspelt").status, 2);
  EXPECT_EQ(Run("memreuse status --branch wider").status, 1);
  EXPECT_EQ(Run("memreuse accept --branch wider").status, 0);
  Commit("more", "P", 1501);
  Squash("larger", "A", "more");
  EXPECT_EQ(Job("larger", kQueue), 1);
  Squash("S", "A", "P");
  EXPECT_EQ(Job("S"), 0);
  Commit("revert", "S", 1000);
  EXPECT_EQ(Job("revert"), 0);
  Commit("again", "revert", 1500);
  EXPECT_EQ(Job("again", "another"), 1);
  EXPECT_EQ(Job("again"), 1);
  EXPECT_EQ(Regressions("--branch main --state open"),
            Lines{"main again grew 500 from revert: open"});
}

TEST_F(TeamTest, OneCommitOnTheQueueOnMainAndOnATagIsOneRegression) {
  Commit("A", "", 1000);
  Commit("Q", "A", 1500);
  Job("A");
  for (const char* ref : {kQueue, "v1.0", "main"}) EXPECT_EQ(Job("Q", ref), 1) << ref;
  EXPECT_EQ(Regressions(), Lines{"main Q grew 500 from A: open"});
  EXPECT_EQ(OpenCount(), 1);
  Commit("R", "Q", 1000);
  Job("R");
  EXPECT_EQ(Regressions("--state open"), Lines{});
}

TEST_F(TeamTest, AProjectOnMasterCountsItsOpenRegressions) {
  repository_.Git({"branch", "--move", "master"});
  for (const int size : {1000, 1500}) {
    Commit(std::to_string(size), "", size);
    Run("memreuse submit plan.json");
  }
  repository_.Git({"checkout", "--quiet", "-b", "topic"});
  Commit("T", "", 2000);
  Run("memreuse submit plan.json");
  EXPECT_EQ(Get("").at("default_branch"), "master");
  EXPECT_EQ(OpenCount(), 1);
  EXPECT_EQ(Latest(), "1500");
}

TEST_F(TeamTest, TheConfigFileNamesTheServiceForEveryCommand) {
  const auto run = [&](const std::string& command) {
    return RunJob(repository_.Path(), {"MEMREUSE_TOKEN=" + token_}, "memreuse " + command);
  };
  EXPECT_THAT(run("status").err, HasSubstr("--server is required, or server in memreuse.toml"));
  repository_.Write("memreuse.toml", "server = '" + service_.url() +
                                         "'\nproject = 'p'\n[[input]]\npath = 'plan.json'\n");
  Commit("A", "", 1000);
  EXPECT_EQ(run("submit --gate").status, 0);
  Commit("B", "", 1500);
  EXPECT_EQ(run("submit --gate").status, 1);
  for (const char* command : {"history", "regressions", "accept HEAD", "status", "submit --gate"}) {
    EXPECT_EQ(run(command).status, 0) << command;
  }
  EXPECT_EQ(run("history --project other").status, 3);
}

TEST_F(TeamTest, ACommitIsLookedUpAndAcceptedSeriesBySeries) {
  repository_.Write("other.json", PlanOfSize(700, false, "other"));
  Commit("A", "", 1000);
  repository_.Write("other.json", PlanOfSize(800, false, "other"));
  Commit("B", "", 1500);
  Job("A");
  Job("B");
  const std::string id = Id("B").substr(0, 10);
  const Outcome status = Run("memreuse status " + id, {"GIT_DIR=none"});
  EXPECT_EQ(status.status, 1);
  EXPECT_THAT(status.out, HasSubstr("2 regressed"));
  EXPECT_EQ(Run("memreuse history --format csv --commit " + id + " | wc -l", {"GIT_DIR=none"}).out,
            "3\n");

  EXPECT_EQ(Run("memreuse accept").status, 2);
  EXPECT_EQ(Run("memreuse accept HEAD --run 3").status, 2);
  EXPECT_EQ(Run("memreuse accept HEAD --arena absent").status, 3);
  EXPECT_EQ(Run("memreuse accept HEAD --series ''").status, 2);
  EXPECT_EQ(Run("memreuse accept '' --branch main").status, 2);
  EXPECT_THAT(Run("memreuse accept HEAD --series other --arena main --format markdown").out,
              StartsWith("**Fail"));
  EXPECT_EQ(Regressions("--state open"), Lines{"main B grew 500 from A: open"});
  EXPECT_THAT(Run("memreuse accept HEAD --format markdown").out, StartsWith("**Pass"));
  EXPECT_EQ(Run("memreuse status").status, 0);
  EXPECT_EQ(Run("memreuse status 0123456789").status, 3);
  EXPECT_EQ(Run("memreuse regressions --commit HEAD~").err, "No regressions.\n");
  EXPECT_EQ(Run("memreuse regressions --commit 0123456789").err, "That commit has no runs.\n");
}

}  // namespace
}  // namespace memreuse::team_test
