#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <memreuse/memreuse.h>

#include <cmath>

#include "tests/samples/flat_samples.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using enum Result::Verdict;

Input ExampleInput(const std::string& name) {
  return {.bytes = Slurp(SourcePath("examples/" + name + ".json")), .name = name};
}
Input Safe() { return ExampleInput("residual_block"); }
Input Faulty() { return ExampleInput("residual_block_faulty"); }
Input Unplanned() { return {.bytes = "id,lower,upper,size\na,0,2,8\nb,1,3,8\nc,2,4,8\n"}; }
Input OneBuffer(int size) {
  return {.bytes = "id,lower,upper,size,offset\na,0,1," + std::to_string(size) + ",0\n"};
}
Input Model(const std::string& target) {
  return {.bytes = samples::TfliteFile(samples::ScratchModel()), .target = target};
}

TEST(RunCheck, AgreesWithCheckBytes) {
  const Result expected = CheckBytes(Faulty().bytes, {.source = Faulty().name});
  const Outcome outcome = RunCheck(Faulty());
  EXPECT_EQ(outcome.verdict, kFail);
  EXPECT_EQ(outcome.output, expected.text);
  EXPECT_EQ(outcome.findings.size(), expected.findings.size());
  EXPECT_EQ(RunCheck(Faulty(), {.format = "json"}).output, expected.json + "\n");
  EXPECT_THAT(RunCheck(Faulty(), {.format = "junit"}).output, HasSubstr("<failure"));
  EXPECT_EQ(RunCheck(Safe(), {.budgets = {{"sram", 49728}}}).verdict, kPass);
  EXPECT_EQ(RunCheck(Safe(), {.budgets = {{"sram", 49727}}}).verdict, kFail);
}

TEST(RunCheck, JudgesASeparatePlanInPlaceOfTheInputsOwn) {
  Input input = Safe();
  input.plan = Faulty().bytes;
  EXPECT_EQ(RunCheck(input).verdict, kFail);
  input.plan = "";
  EXPECT_EQ(RunCheck(input).verdict, kRefused);
}

TEST(RunCheck, HoldsTheBaselineToTheSameBudget) {
  const Outcome outcome =
      RunCheck(OneBuffer(8), {.format = "json", .budgets = {{"", 4}}, .baseline = OneBuffer(8)});
  EXPECT_EQ(outcome.verdict, kFail);
  EXPECT_THAT(outcome.output, HasSubstr(R"("old_verdict":"fail","new_verdict":"fail")"));
}

TEST(RunCheck, CountsTheRuntimesOwnNeedsOnlyForATarget) {
  const Outcome whole = RunCheck(Model("tflm"));
  ASSERT_EQ(whole.verdict, kPass) << whole.messages;
  const std::uint64_t needed = whole.runtime_arena_bytes.value_or(0);
  EXPECT_EQ(whole.arenas.at(0).size_bytes, needed);
  EXPECT_EQ(RunCheck(Model("tflm"), {.budgets = {{"", needed}}}).verdict, kPass);
  EXPECT_EQ(RunCheck(Model("tflm"), {.budgets = {{"", needed - 1}}}).verdict, kFail);
  EXPECT_EQ(RunCheck(Model(""), {.budgets = {{"", needed - 1}}}).verdict, kPass);
}

TEST(RunPlan, WritesAPlanThatPasses) {
  for (const char* format : {"json", "csv"}) {
    const Outcome outcome = RunPlan(Unplanned(), {.format = format});
    ASSERT_EQ(outcome.verdict, kPass) << outcome.messages;
    EXPECT_EQ(outcome.arenas.at(0).size_bytes, 16U);
    EXPECT_THAT(outcome.messages, HasSubstr("takes 16 bytes, the lower bound"));
    EXPECT_TRUE(RunCheck({.bytes = outcome.output, .format = format}).passed());
  }
  EXPECT_EQ(RunPlan(Unplanned(), {.planner = "bump"}).arenas.at(0).size_bytes, 24U);
}

TEST(RunPlan, WritesNothingThatExceedsTheCapacity) {
  for (const char* planner : {"tight", "bump"}) {
    const Outcome outcome =
        RunPlan(Unplanned(), {.planner = planner, .search = {.capacities = {{"", 15}}}});
    EXPECT_EQ(outcome.verdict, kFail);
    EXPECT_EQ(outcome.output, "");
    EXPECT_NE(outcome.messages, "");
  }
}

TEST(RunPlan, WritesThePlanIntoATfliteModel) {
  const Outcome planned = RunPlan(Model("tflm"), {.format = "tflite"});
  ASSERT_EQ(planned.verdict, kPass) << planned.messages;
  EXPECT_THAT(planned.output, HasSubstr("OfflineMemoryAllocation"));
  const Outcome checked = RunCheck({.bytes = planned.output, .target = "tflm", .format = "tflite"});
  EXPECT_EQ(checked.verdict, kPass);
  EXPECT_EQ(checked.runtime_arena_bytes, planned.runtime_arena_bytes);
}

TEST(RunReorder, GoesBelowWhatRunPlanCan) {
  const Input branches = {.bytes = R"({"graph": {"outputs": ["C", "D"],
    "tensors": [{"id": "A", "size": 64}, {"id": "B", "size": 64}, {"id": "C", "size": 1},
                {"id": "D", "size": 1}],
    "kernels": [{"id": "a", "outputs": ["A"]}, {"id": "b", "outputs": ["B"]},
                {"id": "c", "inputs": ["A"], "outputs": ["C"]},
                {"id": "d", "inputs": ["B"], "outputs": ["D"]}]}})"};
  EXPECT_EQ(RunPlan(branches).arenas.at(0).size_bytes, 129U);
  EXPECT_EQ(RunCheck({.bytes = RunReorder(branches).output}).arenas.at(0).size_bytes, 66U);
}

TEST(RunCompare, PassesOnlyIfSomePlannerFits) {
  const Outcome outcome = RunCompare(Unplanned(), {.format = "json"});
  EXPECT_EQ(outcome.verdict, kPass);
  EXPECT_THAT(outcome.output, HasSubstr(R"("lower_bound": 16)"));
  EXPECT_EQ(RunCompare(Unplanned(), {.search = {.capacities = {{"", 15}}}}).verdict, kFail);
}

TEST(RunFix, RepairsOnlyByTheMeansAllowed) {
  const Outcome fixed = RunFix(Faulty());
  ASSERT_EQ(fixed.verdict, kPass) << fixed.messages;
  EXPECT_THAT(fixed.messages, HasSubstr("Fixed: "));
  EXPECT_TRUE(CheckBytes(fixed.output).passed());

  const Outcome unfixed = RunFix(Faulty(), {.moves = false});
  EXPECT_EQ(unfixed.verdict, kFail);
  EXPECT_EQ(unfixed.output, "");
}

TEST(RunDiff, FailsForAFaultAndWithAGateForGrowth) {
  const Outcome grown = RunDiff(OneBuffer(8), OneBuffer(9), {.format = "json"});
  EXPECT_EQ(grown.verdict, kPass);
  EXPECT_THAT(grown.output, HasSubstr(R"("delta_bytes":1,)"));
  EXPECT_EQ(RunDiff(OneBuffer(8), OneBuffer(9), {.gate = true}).verdict, kFail);
  EXPECT_EQ(RunDiff(OneBuffer(8), OneBuffer(8), {.gate = true}).verdict, kPass);
  EXPECT_EQ(RunDiff(Safe(), Faulty()).verdict, kFail);
  EXPECT_EQ(RunDiff(Faulty(), Safe()).verdict, kPass);
}

TEST(RunDiff, NeedsABudgetsArenaOnlyInTheNewPlan) {
  const DiffRequest request = {.budgets = {{"sram", 65536}}};
  EXPECT_EQ(RunDiff(OneBuffer(8), Safe(), request).verdict, kPass);
  EXPECT_EQ(RunDiff(Safe(), OneBuffer(8), request).verdict, kRefused);
}

TEST(RunDiff, DoesNotStateAChangeInWasteThatIsUnknown) {
  const Input model = {.bytes = samples::TfliteFile(samples::NpuModel())};
  EXPECT_THAT(RunDiff(OneBuffer(8), model).output, HasSubstr("unknown  wasted by the planner"));
  EXPECT_THAT(RunDiff(model, OneBuffer(8), {.format = "markdown"}).output,
              HasSubstr("| unknown |"));
  EXPECT_THAT(RunDiff(model, model, {.format = "json"}).output,
              HasSubstr(R"("waste_known":false)"));
}

TEST(RunConvert, KeepsTheReport) {
  const Outcome outcome = RunConvert(Faulty());
  EXPECT_EQ(outcome.verdict, kPass);
  EXPECT_EQ(CheckBytes(outcome.output).json, CheckBytes(Faulty().bytes).json);
}

TEST(RunExport, ShowsTheSubmittedPlanOrAPlanners) {
  const Outcome submitted = RunExport(Faulty(), {.report = "trace", .kernels = "0:2"});
  EXPECT_EQ(submitted.verdict, kPass);
  EXPECT_THAT(submitted.output, HasSubstr("traceEvents"));
  EXPECT_THAT(submitted.messages, HasSubstr("does not pass"));

  const Outcome planned = RunExport(Faulty(), {.report = "membuf-json", .planner = "best-fit"});
  EXPECT_THAT(planned.output, HasSubstr(R"("planner": "best-fit")"));
  EXPECT_EQ(planned.messages, "");
}

TEST(Operations, RefuseWithoutThrowing) {
  const Input broken = {.bytes = "{", .name = "broken"};
  for (const Outcome& outcome :
       {RunCheck(broken), RunCheck(Safe(), {.baseline = broken}), RunPlan(broken),
        RunCompare(broken), RunFix(broken), RunDiff(broken, Safe()), RunDiff(Safe(), broken),
        RunConvert(broken), RunExport(broken, {.report = "trace"})}) {
    EXPECT_EQ(outcome.verdict, kRefused);
    EXPECT_THAT(outcome.messages, StartsWith("broken: "));
  }
  for (const Outcome& outcome : {
           RunCheck(Unplanned()),
           RunCheck(Model("tflm2")),
           RunCheck({.bytes = Safe().bytes, .target = "tflm"}),
           RunCheck(Safe(), {.format = "html"}),
           RunCheck(Safe(), {.format = "trace"}),
           RunPlan(Unplanned(), {.format = "tflite"}),
           RunPlan(Unplanned(), {.format = "yaml"}),
           RunPlan(Unplanned(), {.planner = "worst-fit"}),
           RunPlan(Unplanned(), {.search = {.time_limit_seconds = NAN}}),
           RunCompare(Unplanned(), {.format = "csv"}),
           RunCompare(Unplanned(), {.search = {.threads = 1025}}),
           RunFix(Faulty(), {.time_limit_seconds = -1}),
           RunDiff(Safe(), Safe(), {.format = "sarif"}),
           RunExport(Safe(), {}),
           RunExport(Unplanned(), {.report = "trace"}),
           RunExport(Safe(), {.report = "trace", .kernels = "900:"}),
       }) {
    EXPECT_EQ(outcome.verdict, kRefused) << outcome.output;
    EXPECT_EQ(outcome.output, "");
    EXPECT_NE(outcome.messages, "");
  }
}

}  // namespace
}  // namespace memreuse
