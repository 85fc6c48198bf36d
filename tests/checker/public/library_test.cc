#include <gtest/gtest.h>
#include <memreuse/memreuse.h>

#include <thread>

#include "checker/support/text.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

std::string Example(const std::string& name) { return Slurp(SourcePath("examples/" + name)); }

TEST(Library, PassesASafePlanAndMeasuresItsArena) {
  const Result result = CheckBytes(Example("residual_block.json"));
  EXPECT_TRUE(result.passed());
  EXPECT_TRUE(result.findings.empty());
  ASSERT_EQ(result.arenas.size(), 1U);
  EXPECT_EQ(result.arenas[0].id, "sram");
  EXPECT_EQ(result.arenas[0].size_bytes, 49728U);
  EXPECT_EQ(result.arenas[0].peak_live_bytes, 3 * 16384U + 576);
  EXPECT_EQ(result.arenas[0].lower_bound_bytes, 3 * 16384U + 576);
  EXPECT_EQ(result.arenas[0].capacity_bytes, 65536U);
  EXPECT_NE(result.json.find("\"pass\""), std::string::npos);
}

TEST(Library, NamesTheCulpritsOfAFaultyPlan) {
  const Result result = CheckBytes(Example("residual_block_faulty.json"), {.source = "model.json"});
  EXPECT_EQ(result.verdict, Result::Verdict::kFail);
  ASSERT_FALSE(result.findings.empty());
  const Result::Finding& finding = result.findings[0];
  EXPECT_EQ(finding.rule, "overlap");
  EXPECT_TRUE(finding.is_error);
  EXPECT_EQ(finding.tensors, (std::vector<std::string>{"conv2", "skip"}));
  EXPECT_EQ(finding.kernels, (std::vector<std::string>{"block/conv2", "block/add"}));
  EXPECT_EQ(finding.arena, "sram");
  EXPECT_EQ(finding.begin_byte, 0U);
  EXPECT_EQ(finding.end_byte, 16384U);
  EXPECT_FALSE(finding.fix.empty());
  EXPECT_NE(result.text.find("model.json"), std::string::npos);
  EXPECT_EQ(result.text.find('\x1b'), std::string::npos);
}

TEST(Library, FollowsItsOptions) {
  const std::string safe = Example("residual_block.json");
  EXPECT_TRUE(CheckBytes(safe, {.budgets = {{"sram", 49728}}}).passed());
  EXPECT_EQ(CheckBytes(safe, {.budgets = {{"", 49727}}}).findings.at(0).rule, "over-budget");

  const std::string faulty = Example("attention_faulty.json");
  EXPECT_EQ(CheckBytes(faulty, {.max_findings = 1}).findings.size(), 1U);
  EXPECT_NE(CheckBytes(faulty, {.colour = true}).text.find('\x1b'), std::string::npos);

  const std::string unverified = R"({"version": 1, "plan": {"placements": []},
    "graph": {"tensors": [], "kernels": [], "unverified": [{"reason": "a custom call"}]}})";
  EXPECT_TRUE(CheckBytes(unverified).passed());
  EXPECT_EQ(CheckBytes(unverified, {.strict = true}).verdict, Result::Verdict::kFail);

  const std::string touching = "id,lower,upper,size,offset\na,0,1,8,0\nb,1,2,8,0\n";
  EXPECT_TRUE(CheckBytes(touching).passed());
  EXPECT_EQ(CheckBytes(touching, {.inclusive_ends = true}).verdict, Result::Verdict::kFail);
}

TEST(Library, RefusesWithoutThrowing) {
  const std::string safe = Example("residual_block.json");
  for (const Result& result :
       {CheckBytes(""), CheckBytes(safe.substr(0, 500)), CheckBytes(safe, {.input_format = "none"}),
        CheckBytes(safe, {.budgets = {{"dram", 1}}})}) {
    EXPECT_EQ(result.verdict, Result::Verdict::kRefused);
    EXPECT_TRUE(result.text.starts_with("plan: ")) << result.text;
    EXPECT_EQ(result.json, "");
  }
}

TEST(Library, GivesEveryThreadTheSameReport) {
  const std::string input = Example("two_streams_faulty.json");
  std::vector<std::string> reports(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(reports.size());
    for (std::string& report : reports) {
      threads.emplace_back([&input, &report] { report = CheckBytes(input).json; });
    }
  }
  for (const std::string& report : reports) EXPECT_EQ(report, CheckBytes(input).json);
}

TEST(Library, KnowsItsVersion) { EXPECT_EQ(LibraryVersion(), Version()); }

}  // namespace
}  // namespace memreuse
