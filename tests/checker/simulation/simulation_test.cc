#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>

#include "checker/formats/input.h"
#include "tests/checker/simulation/comparison.h"
#include "tests/support/files.h"

namespace memreuse::simulator {
namespace {

void ExpectBothFindInFile(const std::set<std::string>& rules, const std::filesystem::path& path) {
  const Document document = ReadInput(Slurp(path));
  const Simulation simulated = Simulate(document);
  std::set<std::string> found;
  for (const Rule rule : simulated.broken) found.emplace(RuleName(rule));
  EXPECT_EQ(found, rules) << path;
  EXPECT_EQ(Disagreement(simulated, AskChecker(document)), "") << path;
}

void ExpectTheRulesOfEachPair(const std::filesystem::path& cases) {
  const auto expected = nlohmann::json::parse(Slurp(cases / "expected.json"));
  ASSERT_FALSE(expected.empty());
  for (const auto& [name, entry] : expected.items()) {
    ExpectBothFindInFile(entry["rules"].get<std::set<std::string>>(), cases / (name + ".bad.json"));
    ExpectBothFindInFile({}, cases / (name + ".good.json"));
  }
}

TEST(Simulator, GivesTheExpectedRulesOfEveryCase) {
  ExpectTheRulesOfEachPair(SourcePath("tests/data/cases"));
}

TEST(SimulatorCorpus, AndCheckerFindTheFaultsOfRealKernels) {
  MEMREUSE_CORPUS_OR_SKIP(cases, "cases/kernels");
  ExpectTheRulesOfEachPair(cases);
}

TEST(SimulatorCorpus, AndCheckerFailTheDocumentsThatWereMisread) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/misread/json");
  ExpectBothFindInFile({"not-contiguous"}, folder / "contiguous_views.json");
  ExpectBothFindInFile({"misaligned"}, folder / "misaligned_view.json");
  ExpectBothFindInFile({"misaligned"}, folder / "misaligned_container.json");
  ExpectBothFindInFile({"overlap"}, folder / "quoted_id.json");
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
