// `memreuse plan` and `memreuse export`, as a user runs them.
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::plan_command_test {
namespace {

constexpr const char* kThreeKernels = R"({"version": 1, "graph": {
  "tensors": [{"id": "a", "size": 100}, {"id": "b", "size": 100}, {"id": "c", "size": 100}],
  "kernels": [{"id": "ka", "outputs": ["a"]}, {"id": "kb", "inputs": ["a"], "outputs": ["b"]},
              {"id": "kc", "inputs": ["b"], "outputs": ["c"]}], "outputs": ["c"]}})";

testing::AssertionResult Says(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "in: " << text;
}

TEST(PlanCommand, WritesAPlanThatCheckPasses) {
  const Outcome planned = RunMemreuse({"plan", "-"}, kThreeKernels);
  EXPECT_EQ(planned.status, 0);
  EXPECT_TRUE(Says(planned.err, "takes 200 bytes, the lower bound"));
  EXPECT_EQ(RunMemreuse({"check", "-"}, planned.out).status, 0);
}

TEST(PlanCommand, WritesCsvForThatExtension) {
  const ScratchFolder folder;
  const std::string csv = folder.Path("plan.CSV");
  EXPECT_EQ(RunMemreuse({"plan", "-", "--planner", "bump", "-o", csv}, kThreeKernels).status, 0);
  EXPECT_TRUE(Slurp(csv).starts_with("id,"));
  EXPECT_EQ(RunMemreuse({"check", csv}).status, 0);
}

TEST(PlanCommand, FailsAndWritesNothingIfThePlanDoesNotFit) {
  const ScratchFolder folder;
  const Outcome outcome = RunMemreuse(
      {"plan", "-", "--planner", "bump", "--capacity", "main=250", "-o", folder.Path("out.json")},
      kThreeKernels);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Says(outcome.err, "holds 250 bytes, but bump needs 300"));
  EXPECT_FALSE(std::filesystem::exists(folder.Path("out.json")));
}

TEST(PlanCommand, SaysThatBufferPoolChangedTheGraph) {
  const Outcome outcome =
      RunMemreuse({"plan", SourcePath("examples/prefetch.json"), "--planner", "buffer-pool"});
  EXPECT_TRUE(Says(outcome.err, "The graph changed"));
  EXPECT_EQ(RunMemreuse({"check", "-"}, outcome.out).status, 0);
}

TEST(PlanCommand, ComparesThePlanners) {
  const std::string submitted = RunMemreuse({"plan", "-", "--planner", "bump"}, kThreeKernels).out;
  const Outcome outcome = RunMemreuse({"plan", "-", "--compare"}, submitted);
  EXPECT_EQ(outcome.status, 0);
  for (const char* part :
       {"submitted", "50.0%", "buffer-pool", "includes its own padding", "bound is 200"}) {
    EXPECT_TRUE(Says(outcome.out, part));
  }
  EXPECT_EQ(RunMemreuse({"plan", "-", "--compare", "--capacity", "199"}, submitted).status, 1);
}

TEST(PlanCommand, RefusesWrongUsage) {
  const ScratchFolder folder;
  const std::vector<std::vector<std::string>> usages = {{"--planner", "worst-fit"},
                                                        {"--time-limit", "-1"},
                                                        {"--capacity", "lots"},
                                                        {"--capacity", "sram=1"},
                                                        {"--compare", "--planner", "wic"},
                                                        {"--format", "json"},
                                                        {"-o", folder.Path("model.tflite")}};
  for (std::vector<std::string> usage : usages) {
    usage.insert(usage.begin(), {"plan", "-"});
    EXPECT_EQ(RunMemreuse(usage, kThreeKernels).status, 2) << usage[2];
  }
}

TEST(ExportCommand, WritesEveryReportUnderItsOwnName) {
  const ScratchFolder folder;
  const Outcome outcome = RunMemreuse(
      {"export", "-", "--report", "all", "--planner", "best-fit", "-o", folder.Path("new")},
      kThreeKernels);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  for (const std::string name :
       {"memreuse_0.ir", "normal_mem.ir", "AddNewMembuf.ir", "memreuse_dependence.ir",
        "memreuse_0.json", "mem_buf_info.json", "trace.json"}) {
    EXPECT_FALSE(Slurp(folder.Path("new/" + name)).empty()) << name;
  }
  EXPECT_TRUE(Says(Slurp(folder.Path("new/mem_buf_info.ir")), "After reuse size:\t1024\n"));
}

TEST(ExportCommand, NeedsAPlanOnlyToShowOffsets) {
  EXPECT_EQ(
      RunMemreuse({"export", "-", "--report", "dependence", "--kernels", ":1"}, kThreeKernels).out,
      "[0] ka\nka\n\n\n");
  const Outcome outcome = RunMemreuse({"export", "-", "--report", "membuf"}, kThreeKernels);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(Says(outcome.err, "--planner best-fit"));
}

}  // namespace
}  // namespace memreuse::plan_command_test
