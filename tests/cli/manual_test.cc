#include <gtest/gtest.h>

#include <sstream>

#include "tests/support/program.h"

namespace memreuse::manual_test {
namespace {

// What bash offers at the end of `words`, on one line.
std::string Completions(const std::string& words) {
  static const std::string script = RunMemreuse({"completion", "bash"}).out;
  const Outcome outcome =
      RunCommand({"bash", "-eu"}, script + "COMP_WORDS=(memreuse " + words + R"()
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _memreuse
    echo -n "${COMPREPLY[*]}")");
  EXPECT_EQ(outcome.err, "");
  return outcome.out;
}

TEST(Completion, OffersCommandsOptionsAndChoices) {
  EXPECT_EQ(Completions("che"), "check");
  EXPECT_EQ(Completions("--v"), "--version");
  EXPECT_EQ(Completions("check plan.json --str"), "--strict");
  EXPECT_EQ(Completions("check --format te"), "text");
  EXPECT_EQ(Completions("check --format = te"), "text");
  EXPECT_EQ(Completions("completion ''"), "bash zsh fish");
}

TEST(Completion, LeavesFileNamesToTheShell) {
  EXPECT_EQ(Completions("check ''"), "");
  EXPECT_EQ(Completions("check --strict ru"), "");
  EXPECT_EQ(Completions("completion -o ba"), "");
}

TEST(Completion, RefusesAnUnknownShell) { EXPECT_EQ(RunMemreuse({"completion", "cmd"}).status, 2); }

TEST(Manual, HasEveryCommandAndOptionThatIsCompleted) {
  std::string manual = RunMemreuse({"manual"}).out;
  EXPECT_TRUE(manual.starts_with(".TH MEMREUSE 1"));
  std::erase(manual, '\\');
  std::istringstream commands(Completions("''"));
  int options_seen = 0;
  for (std::string command; commands >> command;) {
    const std::size_t start = manual.find(".SS memreuse " + command + "\n");
    ASSERT_NE(start, std::string::npos) << command;
    const std::string section = manual.substr(start, manual.find("\n.S", start) - start);
    const std::string help = RunMemreuse({command, "--help"}).out;
    std::istringstream options(Completions(command + " --"));
    for (std::string option; options >> option; ++options_seen) {
      EXPECT_NE(help.find(option), std::string::npos) << command << ' ' << option;
      if (option == "--help") continue;
      EXPECT_NE(section.find(option), std::string::npos) << command << ' ' << option;
    }
  }
  EXPECT_GT(options_seen, 10);
}

}  // namespace
}  // namespace memreuse::manual_test
