// Which sharing of bytes a dump proves, refutes or leaves open.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "tests/checker/formats/xla/dumps.h"

namespace memreuse::xla {
namespace {

// `b` is written at `offset`, and `a`, which dies there, is at 0.
DumpText Overwriting(const std::string& call, const std::string& fused = "", Bytes offset = 0) {
  const std::string computation =
      "%f {\n  %x = f32[4,4]{1,0} parameter(0)\n  %y = f32[4,4]{1,0} parameter(1)\n" + fused +
      "\n}\n";
  return StraightLine({{"p", "iota()", 2, 256}, {"a", "negate(%p)", 2, 0}, {"b", call, 3, offset}},
                      fused.empty() ? "" : computation);
}

std::string Outcome(const Report& report) {
  if (!report.passed) return std::string(RuleName(report.counts.front().rule));
  return report.Count(Rule::kUnverified) > 0 ? "unverified" : "pass";
}

TEST(XlaSharing, AnInstructionIsJudgedByItsOpcode) {
  const std::map<std::string, std::string> outcomes = {
      {"add(%a, %p)", "pass"},
      {"dot(%a, %p)", "overlap"},
      {"convolution(%p, %a)", "overlap"},
      {"negate(%p)", "overlap"},
      {"transpose(%a), dimensions={1,0}", "overlap"},
      {"transpose(%a), dimensions={0,1}", "unverified"},
      {"reverse(%a), dimensions={1}", "overlap"},
      {"gather(%a, %p), slice_sizes={1,4}", "overlap"},
      {"custom-call(%a), custom_call_target=\"f\"", "unverified"},
      {"custom-call(%p, %a), output_to_operand_aliasing={{}: (1, {})}", "pass"},
      {"custom-call(%p, %a), output_to_operand_aliasing={{}: (0, {})}", "alias-address"},
      {"custom-call(%a), metadata={op_name=\"}, output_to_operand_aliasing={{}: (0, {})}\"}",
       "unverified"},
      {"dynamic-update-slice(%a, %p)", "pass"},
      {"scatter(%a, %p, %p)", "pass"},
      {"sort(%a)", "pass"},
      {"all-reduce-start(%a)", "pass"},
      {"triangular-solve(%p, %a)", "pass"},
      {"triangular-solve(%a, %p)", "unverified"},
  };
  for (const auto& [call, outcome] : outcomes) {
    const Report report = CheckText(Overwriting(call).Whole());
    if (outcome == "alias-address") {
      EXPECT_TRUE(Names(report, Rule::kAliasAddress, {"b"})) << call;
    } else {
      EXPECT_EQ(Outcome(report), outcome) << call;
    }
  }
}

TEST(XlaSharing, AFusionIsJudgedByThePathOfTheOperand) {
  const std::string f32 = " = f32[4,4]{1,0} ";
  const std::map<std::string, std::string> outcomes = {
      {"%d" + f32 + "dot(%y, %y)\nROOT %r" + f32 + "add(%d, %x)", "pass"},
      {"%t" + f32 + "tanh(%x)\nROOT %r" + f32 + "dot(%t, %y)", "overlap"},
      {"%t" + f32 + "reverse(%x)\nROOT %r" + f32 + "add(%t, %x)", "unverified"},
      {"%t = f32[4,4]{0,1} copy(%x)\nROOT %r" + f32 + "bitcast(%t)", "overlap"},
      {"%t = f32[4,4]{0,1} copy(%x)\nROOT %r" + f32 + "copy(%t)", "pass"},
      {"ROOT %r = f32[4,4]{0,1} copy(%x)", "overlap"},
      {"%t" + f32 + "transpose(%x), dimensions={1,0}\nROOT %r" + f32 + "add(%t, %x)", "overlap"},
      {"%t" + f32 + "transpose(%y), dimensions={1,0}\nROOT %r" + f32 + "add(%t, %x)", "pass"},
      {"%t" + f32 + "reverse(%x), dimensions={0}\nROOT %r" + f32 + "reverse(%t), dimensions={0}",
       "unverified"},
      {"%t = f32[8,4]{1,0} concatenate(%x, %x), dimensions={0}\n%i = s32[] replica-id()\nROOT %r" +
           f32 + "dynamic-slice(%t, %i, %i)",
       "overlap"},
      {"%s = f32[1,4]{1,0} slice(%x), slice={[3:4], [0:4]}\n"
       "%t = f32[3,4]{1,0} slice(%x), slice={[0:3], [0:4]}\nROOT %r" +
           f32 + "concatenate(%s, %t), dimensions={0}",
       "overlap"},
  };
  for (const auto& [fused, outcome] : outcomes) {
    for (const std::string kind : {"kLoop", "kCustom", "kOutput"}) {
      const DumpText dump = Overwriting("fusion(%a, %p), kind=" + kind + ", calls=%f", fused);
      EXPECT_EQ(Outcome(CheckText(dump.Whole())), outcome) << fused;
      EXPECT_TRUE(Names(CheckText(dump.WithoutModuleText()), Rule::kUnverified, {"a", "b"}));
    }
  }
}

TEST(XlaSharing, AFusedUpdateMayReadOnlyTheRowsThatItWritesOrRowsApart) {
  const std::tuple<std::string, std::string, std::string, std::string> cases[] = {
      // Rows, the first that is read, the first that is written.
      {"2", "%i", "%i", "pass"},     {"2", "%c0", "%c2", "pass"},
      {"1", "%i", "%j", "pass"},     {"2", "%c0", "%c1", "overlap"},
      {"2", "%c0", "%i", "overlap"}, {"2", "%i", "%j", "unverified"},
  };
  for (const auto& [rows, read, written, outcome] : cases) {
    const std::string fused = fmt::format(
        "%c0 = s32[] constant(0)\n%c1 = s32[] constant(1)\n%c2 = s32[] constant(2)\n"
        "%i = s32[] partition-id()\n%j = s32[] replica-id()\n"
        "%s = f32[{0},4]{{1,0}} dynamic-slice(%x, {1}, %c0)\n%n = f32[{0},4]{{1,0}} negate(%s)\n"
        "ROOT %r = f32[4,4]{{1,0}} dynamic-update-slice(%x, %n, {2}, %c0)",
        rows, read, written);
    const DumpText dump = Overwriting("fusion(%a, %p), kind=kLoop, calls=%f", fused);
    EXPECT_EQ(Outcome(CheckText(dump.Whole())), outcome) << fused;
  }
}

TEST(XlaSharing, AnUpdateInPlaceMustKeepItsOperandsAddress) {
  const DumpText dump = Overwriting(
      "fusion(%a, %p), kind=kLoop, calls=%f",
      "%c = f32[16]{0} bitcast(%x)\nROOT %r = f32[16]{0} dynamic-update-slice(%c, %y)", 64);
  EXPECT_TRUE(Names(CheckText(dump.Whole()), Rule::kAliasAddress, {"a", "b"}));
}

TEST(XlaSharing, InPlaceNeedsExactlyTheSameAddress) {
  EXPECT_EQ(Outcome(CheckText(Overwriting("negate(%a)", "", 4).Whole())), "overlap");
}

TEST(XlaSharing, TheUserCanDeclareACustomCallInPlace) {
  const DumpText dump = Overwriting("custom-call(%a), custom_call_target=\"my_relu\"");
  EXPECT_EQ(Outcome(Check(ReadInput(dump.Whole(), {.in_place_ops = {"my_relu"}}))), "pass");
}

TEST(XlaSharing, AReadAfterThePrintedRangeStillCounts) {
  for (const char* call : {"iota()", "dynamic-update-slice(%a, %a)"}) {
    const DumpText dump =
        StraightLine({{"a", "iota()", 1, 0}, {"b", call, 2, 0}, {"c", "add(%a, %b)", 3, 64}});
    EXPECT_TRUE(Names(CheckText(dump.Whole()), Rule::kOverlap, {"a", "b"})) << call;
    EXPECT_TRUE(Names(CheckText(dump.WithoutModuleText()), Rule::kOverlap, {"a", "b"})) << call;
  }
}

TEST(XlaSharing, APredicateLivesUntilItsBranchStarts) {
  const std::string text =
      Replaced(Fixture("three_files").Whole(), "compare_convert_fusion{}:17-39",
               "compare_convert_fusion{}:17-17");
  EXPECT_TRUE(Names(CheckText(Moved(text, "compare_convert_fusion", 4160)), Rule::kOverlap,
                    {"compare_convert_fusion", "copy.8"}));
}

TEST(XlaSharing, LoopCarriesAndBranchResultsKeepOneAddress) {
  const DumpText dump = Fixture("three_files");
  EXPECT_EQ(Outcome(CheckText(dump.Whole())), "pass");
  for (const char* name : {"wrapped_add", "arg_tuple.6{0}", "copy.15", "tuple.19{}"}) {
    const std::string id = std::string(name) == "tuple.19{}" ? "tuple.19" : name;
    EXPECT_TRUE(Names(CheckText(Moved(dump.Whole(), name, 4500)), Rule::kAliasAddress, {id}));
  }
  EXPECT_EQ(Outcome(CheckText(Moved(dump.WithoutModuleText(), "wrapped_add", 4500))), "unverified");
}

TEST(XlaSharing, ADonatedParameterIsItsResult) {
  const std::string text = Replaced(Fixture("one_file").Whole(), "{0}: (0, {}", "{1}: (0, {}");
  EXPECT_TRUE(Names(CheckText(text), Rule::kAliasAddress, {"custom-call"}));
}

TEST(XlaSharing, AParameterThatIsNotDonatedMustFitItsAllocation) {
  const Report report = CheckText(Moved(Fixture("three_files").Whole(), "a_0_.1", 64));
  EXPECT_TRUE(Names(report, Rule::kOutOfBounds, {"a_0_.1"}));
}

}  // namespace
}  // namespace memreuse::xla
