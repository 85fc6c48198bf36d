// Public models, against what the real runtime allocated for them.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/checker/formats/tflite/micro/small_model.h"
#include "tests/support/files.h"

namespace memreuse::tflite::micro {
namespace {

void ExpectAsMeasured(const Model& model, Target target, const nlohmann::json& measured) {
  const Footprint footprint = MeasureFootprint(model, target);
  std::vector<Bytes> scratch;
  for (std::size_t subgraph = 0; subgraph < model.subgraphs.size(); ++subgraph) {
    const std::vector<Operator>& operators = model.subgraphs[subgraph].operators;
    for (std::size_t i = 0; i < operators.size(); ++i) {
      const OperatorNeeds& needs = footprint.operators.at(subgraph).at(i);
      for (const Bytes size : needs.scratch) scratch.push_back((size + 15) / 16 * 16);
      const bool has_two_kernels =
          operators[i].name == "UNIDIRECTIONAL_SEQUENCE_LSTM" && target != Target::kReference;
      if (has_two_kernels) continue;
      EXPECT_EQ(needs.unknown, "");
    }
  }
  std::vector<Bytes> measured_scratch;
  for (const nlohmann::json& request : measured.at("scratch")) {
    measured_scratch.push_back(request.at(0));
  }
  const Bytes smallest = measured.at("smallest_arena");
  EXPECT_EQ(scratch, measured_scratch);
  EXPECT_EQ(footprint.tail_bytes, measured.at("tail").get<Bytes>());
  EXPECT_EQ(SmallestArena(footprint, measured.at("head")), smallest);
  EXPECT_LE(footprint.margin_bytes, 512);
}

TEST(MeasuredFootprintCorpus, IsExactOnEveryTarget) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflm");
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "measured.json"))) {
    const std::string name = entry.at("sample");
    SCOPED_TRACE(name);
    const std::string bytes = Slurp(folder / name);
    Model model = DecodeModel(bytes);
    EXPECT_TRUE(PrepareShapes(model).empty());
    if (entry.at("custom_operators") != 0) continue;
    for (const Target target : kTargets) {
      const std::string target_name(TargetName(target));
      SCOPED_TRACE(target_name);
      ExpectAsMeasured(model, target, entry.at("targets").at(target_name));
    }
  }
}

TEST(MeasuredFootprintCorpus, PlaceholderShapesAreUnverified) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/misread/tflite");
  for (const char* name : {"gather_overlap.tflite", "dynamic_dims.tflite"}) {
    const std::string bytes = Slurp(folder / name);
    Model model = DecodeModel(bytes);
    EXPECT_FALSE(PrepareShapes(model).empty()) << name;
  }
}

}  // namespace
}  // namespace memreuse::tflite::micro
