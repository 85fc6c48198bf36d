#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::fix_command_test {
namespace {

constexpr const char* kClashingRows = "id,lower,upper,size,offset\na,0,2,64,0\nb,1,3,32,0\n";

TEST(FixCommand, RepairsEachFaultyExample) {
  const ScratchFolder folder;
  for (const std::string name : {"residual_block", "attention", "two_streams"}) {
    const Outcome fixed = RunMemreuse(
        {"fix", SourcePath("examples/" + name + "_faulty.json"), "-o", folder.Path("fixed.json")});
    EXPECT_EQ(fixed.status, 0) << fixed.err;
    EXPECT_NE(fixed.out.find("Fixed: "), std::string::npos) << fixed.out;
    EXPECT_EQ(RunMemreuse({"check", folder.Path("fixed.json")}).status, 0) << name;
  }
}

TEST(FixCommand, KeepsTheChangesOutOfADocumentOnStandardOutput) {
  const Outcome fixed = RunMemreuse({"fix", "-"}, kClashingRows);
  EXPECT_EQ(fixed.err,
            "moved \"b\" from 0 to 64\n"
            "grew arena \"main\" from 64 to 96 bytes\n"
            "Fixed: moved 1 tensor (32 B). Arena \"main\" grew by 32 bytes (50.0%).\n");
  EXPECT_EQ(RunMemreuse({"check", "-"}, fixed.out).status, 0);
}

TEST(FixCommand, WritesCsvByTheOutputsName) {
  const ScratchFolder folder;
  EXPECT_EQ(RunMemreuse({"fix", "-", "-o", folder.Path("fixed.csv")}, kClashingRows).status, 0);
  EXPECT_EQ(Slurp(folder.Path("fixed.csv")),
            "id,lower,upper,size,offset\na,0,2,64,0\nb,1,3,32,64\n");
}

TEST(FixCommand, WritesNothingIfItCannotRepair) {
  const ScratchFolder folder;
  for (const std::string option : {"--no-moves", "--budget=95"}) {
    const Outcome outcome =
        RunMemreuse({"fix", "-", option, "-o", folder.Path("fixed.json")}, kClashingRows);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.err.find("\"b\""), std::string::npos) << outcome.err;
    EXPECT_FALSE(std::filesystem::exists(folder.Path("fixed.json")));
  }
}

TEST(FixCommand, RefusesAGraphWithoutAPlanAndABadTimeLimit) {
  EXPECT_EQ(RunMemreuse({"fix", "-"}, "id,lower,upper,size\na,0,2,64\n").status, 2);
  EXPECT_EQ(RunMemreuse({"fix", "-", "--time-limit=-1"}, kClashingRows).status, 2);
}

}  // namespace
}  // namespace memreuse::fix_command_test
