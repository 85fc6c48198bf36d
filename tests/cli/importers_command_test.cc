// The text formats through the real program.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::importers_command_test {
namespace {

TEST(Importers, ADumpFolderIsCheckedModuleByModule) {
  const Outcome outcome =
      RunMemreuse({"check", "--strict", SourcePath("tests/checker/formats/xla/dumps").string()});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::HasSubstr("jit_cond_in_while"));
  EXPECT_THAT(outcome.out, testing::HasSubstr("jit_kv_cache_dus"));
}

TEST(Importers, ATableWithoutOffsetsIsPlannedAndThenPasses) {
  const ScratchFolder folder;
  const std::string table = folder.Write("in.csv", "id;lower;upper;size\r\na;0;1;8\r\nb;1;2;8\r\n");
  EXPECT_THAT(RunMemreuse({"check", table}).err, testing::HasSubstr("memreuse plan"));
  const std::string planned = folder.Path("out.csv");
  ASSERT_EQ(RunMemreuse({"plan", table, "-o", planned}).status, 0);
  EXPECT_EQ(Slurp(planned), "id,lower,upper,size,offset\na,0,1,8,0\nb,1,2,8,0\n");
  EXPECT_EQ(RunMemreuse({"check", planned}).status, 0);
  EXPECT_EQ(RunMemreuse({"check", "--inclusive-ends", planned}).status, 1);
}

TEST(Importers, ExportedTensorIrReadsBackAsTheSameGraph) {
  const ScratchFolder folder;
  const auto exported = [&](const std::string& input, const std::string& name) {
    EXPECT_EQ(
        RunMemreuse({"export", input, "--report", "tensor-ir", "-o", folder.Path(name)}).status, 0);
    return folder.Path(name + "/memreuse_0.ir");
  };
  const std::string first = exported(SourcePath("examples/attention.json").string(), "first");
  EXPECT_EQ(Slurp(exported(first, "second")), Slurp(first));
}

}  // namespace
}  // namespace memreuse::importers_command_test
