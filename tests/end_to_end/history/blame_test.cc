// A real repository's history, through the real client and the real service.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>

#include "tests/cli/client/repository.h"
#include "tests/end_to_end/history/job.h"
#include "tests/server/harness/service.h"

namespace memreuse {
namespace {

class BlameTest : public testing::Test {
 protected:
  using Blames = std::vector<std::string>;

  Outcome Job(const std::string& script) {
    return RunJob(repository_.Path(), {"MEMREUSE_SERVER=" + service_.url(), "MEMREUSE_PROJECT=p"},
                  script);
  }

  void Commit(const std::string& name, int size, bool broken = false) {
    repository_.Write("plan.json", PlanOfSize(size, broken));
    Remember(name, repository_.Commit(name));
  }
  void Remember(const std::string& name, const std::string& id) {
    names_[id] = name;
    repository_.Git({"tag", name});
  }
  void Checkout(const std::string& name) { repository_.Git({"checkout", "--quiet", name}); }

  // "regressed from B, 1 back: exit 1"
  std::string Submit() {
    const Outcome outcome = Job("memreuse submit plan.json --gate --format json");
    EXPECT_EQ(outcome.err, "");
    const nlohmann::json comparison = nlohmann::json::parse(outcome.out).at("comparison");
    std::string text = comparison.at("status");
    if (const nlohmann::json& baseline = comparison.at("baseline"); !baseline.is_null()) {
      text += " from " + names_.at(baseline.at("commit")) + ", " +
              baseline.at("commits_back").dump() + " back";
    }
    return text + ": exit " + std::to_string(outcome.status);
  }

  // "main M grew by 500 from C", newest first.
  Blames Regressions(const std::string& filters = "") {
    const Outcome outcome = Job("memreuse regressions --format json " + filters);
    const nlohmann::json list = nlohmann::json::parse(outcome.out);
    Blames blames;
    for (const nlohmann::json& entry : list.at("regressions")) {
      std::string text = entry.at("branch").get<std::string>() + " " +
                         names_.at(entry.at("commit")) + " " + entry.at("kind").get<std::string>();
      if (entry.at("kind") == "grew") text += " by " + entry.at("delta_bytes").dump();
      text += " from " + names_.at(entry.at("baseline_commit"));
      if (!entry.at("mended").is_null())
        text += ", mended by " + names_.at(entry["mended"]["commit"]);
      blames.push_back(text);
    }
    return blames;
  }

  void ForkAndMerge() {
    Commit("A", 1000);
    EXPECT_EQ(Submit(), "no-baseline: exit 0");
    repository_.Git({"checkout", "--quiet", "-b", "feature"});
    Commit("F1", 1500);
    EXPECT_EQ(Submit(), "regressed from A, 1 back: exit 1");
    Checkout("main");
    Commit("B", 1000);
    EXPECT_EQ(Submit(), "unchanged from A, 1 back: exit 0");
    Checkout("feature");
    Commit("F2", 1500);
    EXPECT_EQ(Submit(), "unchanged from F1, 1 back: exit 0");
    Checkout("main");
    Remember("M", repository_.Merge("feature"));
    EXPECT_EQ(Submit(), "regressed from B, 1 back: exit 1");
    EXPECT_EQ(Regressions(),
              (Blames{"main M grew by 500 from B", "feature F1 grew by 500 from A"}));
  }

  void SkipACommitAndUploadItLater() {
    Commit("S", 2000);
    Commit("T", 2000);
    EXPECT_EQ(Submit(), "regressed from M, 2 back: exit 1");
    EXPECT_EQ(Regressions("--limit 1"), Blames{"main T grew by 500 from M"});
    Checkout("S");
    EXPECT_EQ(Submit(), "regressed from M, 1 back: exit 1");
    Checkout("main");
    EXPECT_EQ(Regressions("--limit 1"), Blames{"main S grew by 500 from M"});
    EXPECT_EQ(Submit(), "unchanged from S, 1 back: exit 0");
  }

  void BreakAndMend() {
    Commit("X1", 2000, true);
    EXPECT_EQ(Submit(), "failed from T, 1 back: exit 1");
    Commit("X2", 2000, true);
    EXPECT_EQ(Submit(), "failed from T, 2 back: exit 1");
    EXPECT_EQ(Regressions("--kind broke"), Blames{"main X1 broke from T"});
    Commit("Y", 2000);
    EXPECT_EQ(Submit(), "unchanged from T, 3 back: exit 0");
  }

  void CreepPastARelease() {
    const nlohmann::json settings = {{"tolerance_bytes", 100},
                                     {"pinned_commit", repository_.Git({"rev-parse", "Y"})}};
    ASSERT_EQ(service_.Send("PATCH", "/api/v1/projects/p", settings.dump(), {}).status, 200);
    Commit("C1", 2040);
    EXPECT_EQ(Submit(), "unchanged from Y, 1 back: exit 0");
    Commit("C2", 2080);
    EXPECT_EQ(Submit(), "unchanged from C1, 1 back: exit 0");
    Commit("C3", 2120);
    EXPECT_EQ(Submit(), "regressed from C2, 1 back: exit 1");
    Commit("C4", 2160);
    Submit();
  }

  RunningService service_;
  client::Repository repository_;
  std::map<std::string, std::string> names_;
};

TEST_F(BlameTest, EachRegressionFallsOnTheCommitThatMadeIt) {
  ForkAndMerge();
  SkipACommitAndUploadItLater();
  BreakAndMend();
  CreepPastARelease();
  EXPECT_EQ(Regressions(), (Blames{"main C3 grew by 120 from Y",
                                   "main X1 broke from T, mended by Y", "main S grew by 500 from M",
                                   "main M grew by 500 from B", "feature F1 grew by 500 from A"}));

  const auto brief = [&](const std::string& name) {
    return repository_.Git({"rev-parse", name}).substr(0, 10);
  };
  EXPECT_THAT(
      Job("memreuse regressions --state mended").out,
      testing::ContainsRegex("^RUN +TIME +SERIES .*\n +[0-9]+ .* net +main +" + brief("X1") +
                             " +broke .* mended by " + brief("Y") + " +overlap\n$"));
  EXPECT_THAT(Job("memreuse history --commit M").out,
              testing::ContainsRegex(brief("M") + " +pass +1,500 +1,500 +\\+500 +" + brief("B") +
                                     " +regressed\n$"));
  EXPECT_EQ(Job("memreuse history --branch feature --format csv | cut -d, -f6,7,9-12").out,
            "verdict,status,arena,size,lower_bound,delta_bytes\n"
            "pass,unchanged,main,1500,1500,0\npass,regressed,main,1500,1500,500\n");
  EXPECT_EQ(Job("memreuse regressions --limit 1 --format csv | cut -d, -f6-8,11,13").out,
            "kind,arena,delta_bytes,against,state\ngrew,main,120,pinned,open\n");
  EXPECT_EQ(Job("memreuse history --limit 0 --format csv | wc -l").out, "15\n");
}

}  // namespace
}  // namespace memreuse
