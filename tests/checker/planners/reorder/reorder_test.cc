#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/diff/diff.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/operations/plan.h"
#include "checker/planners/reorder/hidden_effects.h"
#include "checker/planners/reorder/movable.h"
#include "checker/planners/reorder/verifier.h"
#include "checker/reports/diff/diff_report.h"
#include "tests/checker/planners/sketch.h"
#include "tests/samples/flat_samples.h"
#include "tests/support/files.h"

namespace memreuse::reorder {
namespace {

using testing::HasSubstr;

PlanResult Reordered(const Document& document, std::vector<Budget> capacities = {}) {
  return RunPlanner(DefaultPlanner(), document,
                    {.capacities = std::move(capacities), .reproducible = true, .reorder = true});
}

std::string OrderIn(const PlanResult& result) {
  std::string ids;
  if (!result.document) return ids;
  for (const Kernel& kernel : result.document->graph.kernels) ids += kernel.id;
  return ids;
}

// `a` and `b` make 100 bytes each, which `c` and `d` boil down. Listed so, both are live at once.
Sketch TwoBranches() {
  Sketch sketch;
  sketch.AddTensor("w", 8, TensorKind::kState);
  for (const char* id : {"A", "B"}) sketch.AddTensor(id, 100);
  sketch.AddTensor("C", 1);
  sketch.AddTensor("D", 2);
  sketch.AddKernel("a", {}, {"A"});
  sketch.AddKernel("b", {}, {"B"});
  sketch.AddKernel("c", {"A"}, {"C"});
  sketch.AddKernel("d", {"B"}, {"D"});
  sketch.document.graph.outputs = sketch.TensorsNamed({"C", "D"});
  return sketch;
}

TEST(Reorder, GoesBelowTheListedBoundAndProvesIt) {
  const PlanResult result = Reordered(TwoBranches().document);
  EXPECT_EQ(OrderIn(result), "acbd");
  EXPECT_EQ(result.report.arenas.at(0).size, 103U);
  EXPECT_TRUE(result.proven_optimal);
  EXPECT_EQ(result.notes.at(0),
            "Moved 1 of 4 kernels: 103 bytes, against 201 in the listed order (48.8% less).");
}

TEST(Reorder, MovesNothingWhereNothingIsGained) {
  const Document best = Reordered(TwoBranches().document).document.value_or(Document());
  const std::vector<KernelId> as_good = {2, 3, 0, 1};
  EXPECT_EQ(OrderIn(Reordered(WithKernelOrder(best, as_good))), "bdac");
}

TEST(Reorder, AnUpdateWaitsForTheLastReaderOfItsBytes) {
  const auto update_at = [](Bytes offset) {
    Sketch sketch = TwoBranches();
    sketch.AddTensor("half", 4).alias = Alias{AliasKind::kView, sketch.TensorNamed("w"), 0};
    sketch.AddTensor("new", 4).alias = Alias{AliasKind::kRef, sketch.TensorNamed("w"), offset};
    std::vector<Kernel>& kernels = sketch.document.graph.kernels;
    kernels[1].inputs = sketch.TensorsNamed({"half"});
    kernels[2].outputs.push_back(sketch.TensorNamed("new"));
    kernels[3].inputs.push_back(sketch.TensorNamed("C"));
    return sketch.document;
  };
  EXPECT_EQ(OrderIn(Reordered(update_at(3))), "abcd");
  EXPECT_EQ(OrderIn(Reordered(update_at(4))), "acbd");
  const std::vector<KernelId> early = {0, 2, 1, 3};
  const std::vector<bool> hidden(4);
  EXPECT_EQ(FindChangeOfMeaning(update_at(3), WithKernelOrder(update_at(3), early), hidden),
            "kernel \"b\" would not find what it did");
  EXPECT_FALSE(FindChangeOfMeaning(update_at(4), WithKernelOrder(update_at(4), early), hidden));
}

TEST(Reorder, HiddenEffectsSyncsRegionsAndFusionHoldKernelsBack) {
  Sketch sketch = TwoBranches();
  sketch.document.graph.kernels[3].inputs.push_back(sketch.TensorNamed("C"));
  ASSERT_EQ(OrderIn(Reordered(sketch.document)), "acbd");
  std::vector<Document> held(6, sketch.document);
  held[0].graph.kernels[1].op = "aten.rand_like.default";
  held[0].graph.kernels[2].op = "HcomAllReduce";
  held[1].graph.kernels[1].opaque = held[1].graph.kernels[2].opaque = true;
  held[2].graph.syncs = {{.from = 1, .to = 2}};
  held[3].graph.regions = {{.arms = {{0, 2}}}};
  held[4].plan.fused = {{0, 1}};
  held[5].graph.kernels[1].inputs = {sketch.TensorNamed("w")};
  held[5].graph.kernels[2].inputs.push_back(sketch.TensorNamed("w"));
  held[5].graph.kernels[2].op = "LSTM";
  const std::vector<KernelId> early = {0, 2, 1, 3};
  for (const Document& document : held) {
    SCOPED_TRACE(&document - held.data());
    EXPECT_EQ(OrderIn(Reordered(document)), "abcd");
    EXPECT_TRUE(FindChangeOfMeaning(document, WithKernelOrder(document, early),
                                    FindHiddenEffects(document.graph)));
  }
  EXPECT_FALSE(Reordered(held[3]).proven_optimal);
}

TEST(Reorder, KnowsEffectsByTheirWords) {
  for (const char* op :
       {"RandomUniform", "aten.native_dropout.default", "aten.normal_.default", "all-reduce",
        "custom-call", "ASSIGN_VARIABLE", "RNNCell", "Broadcast", "rng-bit-generator", "Send"}) {
    EXPECT_TRUE(NameSuggestsEffects(op)) << op;
  }
  for (const char* op : {"", "Conv2D", "L2_NORMALIZATION", "BROADCAST_TO", "get_operand", "Group"})
    EXPECT_FALSE(NameSuggestsEffects(op)) << op;
}

TEST(Reorder, RefusesDeclaredLifetimesAndParallelExecutors) {
  Document declared = TwoBranches().document;
  declared.graph.tensors[1].live = std::vector<StepRange>{{0, 3}};
  EXPECT_THAT([&] { Reordered(declared); },
              testing::ThrowsMessage<InputError>(HasSubstr("\"A\" is only declared")));
  Document parallel = TwoBranches().document;
  parallel.graph.ordered_by.streams = false;
  EXPECT_THAT([&] { Reordered(parallel); },
              testing::ThrowsMessage<InputError>(HasSubstr("parallel executor")));
}

TEST(Reorder, SaysCannotFitOnlyOfEveryOrder) {
  Document document = TwoBranches().document;
  EXPECT_EQ(Reordered(document, {{.size = 103}}).status, PlanStatus::kPlanned);
  EXPECT_EQ(Reordered(document, {{.size = 102}}).status, PlanStatus::kCannotFit);
  document.graph.regions = {{.arms = {{0, 2}}}};
  EXPECT_EQ(Reordered(document, {{.size = 102}}).status, PlanStatus::kTooLarge);
}

TEST(Reorder, TheComparisonShowsWhatItSaves) {
  std::ostringstream table;
  WritePlannerTable(ComparePlanners(TwoBranches().document, nullptr, {}), table);
  EXPECT_THAT(table.str(), testing::ContainsRegex("--reorder +103 +-98 +-48.8%"));
}

TEST(Reorder, DiffNamesTheMoveThatMatters) {
  const Document listed = PlanNamed("tight", TwoBranches().document);
  Document reordered = Reordered(listed).document.value_or(Document());
  std::ostringstream text;
  WriteDiffText(DiffPlans(CheckedPlan(listed, {}), CheckedPlan(reordered, {})), {}, text);
  EXPECT_THAT(text.str(), HasSubstr("Only the order of the kernels changed"));
  EXPECT_THAT(text.str(),
              HasSubstr("\"b\" now runs after \"c\" (step 2, was 1): -100 bytes at the peak."));
  reordered.graph.tensors[1].size = 99;
  EXPECT_FALSE(DiffPlans(CheckedPlan(listed, {}), CheckedPlan(reordered, {})).order);
}

samples::LiteModel BranchyModel(samples::Builtin middle) {
  using enum samples::Builtin;
  return {.subgraphs =
              {{{{"x"}, {"A", -1, {640}}, {"B", -1, {640}}, {"C"}, {"y"}},
                {0},
                {4},
                {{kRelu, {0}, {1}}, {middle, {0}, {2}}, {middle, {1}, {3}}, {kAdd, {2, 3}, {4}}}}},
          .planned = false};
}

std::vector<tflite::Index> OutputsInOrder(const std::string& file) {
  const tflite::Model model = tflite::DecodeModel(file);
  std::vector<tflite::Index> outputs;
  for (const tflite::Operator& op : model.subgraphs.at(0).operators)
    outputs.push_back(op.outputs.at(0));
  return outputs;
}

TEST(Reorder, WritesAModelWithItsOperatorsInTheNewOrder) {
  const auto written = [](samples::Builtin middle) {
    const PlanResult result = Reordered(ReadInput(samples::TfliteFile(BranchyModel(middle))));
    return result.document ? result.document->runtime_model->Write() : "";
  };
  const std::string file = written(samples::kRelu);
  EXPECT_EQ(OutputsInOrder(file), (std::vector<tflite::Index>{1, 3, 2, 4}));
  const Report report = Check(ReadInput(file));
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.arenas.at(0).size, 672U);
  EXPECT_EQ(OutputsInOrder(written(samples::kCustom)), (std::vector<tflite::Index>{1, 2, 3, 4}));
}

TEST(ReorderCorpus, ReachesTheBestKnownArenasAndTheirProofs) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/graphs");
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "expected.json"))) {
    const auto sample = entry.at("sample").get<std::string>();
    SCOPED_TRACE(sample);
    const bool proven = entry.at("proven").get<bool>();
    const PlanResult result =
        RunPlanner(DefaultPlanner(), ReadInput(Slurp(folder / sample)),
                   {.time_limit_seconds = 1, .reproducible = true, .reorder = true});
    EXPECT_LE(result.report.arenas.at(0).size, entry.at("best_arena").get<Bytes>());
    EXPECT_TRUE(result.proven_optimal || !proven);
  }
}

}  // namespace
}  // namespace memreuse::reorder
