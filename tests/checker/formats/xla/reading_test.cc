// Finding, joining and refusing the files of a dump.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "checker/formats/input.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/xla/dumps.h"
#include "tests/support/files.h"

namespace memreuse::xla {
namespace {

std::string Gzipped(const std::string& text) {
  const ScratchFolder folder;
  gzFile file = gzopen(folder.Path("file.gz").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return Slurp(folder.Path("file.gz"));
}

std::string RefusalOf(const std::string& text, const ReadOptions& options = {}) {
  try {
    ReadInput(text, options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(XlaReading, KeepsTheSourcesNamesAndSteps) {
  const Document document = ReadInput(Fixture("three_files").Whole());
  EXPECT_EQ(document.graph.name, "jit_cond_in_while");
  ASSERT_EQ(document.graph.kernels.size(), 48);
  const Kernel& kernel = document.graph.kernels[42];
  EXPECT_EQ(kernel.id, "copy.12");
  EXPECT_EQ(kernel.op, "copy");
  EXPECT_EQ(document.graph.tensors[kernel.inputs.at(0)].id, "cond.18{0}");
  EXPECT_EQ(document.graph.tensors[kernel.outputs.at(0)].id, "copy.12");
}

TEST(XlaReading, ArenasAreNamedForTheirPurpose) {
  const auto arenas = [](const std::string& text) {
    std::vector<std::string> ids;
    for (const Arena& arena : ReadInput(text).plan.arenas) ids.push_back(arena.id);
    return ids;
  };
  const DumpText loop = Fixture("three_files");
  EXPECT_THAT(arenas(loop.Whole()), testing::ElementsAre("temp", "output", "output/0", "output/1"));
  EXPECT_EQ(arenas(loop.WithoutModuleText()), arenas(loop.Whole()));
  EXPECT_THAT(arenas(Fixture("one_file").Whole()),
              testing::ElementsAre("temp", "output", "output/1", "parameter/0"));
  EXPECT_THAT(arenas(Replaced(loop.Whole(), "size 4704,", "0x55d0, size 4704, color 1, new,")),
              testing::IsSupersetOf({"temp", "temp/color1"}));
}

TEST(XlaReading, FilesComeInAnyOrderAndSomeGzipped) {
  const DumpText dump = Fixture("three_files");
  const std::array files = {dump.plan[0], dump.plan[1], Gzipped(dump.plan[2]),
                            Gzipped(dump.module_text)};
  std::array order = {0, 1, 2, 3};
  do {
    std::string body;
    for (const int file : order) body += files[file];
    const Report report = CheckText(body);
    EXPECT_TRUE(report.passed);
    EXPECT_EQ(report.Count(Rule::kUnverified), 0);
  } while (std::ranges::next_permutation(order).found);
  EXPECT_THROW(ReadInput(dump.WithoutModuleText() + files[3], {.max_bytes = 30'000}),
               TooLargeError);
}

TEST(XlaReading, SaysWhatIsMissingOrDoesNotBelong) {
  const DumpText dump = Fixture("three_files");
  const std::string whole = dump.Whole();
  const std::pair<std::string, std::string> cases[] = {
      {dump.plan[0], "-buffer-assignment-values.txt and *after_optimizations-live-range.txt"},
      {dump.module_text, "-buffer-assignment.txt"},
      {whole + dump.plan[0], "comes a second time"},
      {dump.WithoutModuleText() + Fixture("one_file").module_text, "from another module"},

      {Replaced(whole, "size 4704", "size 99999999999999999999"), "larger than 2^53"},
      {Replaced(whole, "    copy.8{}:19-39\n", ""), "\"copy.8\" has no live range"},
      {Replaced(whole, "copy.8{}:19-39", "copy.8{}:19-3"), "runs backwards"},
      {Replaced(whole, "    19:copy.8\n", ""), "of the live ranges: expected \"19:\""},
      {Replaced(whole, "<62 copy.8", "<962 copy.8"), "in no allocation"},
      {Replaced(whole, "(size=4,offset=4160)", "[4160,4]"), "of the allocations: expected"},
      {Replaced(whole, "\n%region_2.2 (", "\n%region_9 ("), "\"region_2.2\" is not defined"},
      {Replaced(whole, "  wrapped_add\n  tuple.23 {0}\n", "  wrapped_add\n"),
       "\"wrapped_add\" reaches \"tuple.23\""},
      {Replaced(whole, "0:a_0_.1\n    1:a_1_.1", "0:a_1_.1\n    1:a_0_.1"),
       "another place in the module text"},
      {Replaced(whole, "size 8, constant", "size 8, constant, thread-local"), "only one of"},
      {Replaced(whole, "offset=0): f32[]", "offset=0): f64[]"), "does not fit its thread-local"},
      {Replaced(whole, "copy.8 @0", "copy.8 @1"), "has other marks"},
      {Replaced(Replaced(whole, "copy.8 @0", "copy.8 (phi) @0"), "copy.8 @0", "copy.8 (phi) @0"),
       "no control flow joins"},
      {Replaced(whole, "  %copy.14 = f32[32,32]{1,0}", "  %copy.14 = f32[32,32]{0,1}"), "differs"},
      {Replaced(whole, "  %copy.14 = ", "  ROOT %copy.14 = "), "a second ROOT"},
      {Replaced(whole, "%param_1 = f32[32,32]{1,0} parameter(1)",
                "%param_1 = f32[32,32]{1,0} parameter(0)"),
       "the number of another parameter"},
      {Replaced(whole, "%param_1 = f32[32,32]{1,0} parameter(1)",
                "%param_1 = f32[32,32]{1,0} parameter(9)"),
       "lacks parameter 1"},
      {Replaced(whole, "(%cond.18), index=1", "(%cond.18), index=2"), "does not have"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(RefusalOf(text), testing::HasSubstr(cause));
}

TEST(XlaReading, AWrongTotalIsPointedOut) {
  const Report report =
      CheckText(Replaced(Fixture("three_files").Whole(), "size 4704", "size 4705"));
  ASSERT_EQ(report.Count(Rule::kUnverified), 1);
  EXPECT_THAT(report.findings[0].message.text(), testing::HasSubstr("add up to 21,140"));
}

TEST(XlaReading, AnInstructionWithNowhereToWriteIsPointedOut) {
  const Report report =
      CheckText(Replaced(Fixture("three_files").Whole(), "get-tuple-element(%cond.18), index=0",
                         "custom-call(%copy.8)"));
  ASSERT_EQ(report.Count(Rule::kUnverified), 1);
  EXPECT_THAT(report.findings.back().message.text(), testing::HasSubstr("writes its result"));
}

// XLA's summary of the peak is the only stretch of a dump that nothing depends on.
TEST(XlaReading, AFileCutAnywhereIsRefused) {
  for (const char* name : {"one_file", "three_files"}) {
    const DumpText dump = Fixture(name);
    std::vector<std::string> files = dump.plan;
    files.push_back(dump.module_text);
    for (std::size_t cut = 0; cut < files.size(); ++cut) {
      const std::string& file = files[cut];
      std::string others;
      for (std::size_t i = 0; i < files.size(); ++i) others += i == cut ? "" : files[i];
      const std::size_t peak = file.find("\n  Live ranges at");
      const std::size_t end = peak != file.npos ? peak - 2 : file.rfind('\n', file.size() - 3);
      for (std::size_t size = 20; size < end; size += 1 + end / 23) {
        EXPECT_NE(RefusalOf(others + file.substr(0, size)), "") << name << cut << ' ' << size;
        EXPECT_NE(RefusalOf(file.substr(0, file.rfind('\n', size) + 1) + "HloModule" + others), "");
      }
    }
  }
}

TEST(XlaFiles, AnyFileOfAModuleLeadsToAllOfThem) {
  const DumpText dump = Fixture("three_files");
  const ScratchFolder folder;
  const std::string stem = "module_1.f.cpu_after_optimizations";
  const std::vector<std::string> paths = {
      folder.Write(stem + "-buffer-assignment.txt", dump.plan[0]),
      folder.Write(stem + "-buffer-assignment-values.txt", dump.plan[1]),
      folder.Write(stem + "-live-range.txt", dump.plan[2]),
      folder.Write(stem + ".txt.gz", Gzipped(dump.module_text))};
  const std::string other = folder.Write("module_2.g-buffer-assignment.txt.gz", "");
  for (const std::string& path : paths) EXPECT_EQ(ModuleOf(path), paths[0]);
  EXPECT_EQ(ModuleOf(folder.Write("module_1.f.before_optimizations.txt", "")), std::nullopt);
  EXPECT_EQ(LoadModule(paths[0]), dump.Whole());
  EXPECT_THAT(ModulesIn(folder.Path()), testing::ElementsAre(paths[0], other));

  folder.Write(stem + ".txt.gz", "");
  EXPECT_THROW(LoadModule(paths[0]), InputError);
  folder.Write("module_3.h-live-range.txt", "");
  EXPECT_THROW(ModulesIn(folder.Path()), InputError);
}

TEST(XlaFiles, ProtosAloneAreRefusedWithTheFlagThatGivesText) {
  const std::string proto = "module_1.f.cpu_after_optimizations.hlo.pb";
  EXPECT_THAT(GroupModules({proto}).at(0).fault, testing::HasSubstr("--xla_dump_hlo_as_text"));
  const std::vector<ModuleFiles> both = GroupModules({proto, "module_1.f-buffer-assignment.txt"});
  ASSERT_EQ(both.size(), 1);
  EXPECT_EQ(both[0].fault, "");
}

}  // namespace
}  // namespace memreuse::xla
