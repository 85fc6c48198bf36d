// Planning and repairing TFLite models, and writing the plan into them.
#include <gmock/gmock.h>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/native/plan_file.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/operations/plan.h"
#include "checker/planners/fix/fix.h"
#include "checker/planners/planner.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::samples {
namespace {

PlanResult PlanModel(const std::string& file, const ReadOptions& read = {},
                     PlanOptions options = {}) {
  options.reproducible = true;
  return RunPlanner(DefaultPlanner(), ReadInput(file, read), options);
}

std::string FileOf(const std::optional<Document>& document) {
  return document && document->runtime_model ? document->runtime_model->Write() : "";
}

std::string Replanned(const std::string& file) { return FileOf(PlanModel(file).document); }

std::vector<std::int32_t> OffsetsIn(const std::string& file) {
  std::vector<std::int32_t> offsets;
  for (const tflite::Subgraph& subgraph : tflite::DecodeModel(file).subgraphs) {
    for (const tflite::ModelTensor& tensor : subgraph.tensors) offsets.push_back(tensor.offset);
  }
  return offsets;
}

Bytes HeadOf(const std::string& file) {
  return CheckFile(file).runtime.value_or(RuntimeArena()).head_bytes;
}

// A chain on which the runtime's planner needs 128 bytes, and 96 are enough.
LiteModel GreedyTrap() {
  return {
      .subgraphs =
          {{{{"x", -1, {48}}, {"a", -1, {32}}, {"b", -1, {32}}, {"c", -1, {64}}, {"y", -1, {16}}},
            {0},
            {4},
            {{kRelu, {0}, {1}}, {kRelu, {1}, {2}}, {kRelu, {2}, {3}}, {kRelu, {3}, {4}}}}},
      .planned = false};
}

TEST(OfflinePlan, EveryPlannersPlanReadsBackAndPasses) {
  for (const LiteModel& model : {LiteChain(kReshape), IfModel(), WhileModel(), CallOnceModel(),
                                 TwoCallsModel(), ScratchModel(), SubgraphVariableModel()}) {
    const std::string file = TfliteFile(Plain(model));
    for (const Planner& planner : Planners()) {
      SCOPED_TRACE(planner.name);
      const PlanResult result = RunPlanner(planner, ReadInput(file), {.reproducible = true});
      const std::string written = FileOf(result.document);
      EXPECT_EQ(VerdictOf(written), "pass");
      EXPECT_EQ(HeadOf(written), result.report.runtime.value_or(RuntimeArena()).head_bytes);
      EXPECT_TRUE(written.ends_with(file));
      EXPECT_EQ((written.size() - file.size()) % 16, 0U);
    }
    EXPECT_EQ(Replanned(AsCArray(file)), Replanned(file));
  }
}

TEST(OfflinePlan, TightBeatsTheRuntimesPlannerAndSaysOptimal) {
  const std::string file = TfliteFile(GreedyTrap());
  const PlanResult result = PlanModel(file);
  EXPECT_EQ(HeadOf(file), 128U);
  EXPECT_EQ(HeadOf(FileOf(result.document)), 96U);
  EXPECT_TRUE(result.proven_optimal);
  EXPECT_THAT(OffsetsIn(FileOf(result.document)), testing::Each(testing::Ge(0)));
}

TEST(OfflinePlan, WhereNothingIsGainedItSaysSoAndPlacesTheInputs) {
  const PlanResult result = PlanModel(TfliteFile(ScratchModel()));
  EXPECT_EQ(result.status, PlanStatus::kPlanned);
  EXPECT_EQ(HeadOf(FileOf(result.document)), 208U);
  EXPECT_THAT(OffsetsIn(FileOf(result.document)), testing::Each(testing::Ge(0)));
  EXPECT_THAT(result.notes, testing::Contains(testing::StartsWith("Nothing is gained")));
}

TEST(OfflinePlan, NothingIsOptimalWhileAKernelsNeedsAreUnknown) {
  const PlanResult result = PlanModel(TfliteFile(Plain(LiteChain(kCustom))));
  EXPECT_EQ(result.status, PlanStatus::kPlanned);
  EXPECT_FALSE(result.proven_optimal);
  EXPECT_THAT(result.notes, testing::Each(testing::Not(testing::HasSubstr("optimal"))));
}

TEST(OfflinePlan, WithATargetTheCapacityHoldsForTheWholeArena) {
  const std::string file = TfliteFile(ScratchModel());
  const Bytes whole = CheckFile(file).runtime.value_or(RuntimeArena()).arena_bytes;
  const auto status = [&](Bytes capacity) {
    return PlanModel(file, {.target = "tflm"}, {.capacities = {{.size = capacity}}}).status;
  };
  EXPECT_EQ(status(whole), PlanStatus::kPlanned);
  EXPECT_EQ(status(whole - 1), PlanStatus::kTooLarge);
}

TEST(OfflinePlan, TheComparisonStartsWithTheRuntimesPlanner) {
  const Document planned = ReadInput(Replanned(TfliteFile(GreedyTrap())));
  const PlannerComparison comparison = ComparePlanners(planned, nullptr, {.reproducible = true});
  EXPECT_EQ(comparison.planners.front().name, "tflm");
  EXPECT_EQ(comparison.planners.front().Size(), 128U);
  EXPECT_EQ(comparison.planners.back().Size(), 96U);
}

TEST(OfflinePlan, ItPlacesAllThatTheRuntimeWouldButVariables) {
  LiteModel model = Moved(Moved(LiteChain(), "a", -1), "y", 4);
  model.subgraphs[0].tensors.insert(model.subgraphs[0].tensors.end(),
                                    {{"unused", -1, {100}}, {.name = "v", .variable = true}});
  model.subgraphs[0].operators[0].inputs.push_back(5);
  const std::string file = TfliteFile(model);
  const std::string written = Replanned(file);
  EXPECT_EQ(written.size(), file.size());
  EXPECT_EQ(HeadOf(written), 112U);
  const auto aligned = testing::AnyOf(0, 16);
  EXPECT_THAT(OffsetsIn(written), testing::ElementsAre(aligned, aligned, aligned, -1, 0, -1));
}

TEST(OfflinePlan, TheEntryThatASubgraphsVariableIsLookedUpByStaysFree) {
  EXPECT_EQ(OffsetsIn(Replanned(TfliteFile(SubgraphVariableModel()))).at(1), -1);
}

TEST(OfflinePlan, AConvertedModelLosesTheRuntimesFiguresWithItsPlan) {
  Document converted = ReadInput(TfliteFile(GreedyTrap()));
  converted.runtime_model = nullptr;
  const Report report = RunPlanner(DefaultPlanner(), converted, {.reproducible = true}).report;
  EXPECT_FALSE(report.runtime);
  EXPECT_THAT(report.assumptions, testing::ElementsAre(testing::HasSubstr("the graph alone")));
}

TEST(OfflinePlan, TheAdviceOnABudgetKeepsTheTarget) {
  const Document document = ReadInput(TfliteFile(GreedyTrap()), {.target = "tflm"});
  const Bytes budget = Check(document).arenas.at(0).size - 1;
  EXPECT_THAT(Check(document, {.budgets = {{.size = budget}}}).findings.at(0).fix.text(),
              testing::EndsWith(" --target tflm`"));
}

TEST(OfflinePlan, AVelaModelIsNeverMoved) {
  const Document failing = ReadInput(TfliteFile(Moved(NpuModel(), "features", 128)));
  const auto refusal = testing::ThrowsMessage<InputError>(testing::HasSubstr("Vela again"));
  EXPECT_THAT([&] { RunPlanner(DefaultPlanner(), failing); }, refusal);
  EXPECT_THAT([&] { Fix(failing); }, refusal);
  EXPECT_THAT([&] { ComparePlanners(failing, nullptr, {}); }, refusal);
  Document copy = failing;
  EXPECT_THAT([&] { ReplacePlan(failing.plan, copy); }, refusal);
  const Finding overlap = Check(failing).findings.at(0);
  EXPECT_THAT(overlap.fix.text(), testing::HasSubstr("Vela again"));
  EXPECT_EQ(overlap.free_offset, std::nullopt);
}

TEST(OfflineFix, ItMovesOneTensor) {
  const FixResult result = Fix(ReadInput(TfliteFile(Moved(LiteChain(), "y", 16))));
  EXPECT_THAT(result.changes, testing::ElementsAre(R"(moved "y" from 16 to 0)"));
  EXPECT_THAT(OffsetsIn(FileOf(result.document)), testing::ElementsAre(0, 16, 0, -1));
}

TEST(OfflineFix, ItGivesAVariableBackToTheRuntime) {
  LiteModel model = LiteChain();
  model.tensor("w") = {.name = "w", .offset = 0, .variable = true};
  const FixResult result = Fix(ReadInput(TfliteFile(model)));
  EXPECT_THAT(result.changes, testing::ElementsAre(R"(left "w" to the runtime)"));
  EXPECT_EQ(VerdictOf(FileOf(result.document)), "pass");
}

TEST(OfflineFix, ItFreesTheEntryThatAVariableIsLookedUpBy) {
  LiteModel model = SubgraphVariableModel();
  model.planned = true;
  const FixResult result = Fix(ReadInput(TfliteFile(model)));
  EXPECT_THAT(result.changes, testing::ElementsAre(R"(left "x" to the runtime)"));
  EXPECT_EQ(VerdictOf(FileOf(result.document)), "pass");
}

TEST(OfflineFix, APlainModelOverItsBudgetIsPlanned) {
  const Document document = ReadInput(TfliteFile(GreedyTrap()));
  EXPECT_EQ(HeadOf(FileOf(Fix(document, {.budgets = {{.size = 96}}}).document)), 96U);
  EXPECT_EQ(Fix(document, {.budgets = {{.size = 95}}}).status, FixStatus::kNotFixed);
}

Report CheckWithPlan(const LiteModel& model, const std::string& plan) {
  Document document = ReadInput(TfliteFile(model));
  ReplacePlan(ReadPlanFile(plan, document), document);
  return Check(document);
}

TEST(SeparatePlan, OffsetsAreTakenAsTheOfflinePlan) {
  const Report report = CheckWithPlan(ScratchModel(), R"({"placements": [
      {"tensor": "a", "offset": 16}, {"tensor": "y", "offset": 80}]})");
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.runtime.value_or(RuntimeArena()).head_bytes, 208U);
}

TEST(SeparatePlan, AForgottenTensorIsStillAnError) {
  const Report report =
      CheckWithPlan(ScratchModel(), R"({"placements": [{"tensor": "y", "offset": 0}]})");
  EXPECT_EQ(report.Count(Rule::kUnassigned), 1U);
  EXPECT_EQ(report.ErrorCount(), 1U);
  EXPECT_FALSE(report.runtime);
}

TEST(TfliteWriter, TheNewRootKeepsEveryField) {
  const std::string written = Replanned(TfliteFile(Plain(LiteChain())));
  FlatFile file(written);
  const FlatTable root = file.Root("Model");
  EXPECT_EQ(root.Number<std::uint32_t>(tflite::kVersionSlot), 3U);
  EXPECT_EQ(root.String(tflite::kDescriptionSlot), "a sample");
  const std::vector<FlatTable> metadata = root.Tables(tflite::kMetadataSlot, "Metadata");
  const std::vector<FlatTable> buffers = root.Tables(tflite::kBuffersSlot, "Buffer");
  ASSERT_EQ(metadata.size(), 2U);
  EXPECT_EQ(buffers.at(metadata[0].Number<std::uint32_t>(1)).Elements(0), "1.5.0");
  const std::string_view plan = buffers.at(metadata[1].Number<std::uint32_t>(1)).Elements(0);
  EXPECT_EQ(plan.size(), (3 + 4) * 4U);
  EXPECT_EQ((plan.data() - written.data()) % 16, 0);
}

TEST(TfliteWriter, DataAfterTheFlatbufferIsStillFound) {
  LiteModel model = Plain(LiteChain());
  model.tensor("w").data_outside = true;
  const std::string written = Replanned(TfliteFile(model));
  FlatFile file(written);
  const FlatTable buffer = file.Root("Model").Tables(tflite::kBuffersSlot, "Buffer").at(4);
  EXPECT_EQ(written.substr(buffer.Number<std::uint64_t>(1)), "0123456789abcdef");
}

TEST(TfliteWriter, WhatTheFileCannotHoldIsRefused) {
  using testing::HasSubstr;
  LiteModel huge = Plain(LiteChain());
  huge.tensor("a").shape = {1 << 16, 1 << 15};
  EXPECT_THAT([&] { Replanned(TfliteFile(huge)); },
              testing::ThrowsMessage<InputError>(HasSubstr("2 GiB")));
  LiteModel newer = Plain(LiteChain());
  newer.unknown_field = true;
  EXPECT_THAT([&] { Replanned(TfliteFile(newer)); },
              testing::ThrowsMessage<InputError>(HasSubstr("field 20")));
}

}  // namespace
}  // namespace memreuse::samples
