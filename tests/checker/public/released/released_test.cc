// A program that was compiled against the header of release 0.1.0 runs with today's library.
// memreuse.h here is that header, and must never change.
#include <gtest/gtest.h>

#include "tests/checker/public/released/memreuse.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

TEST(ReleasedHeader, AgreesWithTheLibraryOnEveryStruct) {
  const Result result =
      CheckBytes(Slurp(SourcePath("examples/residual_block_faulty.json")),
                 {.budgets = {{"sram", 1}, {"", 2}}, .source = "old.json", .colour = true});
  EXPECT_EQ(result.verdict, Result::Verdict::kFail);
  ASSERT_GE(result.findings.size(), 2U);
  EXPECT_EQ(result.findings.front().rule, "overlap");
  EXPECT_EQ(result.findings.front().end_byte, 16384U);
  EXPECT_EQ(result.findings.back().rule, "over-budget");
  EXPECT_EQ(result.arenas.at(0).capacity_bytes, 65536U);
  EXPECT_TRUE(result.json.starts_with('{'));
  EXPECT_NE(result.text.find("old.json"), std::string::npos);
  EXPECT_NE(result.text.find('\x1b'), std::string::npos);
  EXPECT_STRNE(LibraryVersion(), "");
}

}  // namespace
}  // namespace memreuse
