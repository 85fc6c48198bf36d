#include <gtest/gtest.h>

#include <limits>
#include <random>

#include "tests/checker/formats/tflite/micro/small_model.h"

namespace memreuse::tflite::micro {
namespace {

std::string UnknownOf(const Model& model, Target target = Target::kReference) {
  return MeasureFootprint(model, target).operators.at(0).at(0).unknown;
}

Bytes TailOf(const Model& model) { return MeasureFootprint(model, Target::kReference).tail_bytes; }

TEST(Footprint, ACustomOperatorIsUnknownWhateverItsName) {
  Model model = ModelOf({"RELU", {Value(kFloat, {4})}, Value(kFloat, {4})});
  EXPECT_EQ(UnknownOf(model), "");
  model.subgraphs[0].operators[0].kind = OperatorKind::kCustom;
  EXPECT_EQ(UnknownOf(model), "it is a custom operator");
}

TEST(Footprint, WhatTheRuntimeRefusesIsUnknown) {
  const ModelTensor floats = Value(kFloat, {2, 4});
  const ModelTensor bytes = Value(TensorType::kUint8, {2, 4});
  EXPECT_EQ(UnknownOf(ModelOf({"GELU", {floats}, floats})), "TFLite Micro has no kernel for it");
  EXPECT_EQ(UnknownOf(ModelOf({"RELU", {bytes}, bytes})), "its kernel does not take UINT8");
  EXPECT_EQ(UnknownOf(ModelOf({"ADD", {floats}, floats})),
            "it lacks an operand that its kernel needs");
  EXPECT_EQ(UnknownOf(ModelOf({"FULLY_CONNECTED", {floats, Constant(kInt8, {4, 4})}, floats})),
            "its kernel does not take this mix of types");
  EXPECT_EQ(UnknownOf(ModelOf({"PAD", {floats, Value(kInt32, {2, 2})}, floats})),
            "its kernel needs input 1 to be a constant");
  EXPECT_EQ(UnknownOf(ModelOf({"RELU", {floats}, Value(kFloat, {1 << 15, 1 << 14})})),
            "its operand \"t\" has a shape that TFLite Micro cannot hold");
}

TEST(Footprint, CompressedWeightsAreUnknown) {
  ModelTensor weights = Constant(kInt8, {4, 4});
  weights.data = "half of ";
  EXPECT_EQ(UnknownOf(ModelOf({"ADD", {weights, weights}, Value(kInt8, {4, 4})})),
            "its operand \"t\" is compressed, sparse or stored outside the flatbuffer");
}

TEST(Footprint, AVariableFollowsTheOffsetAtItsIndexInTheFirstSubgraph) {
  Model model = ModelOf({"RELU", {Value(kFloat, {4})}, Value(kFloat, {4})});
  model.subgraphs.emplace_back().tensors = {State(kInt8, {1024})};
  const Bytes with_variable = TailOf(model);
  model.subgraphs[1].tensors[0].offset = 0;
  EXPECT_EQ(TailOf(model), with_variable);
  model.subgraphs[0].tensors[0].offset = 0;
  EXPECT_EQ(TailOf(model), with_variable - 1024);
}

TEST(Footprint, OnlyTheFirstAssignmentAllocatesAResourceVariable) {
  const auto tail = [](std::int32_t first, std::int32_t second) {
    Model model;
    model.subgraphs.emplace_back().tensors = {Value(kInt8, {first}), Value(kInt8, {second})};
    for (const Index value : {0, 1}) {
      const Index handle = Append(model, "VAR_HANDLE", {}, Value(TensorType::kResource, {}));
      Append(model, "ASSIGN_VARIABLE", {handle, value}, Value(kInt8, {}));
    }
    return TailOf(model);
  };
  EXPECT_EQ(tail(16, 160), tail(16, 16));
  EXPECT_EQ(tail(160, 16), tail(16, 16) + 144);
}

SmallOperator RandomOperator(std::mt19937& random) {
  constexpr std::int32_t kMax = std::numeric_limits<std::int32_t>::max();
  const auto pick = [&]<typename T>(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const auto number = [&] {
    return random() % 8 > 0 ? pick({1, 1, 2, 3}) : pick({0, -1, -kMax - 1, 1 << 14, 1 << 29, kMax});
  };
  const TensorType type = pick({kFloat, kInt8, kInt8, kInt16});
  const int rank = pick({2, 4, 4});
  const auto tensor = [&] {
    Dimensions shape(random() % 8 > 0 ? rank : pick({0, 1, 3, 5, 17}));
    for (std::int32_t& size : shape) size = number();
    return Value(random() % 8 > 0 ? type : pick({kInt4, kInt8, TensorType{200}}), shape);
  };
  const auto [name, kind] = pick({std::pair{"CONV_2D", Options::kConv},
                                  {"DEPTHWISE_CONV_2D", Options::kDepthwiseConv},
                                  {"TRANSPOSE_CONV", Options::kTransposeConv},
                                  {"BATCH_MATMUL", Options::kBatchMatMul},
                                  {"SVDF", Options::kSvdf},
                                  {"GATHER", Options::kGather},
                                  {"L2_POOL_2D", Options::kPool},
                                  {"AVERAGE_POOL_2D", Options::kPool},
                                  {"DEPTH_TO_SPACE", Options::kDepthToSpace},
                                  {"SPACE_TO_DEPTH", Options::kSpaceToDepth},
                                  {"FULLY_CONNECTED", {}},
                                  {"EMBEDDING_LOOKUP", {}},
                                  {"GATHER_ND", {}},
                                  {"RESHAPE", {}},
                                  {"MEAN", {}},
                                  {"ASSIGN_VARIABLE", {}}});
  SmallOperator op = {.name = name, .output = tensor(), .kind = kind};
  op.inputs.resize(random() % 7);
  for (std::optional<ModelTensor>& input : op.inputs) {
    if (random() % 16 > 0) input = tensor();
  }
  for (int slot = 0; slot < 7; ++slot) op.options.push_back(number());
  return op;
}

// The sanitizers find what the bounds do not.
TEST(Footprint, StaysBoundedOnNonsense) {
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i) {
    Model model = ModelOf(RandomOperator(random));
    PrepareShapes(model);
    for (const Target target : kTargets) {
      const Footprint footprint = MeasureFootprint(model, target);
      ASSERT_LT(footprint.startup_bytes, Bytes{1} << 36);
      for (const Bytes size : footprint.operators[0][0].scratch) ASSERT_LE(size, kIntLimit);
    }
  }
}

}  // namespace
}  // namespace memreuse::tflite::micro
