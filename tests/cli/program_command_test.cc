// What `plan`, `fix` and `convert` write for an ExecuTorch program.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/samples/flat_samples.h"
#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::samples::program_command_test {
namespace {

using testing::HasSubstr;

TEST(ProgramOutput, APlanOrARepairIsWrittenBack) {
  const ScratchFolder folder;
  PteMethod method = TwoConds();
  method.tensor(7).offset = 64;
  const std::string faulty = folder.Write("faulty.bpte", BundledFile(PteFile({method})));
  EXPECT_EQ(RunMemreuse({"fix", faulty, "-o", folder.Path("fixed.bpte")}).status, 0);
  EXPECT_EQ(RunMemreuse({"check", folder.Path("fixed.bpte")}).status, 0);
  const Outcome planned = RunMemreuse({"plan", faulty, "-o", folder.Path("small.pte")});
  EXPECT_THAT(planned.err, HasSubstr("arenas take 64 bytes; they took 256"));
  EXPECT_EQ(Slurp(folder.Path("small.pte")).substr(4, 4), "ET12");
  EXPECT_EQ(RunMemreuse({"check", folder.Path("small.pte"), "--budget", "64"}).status, 0);
}

TEST(ProgramOutput, ARefusalSaysWhyAndWritesNothing) {
  const ScratchFolder folder;
  PteMethod method = MapOverRows();
  method.instructions[3] = Delegate({6, 7}, "MyNpu");
  const std::string program = folder.Write("a.pte", PteFile({method}));
  const std::string model = folder.Write("a.tflite", TfliteFile(LiteChain()));
  const struct {
    std::string input;
    const char* output;
    const char* words;
  } cases[] = {{program, "b.pte", "the delegate \"MyNpu\""},
               {program, "b.bpte", "only a bundled ExecuTorch program"},
               {program, "b.h", "came as a C array"},
               {model, "b.pte", "only an ExecuTorch program"}};
  for (const auto& [input, output, words] : cases) {
    const Outcome outcome =
        RunMemreuse({"plan", input, "--planner", "wic", "-o", folder.Path(output)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_FALSE(std::filesystem::exists(folder.Path(output)));
  }
}

}  // namespace
}  // namespace memreuse::samples::program_command_test
