// A commit with many plans: which series each goes to, and the one summary of them all.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/end_to_end/history/job.h"
#include "tests/server/harness/service.h"
#include "tests/support/files.h"

namespace memreuse::series_test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// Three modules named jit_step, for batches of 2, 32 and 256.
constexpr const char* kModules = R"(
  put() { mkdir -p "$2"; cp "$SHIFT"/new/module_$1* "$2"; }
  batch2() { put 0016 "$1"; }
  batch32() { put 0018 "$1"; }
  batch256() { put 0022 "$1"; }
)";

class ManyPlans : public testing::Test {
 protected:
  Outcome Job(const std::string& script) {
    return RunJob(folder_.Path(),
                  {"MEMREUSE_SERVER=" + service_.url(), "MEMREUSE_PROJECT=p", "MEMREUSE_RETRIES=0",
                   "GIT_DIR=none", "SHIFT=" + SourcePath("tests/data/series_shift").string()},
                  kModules + script);
  }

  // Each call is the next commit of one line. `script` ends in a `memreuse submit`.
  Outcome Next(const std::string& script) {
    const std::string parent = commits_ > 0 ? " --ancestors c" + std::to_string(commits_) : "";
    return Job(script + " --gate --branch main --commit c" + std::to_string(++commits_) + parent);
  }

  std::string SeriesAt(const std::string& commit) {
    return Job("memreuse history --format csv --limit 0 --commit " + commit +
               " | tail -n +2 | cut -d, -f3 | sort -u")
        .out;
  }

  RunningService service_;
  ScratchFolder folder_;
  int commits_ = 0;
};

TEST_F(ManyPlans, OneMoreCompileIsOneNewSeries) {
  EXPECT_THAT(Next("memreuse submit $SHIFT/old").out, StartsWith("Pass: 2 new"));
  const Outcome outcome = Next("memreuse submit $SHIFT/new");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, StartsWith("Pass: 1 new, 2 unchanged"));
}

TEST_F(ManyPlans, ADeletedFolderIsOneMissingSeries) {
  Next("batch2 d/a; batch32 d/b; batch256 d/c; memreuse submit d/*");
  const Outcome outcome = Next("rm -r d/a; memreuse submit d/* --format markdown");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, StartsWith("**Pass**: 1 missing, 2 unchanged"));
  EXPECT_THAT(outcome.out, HasSubstr("| missing | `a/jit_step` |"));
  EXPECT_THAT(Next("rm -r d/b; memreuse submit d/*").out,
              StartsWith("Pass: 1 missing, 1 unchanged"));
}

TEST_F(ManyPlans, TheSummarySaysWhatWasNotCompared) {
  Next("batch2 d/a; batch32 d/b; memreuse submit d");
  const std::string no_base = Next("memreuse submit d --base mian").out;
  EXPECT_THAT(no_base, HasSubstr(R"(The base "mian" has no passing run for 2 plans)"));
  EXPECT_THAT(no_base, testing::Not(HasSubstr("Compared with")));
  EXPECT_THAT(Next("memreuse submit d --base c1").out, HasSubstr(R"(Compared with "c1".)"));
  EXPECT_THAT(Next("mv d/a d/c; memreuse submit d").out,
              HasSubstr("If it is a missing one under another name"));
}

TEST_F(ManyPlans, AStandingExcessIsToldByItsBudget) {
  Next("batch32 d; memreuse submit d");
  service_.Send("PATCH", "/api/v1/projects/p", R"({"budgets": {"temp": 100}})");
  EXPECT_THAT(
      Next("memreuse submit d").out,
      testing::ContainsRegex("over budget .* \"temp\" is still over its budget of 100 bytes\n"));
}

TEST_F(ManyPlans, AChangedShapeFailsTheGate) {
  Next("batch2 d; batch32 d; memreuse submit d");
  const Outcome outcome = Next("rm -r d; batch2 d; batch256 d; memreuse submit d");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, StartsWith("Fail: 1 regressed, 1 unchanged"));
}

TEST_F(ManyPlans, AlsoIfTheJobBeforeStoredOnlySomeOfItsPlans) {
  Next("batch2 d; batch32 d; memreuse submit d");
  Next("rm -r d; batch2 d; memreuse submit d");
  EXPECT_THAT(Next("batch256 d; memreuse submit d").out,
              StartsWith("Fail: 1 regressed, 1 unchanged"));
}

TEST_F(ManyPlans, SeriesThatWereStoredWithoutSignaturesGoOn) {
  Job("batch32 a; batch256 b\n"
      "memreuse submit a/*assignment.txt --series jit_step --branch main --commit c1\n"
      "memreuse submit b/*assignment.txt --series 'jit_step#2' --branch main --commit c1");
  commits_ = 1;
  EXPECT_THAT(Next("memreuse submit $SHIFT/new").out, StartsWith("Pass: 1 new, 2 unchanged"));
  EXPECT_THAT(SeriesAt("c2"), testing::MatchesRegex("jit_step\njit_step#2\njit_step#.{6}\n|"
                                                    "jit_step\njit_step#.{6}\njit_step#2\n"));
}

TEST_F(ManyPlans, APatternThatIsLeftWithOneFileKeepsItsSeries) {
  folder_.Write("a.json", PlanOfSize(1000));
  folder_.Write("b.json", PlanOfSize(1000));
  Next("memreuse submit *.json");
  folder_.Write("b.json", PlanOfSize(1500));
  EXPECT_THAT(Next("rm a.json; memreuse submit *.json").out,
              StartsWith("Fail: 1 regressed, 1 missing\n"));
}

TEST_F(ManyPlans, HelperModulesCanBeLeftOut) {
  folder_.Write("net.json", PlanOfSize(1000));
  Next("batch2 d; memreuse submit d net.json --exclude 'jit_s*'");
  EXPECT_EQ(SeriesAt("c1"), "net\n");
}

TEST_F(ManyPlans, TheConfigurationIsEnoughForOneSummary) {
  folder_.Write("memreuse.toml", "server = '" + service_.url() + R"('
project = "zoo"
[[input]]
path = "m*.json"
series = "arm"
[[input]]
path = "kws.json"
series = "keywords"
total_budget = 1200
)");
  for (const std::string name : {"m1", "m2", "kws"}) {
    folder_.Write(name + ".json", PlanOfSize(1000, false, name));
  }
  const std::string submit = "unset MEMREUSE_SERVER MEMREUSE_PROJECT; memreuse submit";
  EXPECT_THAT(Next(submit).out, StartsWith("Pass: 3 new\n"));
  folder_.Write("m2.json", PlanOfSize(1500, false, "m2"));
  folder_.Write("kws.json", PlanOfSize(1201, false, "kws"));
  const Outcome outcome = Next(submit + " --summary summary.md");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, StartsWith("Fail: 1 failed, 1 regressed, 1 unchanged\n"));
  const std::string markdown = Slurp(folder_.Path("summary.md"));
  EXPECT_THAT(markdown, StartsWith("**Fail**: 1 failed, 1 regressed, 1 unchanged\n"));
  for (const char* part :
       {"`keywords`", "over-budget", "`arm/m2`", "900 to 1,400 bytes", "/zoo/commits/c2"}) {
    EXPECT_THAT(markdown, HasSubstr(part));
  }
  EXPECT_THAT(Job("memreuse history --project zoo --verdict fail").out, HasSubstr("keywords"));
}

}  // namespace
}  // namespace memreuse::series_test
