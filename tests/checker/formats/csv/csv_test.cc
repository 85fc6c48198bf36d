#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "checker/formats/csv/csv_writer.h"
#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "tests/support/files.h"

namespace memreuse::csv_test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string AsCsv(const Document& document) {
  std::ostringstream out;
  WriteLifetimeCsv(document, out);
  return out.str();
}

std::string Rewritten(const std::string& text) { return AsCsv(ReadInput(text)); }

TEST(CsvReader, TakesTablesAsSpreadsheetsSaveThem) {
  const std::string plain = "id,lower,upper,size,offset\na,0,2,1024,0\nb,1,3,16,1024\n";
  for (const char* text : {
           "id,lower,upper,size,offset\r\na,0,2,1024,0\r\nb,1,3,16,1024",
           "id,lower,upper,size,offset\ra,0,2,1024,0\rb,1,3,16,1024\r",
           "\xEF\xBB\xBFid,lower,upper,size,offset\na,0,2,1024,0\nb,1,3,16,1024\n",
           "id,lower,upper,size,offset\na,0E+00,2.00e+00,1.024000e+03,0\nb,1,3,1.6E+01,1024\n",
           "sep=;\nid;lower;upper;size;offset\na;0;2;1024,0;0\nb;1;3;16;1 024\n",
           "Offset\t Size \tBuffer ID\tBEGIN\tUpper\n0\t1024\ta\t0\t2\n0x400\t16.0\t b\t1\t3\n",
           "\"id\",\"lower\",upper,size,offset\n\"a\",\"0\",2,\"1,024\",0\nb,1,3,16,1024\n",
           "Plan 7, by size\n\n,id,lower,upper,size,offset,\n,a,0,2,1024,0,\n,,\n,b,1,3,16,1024\n",
           "buffer,start,end,size,offset,note\na,0,1,1024,0,\"x\ny\"\nb,1,2,16,1024,\n",
       }) {
    EXPECT_EQ(Rewritten(text), plain) << text;
  }
}

TEST(CsvReader, RefusesNamingTheLineAndTheCause) {
  const std::string header = "id,lower,upper,size,alignment,offset,gaps\n";
  const std::pair<std::string, std::string> cases[] = {
      {"start,size,upper\n1,2,3\n", "line 1: the header has no column id"},
      {"id,lower,upper,end,size\n", "name the same column"},
      {header, "no buffers"},
      {"z,0,1,8,1,0,\n" + header + "a,0,1,8,1,0,\n", "line 1: this row looks like a buffer"},
      {header + "\na,0,1,8,1,0,\na,0,1,8,1,8,\n", R"(line 4, column "id": "a" is also the id on)"},
      {header + "a,0,1,8,1,0,,9\n", "the row has 8 cells"},
      {header + "a,0,1,8\n", "the row has 4 cells"},
      {header + "a,0,1,8,1,0,\nb,0,1,8,1,8,\nTotal,0,2,16,2,8,\n", "a row of totals"},
      {header + header, "the header is repeated"},
      {header + ",0,1,8,1,0,\n", "no id"},
      {header + "a,2,1,8,1,0,\n", "before it starts"},
      {header + "a,0,1,-8,1,0,\n", "-8 is less than 0"},
      {header + "a,0,1,8,0,0,\n", "0 is less than 1"},
      {header + "a,0,1,8,1,-1,\n", "-1 is less than 0"},
      {header + "a,0,1,,1,0,\n", "the cell is empty"},
      {header + "a,0,1,1.5,1,0,\n", "not a whole number"},
      {header + "a,0,1,1.000,1,0,\n", "a fraction or thousands"},
      {header + "a,0,1,1.23E+09,1,0,\n", "rounded"},
      {header + "a,0,1,9007199254740992,1,0,\n", "beyond 2^53"},
      {header + "\"a,0,1,8,1,0,\nb,0,1,8,1,0,\n", "line 2: a quote is never closed"},
      {header + "\"a\"b,0,1,8,1,0,\n", "closing quote"},
      {header + "a,0,9,8,1,0,1-2-3\n", "is not written as"},
      {header + "a,0,9,8,1,0,3-2\n", "ends before it starts"},
      {header + "a,0,9,8,1,0,1-2@0:9\n", "past the buffer's size"},
      {header + "a,0,9,8,1,0,1-5 4-6@0:2\n", "different windows at step 4"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT([&text = text] { ReadInput(text); }, ThrowsMessage<InputError>(HasSubstr(cause)))
        << text;
  }
}

TEST(CsvReader, TheRulesJudgeGapsWindowsAndAlignment) {
  const std::pair<std::string, std::optional<Rule>> cases[] = {
      {"a,0,2,8,,0,\nb,2,4,8,,0,", std::nullopt},
      {"a,0,3,8,,0,\n\nb,2,4,8,,7,", Rule::kOverlap},
      {"a,0,3,8,,0,\nb,0,3,0,,4,", std::nullopt},
      {"a,0,10,2,,0,1-8\nb,5,15,2,,0,8-14", std::nullopt},
      {"a,0,10,2,,0,1-7\nb,5,15,2,,0,8-14", Rule::kOverlap},
      {"a,-9,0,2,,0,-8--2\nb,-8,-2,2,,0,", std::nullopt},
      {"a,0,10,2,,0,0-5@0:1\nb,0,10,2,,1,5-10@1:2", std::nullopt},
      {"a,0,10,2,,0,0-4@0:1\nb,0,10,2,,1,5-10@1:2", Rule::kOverlap},
      {"a,0,4,2,,0,0-2@0:1 2-4@1:2\nb,0,4,2,,0,0-2@1:2 2-4@0:1", std::nullopt},
      {"a,0,1,2,,0,\nb,1,2,1,2,1,", Rule::kMisaligned},
      {"a,0,1,2,,0,\nb,1,2,1,,,", Rule::kUnassigned},
  };
  for (const auto& [rows, broken] : cases) {
    const Document document = ReadInput("id,lower,upper,size,alignment,offset,gaps\n" + rows);
    const Report report = Check(document);
    EXPECT_EQ(report.ErrorCount(), broken ? 1 : 0) << rows;
    EXPECT_TRUE(!broken || report.Count(*broken) == 1) << rows;
    std::ostringstream converted;
    WriteDocument(document, converted);
    EXPECT_EQ(Check(ReadInput(converted.str())).passed, report.passed) << rows;
    EXPECT_EQ(Check(ReadInput(AsCsv(document))).passed, report.passed) << rows;
  }
}

TEST(CsvReader, InclusiveEndsMakeTouchingLivesClash) {
  const std::string rows = ",size,offset\na,0,2,8,0\nb,2,4,8,0\n";
  EXPECT_TRUE(Check(ReadInput("id,lower,upper" + rows)).passed);
  EXPECT_FALSE(Check(ReadInput("id,lower,upper" + rows, {.inclusive_ends = true})).passed);
  EXPECT_EQ(AsCsv(ReadInput("id,start,end,size,gaps\na,6,11,18,7-8\n", {.inclusive_ends = true})),
            "id,lower,upper,size,gaps\na,6,12,18,7-9\n");
}

TEST(CsvReader, SaysWhatItLeftOut) {
  const Report report = Check(ReadInput("id,lower,upper,size,offset,assignment\na,3,3,8,0,4\n"));
  EXPECT_EQ(report.Count(Rule::kUnverified), 1);
  EXPECT_THAT(report.assumptions, Contains(HasSubstr("\"assignment\" is ignored")));
}

TEST(CsvReader, DoesNotLoseAMisspeltAlignment) {
  const auto table = [](const std::string& name) {
    return "id,lower,upper,size,offset," + name + "\na,0,1,8,3,16\n";
  };
  EXPECT_EQ(Check(ReadInput(table("Align"))).Count(Rule::kMisaligned), 1);
  for (const char* name : {"alignmnet", "alignments", "allignment", "algn", "alloc_align"}) {
    EXPECT_EQ(Check(ReadInput(table(name))).Count(Rule::kUnverified), 1) << name;
  }
}

TEST(CsvWriter, KeepsEveryColumnAndOddIds) {
  const std::string text =
      "id,lower,upper,size,alignment,hint,gaps,offset\n"
      "\"a,\"\"b\"\"\",5,10,15,1,0,,1\n"
      "'=cmd(),6,12,18,2,-1,7-8 9-10@1:17,22\n"
      "\" \xC3\xA9\",0,1,4,1,-1,0-1,0\n";
  EXPECT_EQ(Rewritten(text), text);
  EXPECT_EQ(ReadInput(text).graph.tensors[1].id, "=cmd()");
  EXPECT_EQ(ReadInput("id,lower,upper,size\n\xE9,0,1,4\n").graph.tensors[0].id, "\xC3\xA9");
}

// x -> a -> b, where b may overwrite the larger a. `more` goes into the graph.
std::string Chain(const std::string& more, const std::string& plan = "{}") {
  return R"({"version": 1, "graph": {"tensors": [{"id": "x", "size": 8, "kind": "input"},
      {"id": "a", "size": 32}, {"id": "b", "size": 16, "may_overwrite": ["a"]}],
      "kernels": [{"id": "k0", "inputs": ["x"], "outputs": ["a"]},
                  {"id": "k1", "inputs": ["a"], "outputs": ["b"]}], "outputs": ["b"])" +
         more + R"(}, "plan": )" + plan + "}";
}

TEST(CsvWriter, DerivesLivesAndHandsOverWhatRunsInPlace) {
  EXPECT_EQ(Rewritten(Chain("")), "id,lower,upper,size\na,0,2,32\nb,1,3,16\n");
  const std::string in_place = Rewritten(Chain("", R"({"arenas": [{"id": "m", "alignment": 4}],
      "placements": [{"tensor": "x", "offset": 32}, {"tensor": "a", "offset": 0},
                     {"tensor": "b", "offset": 0}]})"));
  EXPECT_EQ(in_place,
            "id,lower,upper,size,alignment,gaps,offset\n"
            "x,0,2,8,4,,32\na,1,3,32,4,2-3@16:32,0\nb,2,4,16,4,,0\n");
  EXPECT_TRUE(Check(ReadInput(in_place)).passed);
}

TEST(CsvWriter, RefusesWhatRowsCannotSay) {
  const std::pair<std::string, std::string> cases[] = {
      {Chain(R"(, "contiguous": [["a", "b"]])"), "contiguous"},
      {Chain("", R"({"arenas": [{"id": "m"}, {"id": "n"}]})"), "more than one arena"},
      {R"({"version": 1, "graph": {"tensors": [{"id": "a", "size": 8}, {"id": "b", "size": 8}],
          "kernels": [{"id": "k0", "outputs": ["a"]},
                      {"id": "k1", "stream": 1, "outputs": ["b"]}]}})",
       "at the same time"},
      {R"({"version": 1, "graph": {"tensors": [{"id": "a", "size": 3, "live": []},
          {"id": "low", "size": 1, "view": {"of": "a", "offset": 0}, "live": [[0, 4]]},
          {"id": "high", "size": 1, "view": {"of": "a", "offset": 2}, "live": [[0, 4]]},
          {"id": "b", "size": 1, "live": [[1, 2]]}]}, "plan": {"placements":
          [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 1}]}})",
       "between two live views"},
  };
  for (const auto& [text, cause] : cases) {
    const Document document = ReadInput(text);
    EXPECT_THAT([&] { AsCsv(document); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST(CsvCorpus, EveryTableHasItsBuffersAndLowerBound) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/lifetimes");
  for (const auto& entry : nlohmann::json::parse(Slurp(folder / "expected.json"))) {
    const std::string sample = entry["sample"];
    Document document =
        ReadInput(Slurp(folder / sample), {.inclusive_ends = entry["inclusive_ends"]});
    EXPECT_EQ(document.graph.tensors.size(), entry["buffers"]) << sample;
    if (document.graph.tensors.size() > 6000) continue;
    if (!document.plan.placements) {
      std::vector<Placement>& stacked = document.plan.placements.emplace();
      Bytes top = 0;
      for (const Tensor& tensor : document.graph.tensors) {
        stacked.push_back({.tensor = static_cast<TensorId>(stacked.size()), .offset = top});
        top += tensor.size;
      }
    }
    const Report report = Check(document);
    EXPECT_TRUE(report.passed) << sample;
    EXPECT_EQ(report.arenas[0].lower_bound, entry["lower_bound"]) << sample;
  }
}

TEST(CsvCorpus, ABufferMovedOntoALiveNeighbourIsCaught) {
  MEMREUSE_CORPUS_OR_SKIP(file, "data/lifetimes/iree/iree_mobilebert.csv");
  const Document original = ReadInput(Slurp(file), {.inclusive_ends = true});
  const std::vector<Tensor>& tensors = original.graph.tensors;
  std::mt19937 random(5);
  for (int moves = 0; moves < 20;) {
    const std::size_t moved = random() % tensors.size();
    const std::size_t onto = random() % tensors.size();
    const StepRange a = tensors[moved].live->front();
    const StepRange b = tensors[onto].live->front();
    if (moved == onto || a.end <= b.first || b.end <= a.first) continue;
    ++moves;
    Document document = original;
    (*document.plan.placements)[moved].offset = (*document.plan.placements)[onto].offset;
    EXPECT_THAT(Check(ReadInput(AsCsv(document))).findings,
                Contains(testing::Field(&Finding::tensors, Contains(tensors[moved].id))));
  }
}

}  // namespace
}  // namespace memreuse::csv_test
