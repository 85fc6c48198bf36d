#include <gmock/gmock.h>

#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::samples {
namespace {

std::string LiteVerdict(const LiteModel& model, const ReadOptions& options = {}) {
  return VerdictOf(TfliteFile(model), options);
}

TEST(Tflite, InputsDieAndCpuOperatorsAreStrict) {
  EXPECT_EQ(LiteVerdict(LiteChain()), "pass");
  EXPECT_EQ(CheckFile(TfliteFile(LiteChain())).arenas.at(0).size, 32U);
  EXPECT_EQ(LiteVerdict(Moved(LiteChain(), "y", 16)), "overlap(a, y)");
  EXPECT_EQ(LiteVerdict(Moved(LiteChain(), "y", 16), {.in_place_ops = {"RELU"}}), "pass");
}

TEST(Tflite, TheRuntimePlacesWhatHasNoOffset) {
  EXPECT_EQ(LiteVerdict(Moved(LiteChain(), "a", -1)), "pass");
  const LiteModel model = Moved(Moved(LiteChain(), "a", -1), "y", 16);
  EXPECT_EQ(LiteVerdict(model), "pass");
  EXPECT_EQ(CheckFile(TfliteFile(model)).arenas.at(0).size, 48U);
}

TEST(Tflite, AConstantIgnoresItsOffset) {
  EXPECT_EQ(LiteVerdict(Moved(LiteChain(), "w", 0)), "pass");
}

TEST(Tflite, AnUnalignedOffsetOnlyWarns) {
  EXPECT_EQ(LiteVerdict(Moved(LiteChain(), "a", 20)), "pass +1 unverified");
}

TEST(Tflite, APlainModelIsJudgedAsTheRuntimeLaysItOut) {
  const Report report = CheckFile(TfliteFile(Plain(LiteChain())));
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.arenas.at(0).size, 32U);
  EXPECT_THAT(report.assumptions, testing::Contains(testing::HasSubstr("no offline plan")));
}

TEST(Tflite, EachBufferIsRoundedUpToSixteen) {
  LiteModel model = LiteChain();
  model.tensor("a").shape = {17};
  const Document document = ReadInput(TfliteFile(model));
  EXPECT_EQ(Check(document).arenas.at(0).size, 48U);
  EXPECT_EQ(Check(document, {.budgets = {{.size = 47}}}).Count(Rule::kOverBudget), 1U);
}

TEST(TfliteRuntime, WithoutATargetScratchIsLaidOutButNotCounted) {
  const Report report = CheckFile(TfliteFile(ScratchModel()));
  const RuntimeArena runtime = report.runtime.value_or(RuntimeArena());
  EXPECT_EQ(runtime.target, "tflm");
  EXPECT_EQ(runtime.head_bytes, 208U);
  EXPECT_TRUE(runtime.complete);
  EXPECT_EQ(report.arenas.at(0).size, 192U);
  EXPECT_EQ(report.arenas.at(0).lower_bound, 192U);
}

TEST(TfliteRuntime, ABudgetThatOnlyTheTensorsMeetIsUnverified) {
  const Document document = ReadInput(TfliteFile(ScratchModel()));
  const Bytes whole = document.plan.runtime.value_or(RuntimeArena()).arena_bytes;
  const auto counts = [&](Bytes budget) {
    const Report report = Check(document, {.budgets = {{.size = budget}}});
    return std::pair(report.Count(Rule::kOverBudget), report.Count(Rule::kUnverified));
  };
  EXPECT_THAT(counts(191), testing::Pair(1, 0));
  EXPECT_THAT(counts(192), testing::Pair(0, 1));
  EXPECT_THAT(counts(whole - 1), testing::Pair(0, 1));
  EXPECT_THAT(counts(whole), testing::Pair(0, 0));
}

TEST(TfliteRuntime, WithATargetTheSizeIsTheWholeArena) {
  const Document document = ReadInput(TfliteFile(ScratchModel()), {.target = "tflm-cmsis-mve"});
  const Report report = Check(document, {.strict = true});
  const Bytes whole = report.runtime.value_or(RuntimeArena()).arena_bytes;
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(report.arenas.at(0).size, whole);
  EXPECT_EQ(Check(document, {.budgets = {{.size = whole - 1}}}).Count(Rule::kOverBudget), 1U);
}

TEST(TfliteRuntime, ATargetIsRefusedForAnyOtherInput) {
  EXPECT_THAT(VerdictOf(PteFile({TwoConds()}), {.target = "tflm"}),
              testing::HasSubstr("applies only to TFLite models"));
  EXPECT_THAT(LiteVerdict(LiteChain(), {.target = "esp32"}),
              testing::HasSubstr("the targets are tflm, tflm-cmsis-dsp, tflm-cmsis-mve"));
}

TEST(TfliteRuntime, ItReusesAPlacedVariableAfterItsLastUse) {
  LiteModel model = Moved(Moved(LiteChain(), "x", 32), "y", -1);
  model.tensor("w") = {.name = "w", .offset = 0, .variable = true};
  EXPECT_EQ(LiteVerdict(model), "overlap(w, y)");
  EXPECT_EQ(LiteVerdict(Moved(model, "w", -1)), "pass");
}

TEST(TfliteRuntime, ItsScratchCanLandOnAPlacedVariable) {
  LiteModel model = Moved(Moved(Moved(ScratchModel(), "x", 64), "a", 128), "y", 192);
  model.planned = true;
  model.subgraphs[0].tensors.push_back({.name = "v", .offset = 0, .type = 0, .variable = true});
  model.subgraphs[0].operators[0] = {kAdd, {0, 3}, {1}};
  EXPECT_EQ(LiteVerdict(model), "overlap(operators[1]/scratch[0], v)");
}

TEST(TfliteRuntime, ItLooksAVariableUpByItsIndexInItsSubgraph) {
  LiteModel model = SubgraphVariableModel();
  model.planned = true;
  EXPECT_EQ(LiteVerdict(model), "unassigned(subgraphs[1]/state)");
  EXPECT_EQ(LiteVerdict(Moved(model, "x", -1)), "pass");
}

TEST(TfliteRuntime, ItsPlannerDoesNotFollowACallWithOnlyTheOldCode) {
  LiteModel model = Plain(IfModel());
  EXPECT_EQ(LiteVerdict(model), "pass");
  model.old_codes = true;
  EXPECT_THAT(LiteVerdict(model), testing::StartsWith("overlap("));
}

TEST(TfliteRuntime, WhatHasNoKnownSizeIsUnverified) {
  LiteModel custom = LiteChain(kCustom);
  custom.subgraphs[0].operators[1].custom = "Mine";
  LiteModel text = custom;
  text.tensor("y").type = 5;
  EXPECT_EQ(LiteVerdict(custom), "pass +1 unverified");
  EXPECT_FALSE(CheckFile(TfliteFile(custom)).runtime.value_or(RuntimeArena()).complete);
  EXPECT_EQ(LiteVerdict(text), "pass +2 unverified");
  EXPECT_THAT(CheckFile(TfliteFile(text)).findings.at(1).message.text(),
              testing::HasSubstr("STRING"));
}

TEST(Tflite, AConstantWithNoElementsIsNoUndefinedRead) {
  LiteModel model = LiteChain();
  model.tensor("w") = {.name = "w", .shape = {0}};
  EXPECT_EQ(CheckFile(TfliteFile(model)).ErrorCount(), 0U);
}

TEST(Tflite, AFileWithNoIdentifierIsReadWhenItsFormatIsGiven) {
  const std::string file = TfliteFile(LiteChain()).replace(4, 4, 4, '\0');
  EXPECT_THAT(VerdictOf(file), testing::HasSubstr("--input-format tflite"));
  EXPECT_EQ(VerdictOf(file, {.input_format = "tflite"}), "pass");
}

// y = Second(First(x, work), work), of 64 bytes each.
LiteModel VendorModel() {
  return {{{{{"x", 64, {64}}, {"a", 128, {64}}, {"y", 64, {64}}, {"work", 0, {32}}},
            {0},
            {2},
            {{kCustom, {0, 3}, {1}, {}, "XC_conv"}, {kCustom, {1, 3}, {2}, {}, "XC_conv"}}}}};
}

TEST(TfliteVendors, APlacedInputThatNothingProducesIsAWorkspace) {
  EXPECT_EQ(LiteVerdict(VendorModel()), "pass +1 unverified");
  EXPECT_EQ(LiteVerdict(Moved(VendorModel(), "work", 160)),
            "overlap(a, work) overlap(a, work#2) +1 unverified");
  EXPECT_EQ(LiteVerdict(Moved(VendorModel(), "work", -1)), "undefined-read(work) +1 unverified");
  LiteModel builtin = VendorModel();
  builtin.subgraphs[0].operators[1] = {kAdd, {1, 3}, {2}};
  EXPECT_EQ(CheckFile(TfliteFile(builtin)).Count(Rule::kUndefinedRead), 1U);
}

TEST(TfliteVendors, AnOutputMayCoverADyingInputFromBelow) {
  EXPECT_EQ(LiteVerdict(Moved(VendorModel(), "y", 128)), "pass +2 unverified");
  EXPECT_EQ(LiteVerdict(Moved(VendorModel(), "y", 96)), "pass +2 unverified");
  EXPECT_EQ(LiteVerdict(Moved(VendorModel(), "y", 144)), "overlap(a, y) +1 unverified");
  LiteModel kept = Moved(VendorModel(), "y", 128);
  kept.subgraphs[0].outputs = {1, 2};
  EXPECT_EQ(LiteVerdict(kept), "overlap(a, y) +1 unverified");
}

TEST(Tflite, APlacedVariableLivesThroughout) {
  LiteModel model = LiteChain();
  model.tensor("w") = {.name = "w", .offset = 32, .variable = true};
  EXPECT_EQ(LiteVerdict(model), "pass");
  EXPECT_EQ(LiteVerdict(Moved(model, "y", 32)), "overlap(w, y)");
  model.subgraphs[0].operators[0].outputs = {1, 3};
  EXPECT_EQ(LiteVerdict(model), "pass");
  EXPECT_EQ(LiteVerdict(Moved(model, "y", 32)), "overlap(w, y)");
}

TEST(Tflite, AReshapeMayCoincideWithItsInput) {
  LiteModel model = Moved(LiteChain(kReshape), "y", 16);
  EXPECT_EQ(LiteVerdict(model), "pass");
  model.tensor("y").shape = {8};
  EXPECT_EQ(LiteVerdict(model), "overlap(a, y) +1 unverified");
  model.tensor("a").shape = model.tensor("y").shape = {32};
  EXPECT_EQ(LiteVerdict(Moved(model, "y", 32)), "overlap(a, y)");
}

TEST(Tflite, ACoincidingReshapeLeavesItsInputIntact) {
  LiteModel model = Moved(LiteChain(kReshape), "y", 16);
  LiteSubgraph& graph = model.subgraphs[0];
  graph.tensors.insert(graph.tensors.end(), {{"b", 0}, {"c", 32}});
  graph.operators.insert(graph.operators.end(), {{kRelu, {1}, {4}}, {kRelu, {4}, {5}}});
  EXPECT_EQ(LiteVerdict(model), "pass");
  EXPECT_EQ(LiteVerdict(Moved(model, "c", 16)), "overlap(a, c)");
}

TEST(Tflite, TensorsWithoutADistinctNameGetOne) {
  LiteModel model = Moved(LiteChain(), "y", 16);
  model.tensor("y").name = "a";
  EXPECT_EQ(LiteVerdict(model), "overlap(a, a#2)");
  model.tensor("a").name = "";
  EXPECT_EQ(LiteVerdict(model), "overlap(a, tensors[1])");
}

TEST(TfliteVela, ScratchCountsOnlyTowardsTheSize) {
  const Report report = CheckFile(TfliteFile(NpuModel()));
  EXPECT_EQ(report.arenas.at(0).size, 512U);
  EXPECT_LT(report.arenas.at(0).peak_live, 256U);
  EXPECT_FALSE(report.arenas.at(0).waste_known);
}

TEST(TfliteVela, AnOutputMayCoverOnlyADyingInput) {
  EXPECT_EQ(LiteVerdict(NpuModel()), "pass +2 unverified");
  EXPECT_EQ(LiteVerdict(Moved(NpuModel(), "features", 64)), "pass +1 unverified");
  EXPECT_EQ(LiteVerdict(Moved(NpuModel(), "features", 128)),
            "overlap(features, kept) +1 unverified");
  LiteModel model = Moved(NpuModel(), "y", 64);
  model.subgraphs[0].outputs = {4, 7};
  EXPECT_EQ(LiteVerdict(model), "overlap(features, x) +1 unverified");
}

TEST(TfliteVela, ScratchMayBeListedAmongTheInputs) {
  LiteModel model = NpuModel();
  model.subgraphs[0].inputs = {4, 5, 2, 3};
  EXPECT_EQ(LiteVerdict(model), "pass +2 unverified");
}

TEST(TfliteVela, AnInputInThePlaceOfScratchIsStillRead) {
  LiteModel model = Moved(NpuModel(), "features", 64);
  model.subgraphs[0].operators = {{kRelu, {5}, {7}}, {kCustom, {0, 1, 2, 4}, {6}, {}, "ethos-u"}};
  EXPECT_EQ(LiteVerdict(model), "overlap(x, y) +1 unverified");
}

TEST(TfliteSubgraphs, ArmsShareBytesButSpareTheCaller) {
  EXPECT_EQ(LiteVerdict(IfModel()), "pass");
  EXPECT_EQ(LiteVerdict(Moved(IfModel(), "then_out", 32)), "overlap(kept, subgraphs[1]/then_out)");
  EXPECT_EQ(LiteVerdict(Moved(IfModel(), "else_in", 32)), "overlap(kept, subgraphs[2]/else_in)");
}

TEST(TfliteSubgraphs, ACopyOntoItsOwnSourceIsSkipped) {
  EXPECT_EQ(LiteVerdict(Moved(IfModel(), "else_in", 16)), "pass");
  EXPECT_EQ(LiteVerdict(Moved(IfModel(), "then_out", 48)), "pass");
  LiteModel model = Moved(IfModel(), "then_in", 16);
  model.subgraphs[0].outputs = {4, 1};
  EXPECT_EQ(LiteVerdict(model), "pass");
  EXPECT_EQ(LiteVerdict(Moved(Moved(model, "then_in", 64), "then_out", 16)),
            "overlap(subgraphs[1]/then_out, x)");
  EXPECT_EQ(LiteVerdict(Moved(IfModel(), "then_out", 16)), "pass");  // Here "x" is dead by then.
}

TEST(TfliteSubgraphs, ALoopMayKeepItsStateInPlace) {
  EXPECT_EQ(LiteVerdict(Moved(Moved(WhileModel(), "cond_in", 32), "body_in", 32)), "pass");
  EXPECT_EQ(LiteVerdict(Moved(WhileModel(), "body_out", 32)), "pass");
  EXPECT_EQ(LiteVerdict(Moved(Moved(WhileModel(), "last", 0), "y", 32)), "pass");
  LiteModel model = Moved(Moved(WhileModel(), "last", 0), "y", 32);
  model.subgraphs[0].outputs = {3, 0};
  EXPECT_THAT(LiteVerdict(model), testing::HasSubstr("overlap(last/initial, x)"));
}

TEST(TfliteSubgraphs, AValueThatALoopOnlyHandsOnMayLiveOn) {
  LiteModel model = Moved(Moved(Moved(WhileModel(), "last", 0), "body_in", 0), "y", 32);
  model.subgraphs[2] = {{{"body_in", 0}}, {0}, {0}, {}};
  model.subgraphs[0].outputs = {3, 0};
  EXPECT_EQ(LiteVerdict(model), "pass");
}

TEST(TfliteSubgraphs, ALoopsOperandsLastUntilItsFirstTrip) {
  EXPECT_EQ(LiteVerdict(Moved(WhileModel(), "again", 0)), "overlap(subgraphs[1]/again, x)");
  EXPECT_EQ(LiteVerdict(Moved(WhileModel(), "body_out", 0)), "pass");
}

TEST(TfliteSubgraphs, ALoopSparesItsCarriedValues) {
  EXPECT_EQ(LiteVerdict(WhileModel()), "pass");
  EXPECT_EQ(LiteVerdict(Moved(WhileModel(), "again", 32)),
            "overlap(last/initial, subgraphs[1]/again) overlap(last, subgraphs[1]/again#2)");
  EXPECT_EQ(LiteVerdict(Moved(WhileModel(), "body_in", 16)),
            "overlap(kept, subgraphs[2]/body_in/early copy) overlap(kept, subgraphs[2]/body_in)");
  EXPECT_EQ(LiteVerdict(Moved(WhileModel(), "body_in", 48)),
            "overlap(subgraphs[2]/body_in, subgraphs[2]/body_out)");
}

TEST(TfliteSubgraphs, AnInitialiserSparesTheInputs) {
  EXPECT_EQ(LiteVerdict(CallOnceModel()), "pass");
  EXPECT_EQ(LiteVerdict(Moved(CallOnceModel(), "zero", 0)), "overlap(subgraphs[1]/zero, x)");
}

TEST(TfliteSubgraphs, EachCallIsChecked) {
  EXPECT_EQ(LiteVerdict(TwoCallsModel()), "pass");
  LiteModel model = Moved(TwoCallsModel(), "chosen", 64);
  model.subgraphs[0].outputs = {4, 3};
  EXPECT_EQ(LiteVerdict(model), "pass");  // The second call reads it where it lies.
  EXPECT_EQ(LiteVerdict(Moved(model, "chosen", 80)), "overlap(chosen, subgraphs[1]/then_out#2)");
}

TEST(TfliteSubgraphs, OneThatNothingCallsIsCheckedAlone) {
  LiteModel model = LiteChain();
  model.subgraphs.push_back({{{"p", 0}, {"q", 16}}, {0}, {1}, {{kRelu, {0}, {1}}}});
  EXPECT_EQ(LiteVerdict(model), "pass +1 unverified");
  EXPECT_EQ(LiteVerdict(Moved(model, "q", 0)),
            "overlap(subgraphs[1]/p, subgraphs[1]/q) +1 unverified");
}

TEST(Tflite, WhatIsNotUnderstoodIsRefusedByName) {
  const struct {
    void (*spoil)(LiteModel&);
    const char* words;
  } cases[] = {
      {[](LiteModel& m) { m.tensor("x").shape = {-1}; }, "negative dimension"},
      {[](LiteModel& m) { m.tensor("x").offset = -2; }, "negative offset -2"},
      {[](LiteModel& m) {
         m.plan_words = Ints{0, 1, 2, 0, 0};
       },
       "2 offsets, but the model has 8"},
      {[](LiteModel& m) {
         m.plan_words = Ints{0, 1, 8, 0};
       },
       "ends too soon"},
      {[](LiteModel& m) { m.subgraphs[0].outputs = {5}; }, "tensor 5, out of 5"},
      {[](LiteModel& m) {
         m.subgraphs[0].operators[0].subgraphs = {1, 3};
       },
       "subgraph 3"},
      {[](LiteModel& m) { m.subgraphs[0].operators[0].subgraphs = {}; }, "IF lacks"},
      {[](LiteModel& m) {
         m.subgraphs[0].operators[0].subgraphs = {1, 0};
       },
       "recursion"},
      {[](LiteModel& m) { m.subgraphs[0].operators[1].code = 200; }, "STABLEHLO_WHILE"},
      {[](LiteModel& m) {
         m.subgraphs[1].operators[0] = {kCustom, {0}, {1}, {}, "ethos-u"};
       },
       "ethos-u"},
      {[](LiteModel& m) { m.subgraphs.clear(); }, "no subgraph"},
  };
  for (const auto& each : cases) {
    LiteModel model = IfModel();
    each.spoil(model);
    EXPECT_THAT(LiteVerdict(model),
                testing::AllOf(testing::StartsWith("refused"), testing::HasSubstr(each.words)));
  }
}

TEST(Tflite, CallsThatMultiplyWithoutBoundAreRefused) {
  LiteModel model;
  for (int i = 1; i <= 40; ++i) model.subgraphs.push_back({.operators = {{kIf, {}, {}, {i, i}}}});
  model.subgraphs.emplace_back();
  EXPECT_THROW(ReadInput(TfliteFile(model)), TooLargeError);
}

}  // namespace
}  // namespace memreuse::samples
