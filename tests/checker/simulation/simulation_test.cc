#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>

#include "checker/formats/input.h"
#include "tests/checker/simulation/comparison.h"
#include "tests/support/files.h"

namespace memreuse::simulator {
namespace {

Simulation SimulateFile(const std::filesystem::path& path) {
  return Simulate(ReadInput(Slurp(path)));
}

TEST(Simulator, GivesTheExpectedRulesOfEveryCase) {
  const std::filesystem::path cases = SourcePath("tests/data/cases");
  const auto expected = nlohmann::json::parse(Slurp(cases / "expected.json"));
  ASSERT_FALSE(expected.empty());
  for (const auto& [name, entry] : expected.items()) {
    std::set<std::string> found;
    for (const Rule rule : SimulateFile(cases / (name + ".bad.json")).broken) {
      found.emplace(RuleName(rule));
    }
    EXPECT_EQ(found, entry["rules"].get<std::set<std::string>>()) << name;
    EXPECT_EQ(Names(SimulateFile(cases / (name + ".good.json")).broken), "") << name;
  }
}

TEST(Simulator, AndCheckerFindWhatTheExamplesClaim) {
  const std::map<std::string, std::string> examples = {
      {"residual_block", ""}, {"residual_block_faulty", "overlap"},
      {"attention", ""},      {"attention_faulty", "misaligned overlap"},
      {"two_streams", ""},    {"two_streams_faulty", "race"}};
  for (const auto& [name, rules] : examples) {
    const Document document = ReadInput(Slurp(SourcePath("examples/" + name + ".json")));
    EXPECT_EQ(Names(Simulate(document).broken), rules) << name;
    EXPECT_EQ(Names(AskChecker(document).broken), rules) << name;
  }
}

}  // namespace
}  // namespace memreuse::simulator
