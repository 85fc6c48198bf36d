// `diff` and `check --baseline` on two folders.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/end_to_end/history/job.h"
#include "tests/support/files.h"

namespace memreuse::folders_test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class TwoFolders : public testing::Test {
 protected:
  void Put(const std::string& path, const std::string& bytes) const {
    std::filesystem::create_directories(std::filesystem::path(folder_.Path(path)).parent_path());
    folder_.Write(path, bytes);
  }
  void PutBoth(const std::string& name, int old_size, int new_size) const {
    if (old_size > 0) Put("old/" + name + ".json", PlanOfSize(old_size, false, name));
    if (new_size > 0) Put("new/" + name + ".json", PlanOfSize(new_size, false, name));
  }
  Outcome Job(const std::string& script) const {
    return RunJob(folder_.Path(), {"SHIFT=" + SourcePath("tests/data/series_shift").string()},
                  script);
  }

  ScratchFolder folder_;
};

TEST_F(TwoFolders, OneRegressionAmongTwoHundredIsAShortSummary) {
  for (int i = 0; i < 200; ++i) PutBoth("m" + std::to_string(i), 1000, i == 137 ? 1500 : 1000);
  const Outcome outcome = Job("memreuse diff old new --gate --format markdown");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, StartsWith("**Fail**: 1 regressed, 199 unchanged\n"));
  EXPECT_THAT(outcome.out, HasSubstr("| **regressed** | `m137` | 1,500 |"));
  EXPECT_THAT(outcome.out, HasSubstr("900 to 1,400 bytes"));
  EXPECT_LT(outcome.out.size(), 4000);
}

TEST_F(TwoFolders, TheFirstWordIsTheExitStatus) {
  PutBoth("grown", 1000, 1500);
  PutBoth("shrunk", 1500, 1000);
  PutBoth("gone", 1000, 0);
  PutBoth("fresh", 0, 1000);
  const std::string tally = ": 1 regressed, 1 missing, 1 new, 1 improved\n";
  const Outcome ungated = Job("memreuse diff old new");
  EXPECT_EQ(ungated.status, 0);
  EXPECT_THAT(ungated.out, StartsWith("Pass, not gated" + tally));
  EXPECT_EQ(Job("memreuse check new --baseline old").out, ungated.out);
  EXPECT_THAT(Job("memreuse diff old new --gate").out, StartsWith("Fail" + tally));
  const Outcome without = Job("memreuse diff old new --gate --exclude 'gr*'");
  EXPECT_EQ(without.status, 0);
  EXPECT_THAT(without.out, StartsWith("Pass: 1 missing, 1 new, 1 improved\n"));
}

TEST_F(TwoFolders, AFaultyOrUnreadablePlanFailsWithoutTheGate) {
  PutBoth("a", 1000, 1000);
  Put("new/b.json", PlanOfSize(1000, true, "b"));
  const Outcome faulty = Job("memreuse check new --baseline old");
  EXPECT_EQ(faulty.status, 1);
  EXPECT_THAT(faulty.out, StartsWith("Fail: 1 failed, 1 unchanged\n"));
  Put("new/a.json", PlanOfSize(1000).substr(0, 50));
  const Outcome cut = Job("memreuse diff old new");
  EXPECT_EQ(cut.status, 2);
  EXPECT_THAT(cut.out, StartsWith("Fail: 1 unreadable, 1 failed\n"));
  EXPECT_EQ(Job("memreuse diff old/a.json new").status, 2);
}

TEST_F(TwoFolders, AFileWhoseGraphIsRenamedIsStillCompared) {
  Put("old/model.json", PlanOfSize(1000, false, "v1"));
  Put("new/model.json", PlanOfSize(1500, false, "v2"));
  const auto json = nlohmann::json::parse(Job("memreuse diff old new --format json").out);
  EXPECT_EQ(json.at("gate"), "fail");
  ASSERT_EQ(json.at("series").size(), 1);
  EXPECT_EQ(json["series"][0].at("status"), "regressed");
  EXPECT_EQ(json["series"][0].at("diff").at("arenas").at(0).at("delta_bytes"), 500);
}

TEST_F(TwoFolders, OneMoreCompileIsOneNewSeries) {
  EXPECT_THAT(Job("memreuse diff $SHIFT/old $SHIFT/new --gate").out,
              StartsWith("Pass: 1 new, 2 unchanged"));
}

TEST_F(TwoFolders, AChangedShapeIsComparedButTwoSingleModulesGetAWholeDiff) {
  Job("mkdir old new; cp $SHIFT/old/module_0010* old; cp $SHIFT/new/module_0022* new");
  const Outcome single = Job("memreuse diff old new --gate");
  EXPECT_EQ(single.status, 1);
  EXPECT_EQ(single.out, Job("memreuse diff old/*assignment.txt new/*assignment.txt").out);
  PutBoth("other", 1000, 1000);
  EXPECT_THAT(Job("memreuse diff old new --gate").out,
              StartsWith("Fail: 1 regressed, 1 unchanged"));
}

TEST_F(TwoFolders, GraphsArePlannedFirstAndHeldToATotalBudget) {
  for (const auto& [side, size] : {std::pair("old", 1024), std::pair("new", 2048)}) {
    nlohmann::json document = nlohmann::json::parse(PlanOfSize(size));
    document.erase("plan");
    Put(std::string(side) + "/net.json", document.dump());
  }
  EXPECT_EQ(Job("memreuse diff old new").status, 2);
  EXPECT_THAT(Job("memreuse diff old new --planner tight --gate").out,
              StartsWith("Fail: 1 regressed\n"));
  EXPECT_EQ(Job("memreuse check new/net.json --planner tight --total-budget 4KiB").status, 0);
  EXPECT_EQ(Job("memreuse check new/net.json --planner tight --total-budget 2047").status, 1);
  EXPECT_EQ(Job("memreuse diff old new --planner tight --total-budget 2047").status, 1);
}

}  // namespace
}  // namespace memreuse::folders_test
