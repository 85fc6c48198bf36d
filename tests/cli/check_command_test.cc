#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::check_command_test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string Example(const std::string& name) { return SourcePath("examples/" + name + ".json"); }

TEST(CheckCommand, ExitsWithTheVerdict) {
  for (const std::string name : {"residual_block", "attention", "two_streams"}) {
    EXPECT_EQ(RunMemreuse({"check", "--strict", Example(name)}).status, 0) << name;
    EXPECT_EQ(RunMemreuse({"check", Example(name + "_faulty")}).status, 1) << name;
  }
  EXPECT_EQ(RunMemreuse({"check", "--budget", "1KiB", Example("attention")}).status, 1);
}

TEST(CheckCommand, AReportReplacesNoInput) {
  const ScratchFolder folder;
  const std::string text = Slurp(Example("attention"));
  const std::string file = folder.Write("plan.json", text);
  for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
           {"check", file, "-o", folder.Path("./plan.json")},
           {"check", Example("attention"), "--plan", file, "-o", file},
           {"check", Example("attention"), "--baseline", file, "-o", file},
           {"diff", file, Example("attention"), "-o", file}}) {
    EXPECT_THAT(RunMemreuse(arguments).err, HasSubstr("is an input"));
    EXPECT_EQ(Slurp(file), text);
  }
  EXPECT_EQ(RunCommand({"sh", "-c", R"("$0" check - -o "$1" < "$1")", ProgramPath(), file}).status,
            2);
  EXPECT_EQ(Slurp(file), text);
  EXPECT_THAT(RunMemreuse({"convert", file, "-o", file + ".gz"}).err, HasSubstr("not compressed"));
}

TEST(CheckCommand, NamesTheInputsOfJsonLines) {
  EXPECT_THAT(
      RunMemreuse({"check", "--format", "json", Example("attention"), Example("attention_faulty")})
          .err,
      testing::ContainsRegex("attention.json: pass.*attention_faulty.json: fail"));
}

TEST(CheckCommand, PrintsTheTextOfTheSnapshot) {
  const Outcome outcome = RunMemreuse({"check", "-"}, Slurp(Example("residual_block_faulty")));
  EXPECT_EQ(outcome.out, Slurp(SourcePath("tests/data/residual_block_faulty.txt")));
  EXPECT_EQ(outcome.err, "");
}

TEST(CheckCommand, RefusesWrongUsageAndBadInputOnStandardError) {
  const std::string good = Example("attention");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{}, "Usage"},
      {{"chekc"}, "the nearest is \"check\""},
      {{"check"}, "FILE is required"},
      {{"check", good, "--formt", "json"}, "--formt"},
      {{"check", good, "--format", "yaml"}, "yaml"},
      {{"check", good, "--max-findings", "-1"}, "not a whole number"},
      {{"check", good, "--budget", "lots"}, "--budget: \"lots\" is not a size"},
      {{"check", good, "--budget", "cach=1"}, "the nearest is \"cache\""},
      {{"check", good, "-o", "/no/such/folder/out"}, "cannot be written"},
      {{"check", good, "-o", "/dev/full"}, "cannot be written"},
      {{"check", good, "--plan", ""}, "name is empty"},
      {{"convert", good, "-o", "model.TFLITE"}, "only a TFLite model can be written"},
      {{"submit", good, "--server", "http://127.0.0.1:1", "--project", "p", "--time", "junk"},
       "--time: "},
      {{"history", "--server", "http://127.0.0.1:1", "--project", "p", "--since", "junk"},
       "--since: "},
      {{"check", "missing.json"}, "missing.json: cannot be read"},
      {{"check", "-"}, "<stdin>: line 1, column 11 (/graph): the JSON is cut off"},
      {{"rules", "raec"}, "the nearest is \"race\""},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = RunMemreuse(arguments, R"({"graph": )");
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(CheckCommand, GivesOneJsonLineForEachInputAndTheWorstStatus) {
  const Outcome both =
      RunMemreuse({"check", "--format", "json", Example("attention_faulty"), Example("attention")});
  EXPECT_EQ(both.status, 1);
  EXPECT_EQ(std::ranges::count(both.out, '\n'), 2);
  const Outcome mixed =
      RunMemreuse({"check", "--format", "json", "missing.json", Example("attention")});
  EXPECT_EQ(mixed.status, 2);
  EXPECT_THAT(mixed.out, HasSubstr(R"("verdict":"pass")"));
}

TEST(CheckCommand, TakesTheGraphAndThePlanFromTwoFiles) {
  const ScratchFolder folder;
  const std::string graph = folder.Write("graph.json", R"({"version": 1, "graph": {
    "tensors": [{"id": "a\u001b[2J", "size": 8}], "kernels": [{"id": "k", "outputs": ["a\u001b[2J"]}]}})");
  EXPECT_THAT(RunMemreuse({"check", graph}).err, HasSubstr("memreuse plan"));
  const Outcome empty =
      RunMemreuse({"check", graph, "--plan", "-"}, R"({"plan": {"placements": []}})");
  EXPECT_EQ(empty.status, 1);
  EXPECT_THAT(empty.out, Not(HasSubstr("\x1b")));
  const std::string plan =
      folder.Write("plan.json", R"({"placements": [{"tensor": "a\u001b[2J", "offset": 0}]})");
  EXPECT_EQ(RunMemreuse({"check", graph, "--plan", plan}).status, 0);
}

TEST(CheckCommand, KeepsAnOldReportWhenTheInputIsRefused) {
  const ScratchFolder folder;
  const std::string report = folder.Write("report.json", "old");
  EXPECT_EQ(RunMemreuse({"check", "-", "-o", report}, "{").status, 2);
  EXPECT_EQ(Slurp(report), "old");
  EXPECT_EQ(RunMemreuse({"check", Example("attention"), "--format", "json", "-o", report}).status,
            0);
  EXPECT_THAT(Slurp(report), StartsWith(R"({"version":1)"));
}

TEST(CheckCommand, WritesAPageWhosePolicyComesBeforeAnyScript) {
  const std::string html = RunMemreuse({"check", Example("attention"), "--format", "html"}).out;
  EXPECT_THAT(html, HasSubstr(R"(data-verdict="pass")"));
  EXPECT_LT(html.find("default-src 'none'"), html.find("<script"));
  EXPECT_TRUE(html.ends_with("</html>\n"));
}

TEST(CheckCommand, ShowsTheChangeFromABaselineAndKeepsItsOwnVerdict) {
  const Outcome outcome = RunMemreuse({"check", Example("attention"), "--baseline",
                                       Example("attention_faulty"), "--format", "json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr(R"("old_verdict":"fail","new_verdict":"pass")"));
}

TEST(ConvertCommand, KeepsTheReport) {
  const std::string converted = RunMemreuse({"convert", Example("attention_faulty")}).out;
  EXPECT_EQ(RunMemreuse({"check", "-", "--format", "json"}, converted).out,
            RunMemreuse({"check", Example("attention_faulty"), "--format", "json"}).out);
  EXPECT_THAT(converted, HasSubstr("\"placements\""));
}

TEST(ConvertCommand, RefusesATableThatWouldHideAFault) {
  const ScratchFolder folder;
  const auto convert = [&](const std::string& name) {
    return RunMemreuse(
        {"convert", SourcePath("tests/data/cases/" + name), "-o", folder.Path("t.CSV")});
  };
  EXPECT_THAT(convert("workspace-maximum.bad.json").err, HasSubstr("fault, workspace-too-small"));
  EXPECT_EQ(convert("one-byte.bad.json").status, 0);
  EXPECT_EQ(RunMemreuse({"check", "--input-format", "csv", folder.Path("t.CSV")}).status, 1);
}

TEST(CheckCommand, HoldsASeparatePlanToTheArenasBesideTheGraph) {
  const ScratchFolder folder;
  const std::string graph = folder.Write("graph.json", R"({
    "graph": {"tensors": [{"id": "a", "size": 8, "live": [[0, 1]]}]},
    "plan": {"arenas": [{"id": "sram", "size": 4, "capacity": 8}]}})");
  const auto status = [&](const std::string& offset) {
    const std::string plan = R"({"placements": [{"tensor": "a", "offset": )" + offset + "}]}";
    return RunMemreuse({"check", graph, "--plan", "-"}, plan).status;
  };
  EXPECT_EQ(status("0"), 0);
  EXPECT_EQ(status("1"), 1);
}

TEST(CheckCommand, ReplacesAnOldJunitPassWithTheRefusal) {
  const ScratchFolder folder;
  const std::string report = folder.Write("report.xml", "old");
  EXPECT_EQ(RunMemreuse({"check", "-", "--format", "junit", "-o", report}, "{").status, 2);
  EXPECT_THAT(Slurp(report), HasSubstr("<error"));
}

TEST(CheckCommand, RefusesRowsAndValuesThatWouldGoUnchecked) {
  for (const std::string row : {"a,0,2,0x40,0x0", "a,0,2,64.0,0.0"}) {
    EXPECT_THAT(RunMemreuse({"check", "-"}, row + "\nid,lower,upper,size,offset\nb,0,2,64,0\n").err,
                HasSubstr("above the header"));
  }
  std::string dump;
  for (const auto& file : std::filesystem::directory_iterator(
           SourcePath("tests/checker/formats/xla/dumps/one_file"))) {
    dump += Slurp(file.path());
  }
  const std::string flag = "preallocated-temp";
  const std::size_t size = dump.rfind("size ", dump.find(flag));
  dump.replace(size, dump.find(flag) + flag.size() - size, "size 1, thread-local");
  EXPECT_THAT(RunMemreuse({"check", "-"}, dump).err, HasSubstr("thread-local allocation"));
}

TEST(RulesCommand, WritesTheManualsPageWhichIsEachRulesSnapshot) {
  EXPECT_EQ(RunMemreuse({"rules", "--format", "markdown"}).out, Slurp(SourcePath("docs/rules.md")));
  EXPECT_THAT(RunMemreuse({"rules", "race"}).out, HasSubstr("error[race]: "));
  EXPECT_THAT(RunMemreuse({"rules"}).out, HasSubstr("workspace-too-small"));
}

TEST(Program, HasHelpWithExamplesAndAVersion) {
  EXPECT_THAT(RunMemreuse({"--version"}).out, StartsWith("memreuse "));
  EXPECT_THAT(RunMemreuse({"check", "--help"}).out, HasSubstr("Examples:"));
}

}  // namespace
}  // namespace memreuse::check_command_test
