// memreuse.toml, as `check` reads it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "tests/end_to_end/history/job.h"
#include "tests/support/files.h"

namespace memreuse::config_test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ConfigFile : public testing::Test {
 protected:
  ConfigFile() {
    std::filesystem::create_directories(folder_.Path("build/deep/er"));
    folder_.Write("build/a.json", PlanOfSize(1000, false, "a"));
    folder_.Write("build/deep/er/b.json", PlanOfSize(1500, false, "b"));
  }
  Outcome With(const std::string& config, const std::string& script = "memreuse check") const {
    folder_.Write("memreuse.toml", config);
    return RunJob(folder_.Path(), {}, script);
  }

  ScratchFolder folder_;
};

TEST_F(ConfigFile, EachInputHasItsOwnOptionsOverTheDefaultsAndUnderTheFlags) {
  const std::string config = R"(budget = 1200
[[input]]
path = "build/a.json"
[[input]]
path = "build/**/b.json"
budget = ["main=1.5KB"]
)";
  EXPECT_EQ(With(config).err, "2 inputs: 2 passed, 0 failed, 0 unreadable\n");
  EXPECT_EQ(With(config, "cd build/deep; memreuse check").status, 0);
  EXPECT_EQ(With(config, "memreuse check --budget 1200").err,
            "2 inputs: 1 passed, 1 failed, 0 unreadable\n");
  EXPECT_EQ(With(config + "total_budget = 1499").status, 1);
  EXPECT_EQ(With("budget = 999\n[[input]]\npath = 'build/a.json'").status, 1);
  EXPECT_EQ(With("nonsense", "memreuse check build/a.json").status, 0);
}

TEST_F(ConfigFile, AnInputCanBeLeftOut) {
  const std::string config = "[[input]]\npath = 'build'\nbudget = 1200\n";
  EXPECT_EQ(With(config).status, 1);
  EXPECT_EQ(With(config + "exclude = 'deep'").status, 0);
  const Outcome misspelt = With(config + "exclude = ['depe']");
  EXPECT_EQ(misspelt.status, 1);
  EXPECT_THAT(misspelt.err, HasSubstr("nothing is excluded by \"depe\""));
}

TEST_F(ConfigFile, ABaselineFolderIsAnotherCheckout) {
  std::filesystem::create_directories(folder_.Path("main/build"));
  folder_.Write("main/build/a.json", PlanOfSize(900, false, "a"));
  EXPECT_THAT(With("[[input]]\npath = 'build/**/*.json'", "memreuse check --baseline main").out,
              StartsWith("Pass, not gated: 1 regressed, 1 new\n"));
}

TEST_F(ConfigFile, IsReadAsWindowsSavesIt) {
  const std::string text = "[[input]]\r\npath = 'build/a.json'\r\nbudget = '999'\r\n";
  std::string wide = "\xff\xfe";
  for (const char letter : text) wide += {letter, '\0'};
  for (const std::string& bytes : {"\xef\xbb\xbf" + text, wide}) EXPECT_EQ(With(bytes).status, 1);
}

TEST_F(ConfigFile, AMistakeIsRefusedWithItsLine) {
  const std::string input = "[[input]]\npath = 'build/a.json'\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {input + "bugdet = 1", R"(line 3: there is no key "bugdet"; the nearest is "budget")"},
      {"[[inputs]]\npath = 'a'", R"(line 1: there is no key "inputs"; the nearest is "input")"},
      {input + "[[input]]\npath = 'out/*.pte'", R"(line 4: "out/*.pte" matches nothing)"},
      {input + "budget = '1K'", R"(line 3: "budget")"},
      {input + "budget = -1", R"(line 3: "budget")"},
      {input + "budget = 256KiB", "line 3, column"},
      {input + "strict = 'yes'", R"(line 3: "strict": it must be true or false)"},
      {input + "target = 'm4'", R"(line 3: "target": "m4" is not one of)"},
      {input + "project = 'p'", R"(line 3: "project" belongs above the first [[input]])"},
      {"token = 'x'\n" + input, "line 1: a token does not belong in this file"},
      {"[input]\npath = 'build'", "line 1: write each input as [[input]]"},
      {"[[input]]\nbudget = 1", R"(line 1: this [[input]] has no "path")"},
      {input + input, R"(line 4: "build/a.json" is already an input)"},
      {"project = 'p'", "it has no [[input]]"}};
  for (const auto& [config, message] : cases) {
    const Outcome outcome = With(config);
    EXPECT_EQ(outcome.status, 2) << config;
    EXPECT_THAT(outcome.err, HasSubstr("memreuse.toml: " + message));
  }
}

}  // namespace
}  // namespace memreuse::config_test
