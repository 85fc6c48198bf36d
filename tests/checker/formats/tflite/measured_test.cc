// Public models against what the real TFLite Micro allocated for them, and the files that were once
// misjudged.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "checker/formats/tflite/firmware_source.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/planners/planner.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/support/files.h"

namespace memreuse::measured_models_test {
namespace {

RuntimeArena RuntimeOf(const std::string& file, const std::string& target) {
  const Report report = Check(ReadInput(file, {.target = target}));
  EXPECT_TRUE(report.passed);
  return report.runtime.value_or(RuntimeArena());
}

std::string TightlyPlanned(const std::string& file, const std::string& target) {
  const PlanResult result = RunPlanner(DefaultPlanner(), ReadInput(file, {.target = target}),
                                       {.time_limit_seconds = 0.1, .reproducible = true});
  return result.document ? result.document->runtime_model->Write() : "";
}

TEST(MeasuredModelsCorpus, TheHeadIsExactAndTheArenaIsEnough) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflm");
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "measured.json"))) {
    const std::string file = Slurp(folder / entry.at("sample").get<std::string>());
    for (const auto& [target, real] : entry.at("targets").items()) {
      SCOPED_TRACE(entry.at("sample").get<std::string>() + " on " + target);
      const RuntimeArena runtime = RuntimeOf(file, target);
      EXPECT_EQ(runtime.head_bytes, real.at("head").get<Bytes>());
      if (entry.at("custom_operators") > 0) {
        EXPECT_FALSE(runtime.complete);
        continue;
      }
      const auto smallest = real.at("smallest_arena").get<Bytes>();
      EXPECT_GE(runtime.arena_bytes, smallest);
      EXPECT_LE(runtime.arena_bytes, smallest + smallest * 3 / 100 + 512);
    }
  }
}

TEST(MeasuredModelsCorpus, TightPlacesTheInputsAndNeverEnlargesAHead) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflm");
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "measured.json"))) {
    SCOPED_TRACE(entry.at("sample").get<std::string>());
    const std::string file = Slurp(folder / entry.at("sample").get<std::string>());
    const std::string for_all = TightlyPlanned(file, "");
    for (const auto& [target, real] : entry.at("targets").items()) {
      EXPECT_LE(RuntimeOf(for_all, target).head_bytes, real.at("head").get<Bytes>()) << target;
      EXPECT_LE(RuntimeOf(TightlyPlanned(file, target), target).head_bytes,
                real.at("head").get<Bytes>())
          << target;
    }
    const tflite::Model model = tflite::DecodeModel(for_all);
    for (const tflite::Index input : model.subgraphs[0].inputs)
      EXPECT_NE(model.subgraphs[0].tensors[input].offset, tflite::kRuntimePlaced);
  }
}

// With CMSIS-NN's own LSTM kernel, it was measured to need 21,680 bytes.
TEST(MeasuredModelsCorpus, AHeaderHasRoomForCmsisNnsLstm) {
  MEMREUSE_CORPUS_OR_SKIP(path, "data/tflm/micro_speech_lstm.tflite");
  const RuntimeModel model(Slurp(path), {.target = "tflm-cmsis-dsp"});
  EXPECT_NE(ModelHeader(model, "m", tflite::HeaderArray::kNone).find("M_ARENA_BYTES 21840\n"),
            std::string::npos);
}

TEST(MeasuredModelsCorpus, VisualWakeWordsLosesAQuarter) {
  MEMREUSE_CORPUS_OR_SKIP(path, "data/tflm/vww_96_int8.tflite");
  EXPECT_EQ(RuntimeOf(TightlyPlanned(Slurp(path), ""), "tflm").head_bytes, 55'296U);
}

TEST(MisreadModelsCorpus, EachGetsItsExpectedResult) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/misread");
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "expected.json"))) {
    const std::string name = entry.at("sample");
    if (!name.starts_with("tflite/")) continue;
    SCOPED_TRACE(name);
    const std::string file = Slurp(folder / name);
    const std::string expected = entry.at("expect");
    if (expected == "refuse") {
      EXPECT_THROW(ReadInput(file), InputError);
      continue;
    }
    const Report report = CheckFile(file);
    if (expected != "not-strict") {
      EXPECT_EQ(report.passed, expected != "fail");
    }
    if (expected == "not-strict" || expected == "unverified") {
      EXPECT_GT(report.Count(Rule::kUnverified), 0U);
    }
  }
}

}  // namespace
}  // namespace memreuse::measured_models_test
