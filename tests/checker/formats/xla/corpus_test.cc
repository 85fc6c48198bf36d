// Every real dump against its manifest, and with one buffer moved.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/formats/xla/assignment.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/xla/dumps.h"
#include "tests/support/files.h"

namespace memreuse::xla {
namespace {

// Pairs in one allocation whose printed ranges overlap by more than a step.
std::vector<std::pair<const Value*, const Value*>> LiveTogether(const Assignment& assignment) {
  std::vector<std::pair<const Value*, const Value*>> pairs;
  for (const Allocation& allocation : assignment.allocations) {
    for (const TensorId first : allocation.values) {
      for (const TensorId second : allocation.values) {
        const Value& a = assignment.values[first];
        const Value& b = assignment.values[second];
        if (first == second || a.size == 0 || b.size == 0 || pairs.size() == 10'000) continue;
        if (std::max(a.range->first, b.range->first) < std::min(a.range->last, b.range->last)) {
          pairs.emplace_back(&a, &b);
        }
      }
    }
  }
  return pairs;
}

void ExpectMovesCaught(const DumpText& dump, const Document& document, int moves) {
  const std::string plan = dump.WithoutModuleText();
  const Assignment assignment = ParseAssignment(SplitParts(plan));
  const auto pairs = LiveTogether(assignment);
  std::mt19937 random(document.graph.tensors.size());
  for (int i = 0; i < moves && !pairs.empty(); ++i) {
    const auto [moved, onto] = pairs[random() % pairs.size()];
    const bool table = moved->origin.index.empty() && moved->shape.starts_with('(');
    const std::string text = Moved(dump.Whole(), moved->Id() + (table ? "{}" : ""), onto->offset);
    const Report report = CheckText(text);
    EXPECT_TRUE(Names(report, Rule::kOverlap, {moved->Id()}) ||
                Names(report, Rule::kAliasAddress, {moved->Id()}))
        << moved->Id() << " onto " << onto->Id();
  }
}

TEST(XlaMoves, ABufferMovedOntoALiveNeighbourIsCaught) {
  const DumpText dump = Fixture("three_files");
  ExpectMovesCaught(dump, ReadInput(dump.Whole()), 25);
}

TEST(XlaCorpus, ValidDumpsPassInFullAndFailWithABufferMoved) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/xla");
  for (const auto& entry : nlohmann::json::parse(Slurp(folder / "manifest.json"))) {
    if (entry["verdict"] != "valid") continue;
    const std::string sample = entry["sample"];
    SCOPED_TRACE(sample);
    const DumpText dump = ReadDumpFolder(folder / sample);
    const Document document = ReadInput(dump.Whole());
    const Report report = Check(document);
    EXPECT_TRUE(report.passed) << report.findings.front().message.text();
    EXPECT_EQ(report.WarningCount(), 0);
    EXPECT_EQ(report.totals.kernels, entry["instructions"]);
    EXPECT_EQ(report.arenas[0].id, "temp");
    EXPECT_EQ(report.arenas[0].size, entry["arena_bytes"]);
    EXPECT_GE(report.arenas[0].lower_bound, entry["max_live"]);
    EXPECT_LE(report.arenas[0].peak_live, report.arenas[0].size);
    ExpectMovesCaught(dump, document, 1);
    if (document.graph.kernels.size() > 1000) continue;

    EXPECT_TRUE(CheckText(dump.WithoutModuleText()).passed);
    std::ostringstream converted;
    WriteDocument(document, converted);
    const Report again = CheckText(converted.str());
    EXPECT_TRUE(again.passed);
    EXPECT_EQ(again.WarningCount(), report.WarningCount());
  }
}

TEST(XlaCorpus, CorruptedDumpsFailNamingTheirTensors) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/xla/corrupt");
  const std::tuple<std::string, Rule, std::vector<std::string>> cases[] = {
      {"overlap", Rule::kOverlap, {"add_tanh_fusion.1", "dot.72"}},
      {"matmul_in_place", Rule::kOverlap, {"transpose_copy_fusion.11", "dot.22"}},
      {"loop_carry_split", Rule::kAliasAddress, {"while.82{2}", "arg_tuple.71{2}"}},
      {"out_of_bounds", Rule::kOutOfBounds, {"input_add_reduce_fusion.1"}},
  };
  for (const auto& [sample, rule, tensors] : cases) {
    const DumpText dump = ReadDumpFolder(folder / sample);
    std::ostringstream converted;
    WriteDocument(ReadInput(dump.Whole()), converted);
    for (const std::string& text : {dump.Whole(), converted.str()}) {
      const Report report = CheckText(text);
      EXPECT_TRUE(Names(report, rule, tensors)) << sample;
      EXPECT_EQ(report.ErrorCount(), 1) << sample;
    }
    EXPECT_EQ(CheckText(dump.WithoutModuleText()).passed, rule == Rule::kAliasAddress) << sample;
  }
}

TEST(XlaCorpus, MisplacedValuesFailByTheirRules) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/misread/xla");
  const std::pair<std::string, Rule> cases[] = {
      {"size_below_shape", Rule::kTooSmall},  {"misaligned", Rule::kMisaligned},
      {"result_in_temp", Rule::kWrongArena},  {"update_reads_itself", Rule::kOverlap},
      {"transpose_in_place", Rule::kOverlap},
  };
  for (const auto& [sample, rule] : cases) {
    const Report report = CheckText(ReadDumpFolder(folder / sample).Whole());
    EXPECT_FALSE(report.passed) << sample;
    EXPECT_GT(report.Count(rule), 0) << sample;
  }
  const auto names_flag =
      testing::ThrowsMessage<InputError>(testing::HasSubstr("--xla_dump_hlo_as_text"));
  const auto proto = folder / "proto_only/module_0000.jit_f.cpu_after_optimizations.hlo.pb";
  EXPECT_THAT([&] { ReadDumpFolder(proto.parent_path()); }, names_flag);
  EXPECT_THAT([&] { ReadInput(Slurp(proto)); }, names_flag);
}

}  // namespace
}  // namespace memreuse::xla
