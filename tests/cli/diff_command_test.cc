#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/history/job.h"
#include "tests/support/files.h"

namespace memreuse::diff_command_test {
namespace {

using testing::HasSubstr;

class DiffCommand : public testing::Test {
 protected:
  DiffCommand() {
    folder_.Write("small.json", PlanOfSize(1000));
    folder_.Write("large.json", PlanOfSize(1500));
    folder_.Write("broken.json", PlanOfSize(1000, true));
    folder_.Write("cut.json", "{");
  }
  Outcome Diff(const std::string& arguments) {
    return RunJob(folder_.Path(), {}, "memreuse diff " + arguments);
  }

  ScratchFolder folder_;
};

TEST_F(DiffCommand, TheStatusFollowsTheNewPlanAndTheGate) {
  const std::vector<std::pair<std::string, int>> cases = {
      {"small.json large.json", 0},
      {"small.json large.json --gate", 1},
      {"large.json small.json --gate", 0},
      {"small.json broken.json", 1},
      {"broken.json small.json", 0},
      {"small.json large.json --budget 1200", 1},
      {"small.json", 2},
      {"- -", 2}};
  for (const auto& [arguments, status] : cases) {
    EXPECT_EQ(Diff(arguments).status, status) << arguments;
  }
}

TEST_F(DiffCommand, WritesEachFormat) {
  EXPECT_THAT(Diff("small.json - <large.json").out, HasSubstr("\"b\": 900 to 1,400 bytes"));
  EXPECT_THAT(Diff("broken.json small.json").out, HasSubstr("1 fixed finding:\n  overlap: "));
  EXPECT_THAT(Diff("small.json large.json --format json").out, HasSubstr(R"("delta_bytes":500,)"));
  EXPECT_EQ(Diff("small.json large.json --format markdown -o out.md").out, "");
  EXPECT_THAT(Slurp(folder_.Path("out.md")), HasSubstr("| `main` | 1,000 | 1,500 |"));
}

TEST_F(DiffCommand, NamesTheFileThatItCannotRead) {
  const Outcome outcome = Diff("small.json cut.json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("cut.json"));
}

}  // namespace
}  // namespace memreuse::diff_command_test
