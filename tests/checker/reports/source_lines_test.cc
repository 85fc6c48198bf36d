#include "checker/reports/source_lines.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace memreuse::source_lines_test {
namespace {

using Lines = std::vector<std::string>;

Lines Hashes(std::string_view text) {
  Lines lines;
  for (const LineHash& line : HashLines(text))
    lines.push_back(fmt::format("{:x}:{}", line.hash, line.ordinal));
  return lines;
}

// The values are those that GitHub's upload-sarif action computes.
TEST(HashLines, AgreesWithGitHub) {
  EXPECT_EQ(Hashes(""), Lines{"c129715d7a2bc9a3:1"});
  const Lines four = {"271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1",
                      "a23a3dc5e078b07b:1"};
  EXPECT_EQ(Hashes("a\nb\nc\nd"), four);
  EXPECT_EQ(Hashes("\ta \r\nb\r  c\r\nd"), four);
}

TEST(HashLines, NumbersEqualLines) {
  std::string text;
  for (int i = 0; i < 4; ++i) text += std::string(60, 'x') + "\n";
  const std::vector<LineHash> lines = HashLines(text);
  ASSERT_EQ(lines.size(), 5U);
  EXPECT_EQ(lines[2].hash, lines[0].hash);
  EXPECT_EQ(lines[2].ordinal, 3U);
  EXPECT_EQ(lines[0].twins, 3U);
  EXPECT_EQ(lines[3].twins, 1U);
}

TEST(QuotedLine, IsTheLineAsText) {
  const SourceFile file = {"model.py", "\uFEFFimport jax\r\n\ty = x\x1b[2J\r\n"};
  const SourceFinder find = [&](const std::string&) { return &file; };
  EXPECT_EQ(QuotedLine({"model.py", 1}, find), "1 | import jax");
  EXPECT_EQ(QuotedLine({"model.py", 2}, find), "2 | y = x\\u001b[2J");
  for (const std::uint64_t line : {0, 3, 4}) EXPECT_EQ(QuotedLine({"model.py", line}, find), "");
  EXPECT_EQ(QuotedLine({"model.py", 1}, {}), "");
}

}  // namespace
}  // namespace memreuse::source_lines_test
