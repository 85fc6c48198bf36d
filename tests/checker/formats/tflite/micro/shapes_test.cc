#include <gtest/gtest.h>

#include "tests/checker/formats/tflite/micro/small_model.h"

namespace memreuse::tflite::micro {
namespace {

std::string WarningsOf(Model model) {
  std::string reasons;
  for (const ShapeWarning& warning : PrepareShapes(model)) reasons += warning.reason;
  return reasons;
}

Dimensions ShapeAfterPrepare(const SmallOperator& op) {
  Model model = ModelOf(op);
  PrepareShapes(model);
  return model.subgraphs[0].tensors.back().shape;
}

TEST(PrepareShapes, KernelsReplaceAPlaceholder) {
  const ModelTensor placeholder = Value(kFloat, {1, 1, 1, 1});
  const ModelTensor image = Value(kFloat, {1, 4, 6, 8});
  EXPECT_EQ(ShapeAfterPrepare(
                {"GATHER", {image, Value(kInt32, {1, 9})}, placeholder, Options::kGather, {-2, 1}}),
            (Dimensions{1, 4, 9, 8}));
  EXPECT_EQ(ShapeAfterPrepare({"GATHER_ND", {image, Value(kInt32, {5, 2})}, placeholder}),
            (Dimensions{5, 6, 8}));
  EXPECT_EQ(
      ShapeAfterPrepare({"DEPTH_TO_SPACE", {image}, placeholder, Options::kDepthToSpace, {2}}),
      (Dimensions{1, 8, 12, 2}));
  EXPECT_EQ(
      ShapeAfterPrepare({"SPACE_TO_DEPTH", {image}, placeholder, Options::kSpaceToDepth, {2}}),
      (Dimensions{1, 2, 3, 32}));
  EXPECT_EQ(
      ShapeAfterPrepare({"L2_POOL_2D", {image}, placeholder, Options::kPool, {1, 2, 1, 2, 3}}),
      (Dimensions{1, 2, 3, 8}));
  EXPECT_EQ(ShapeAfterPrepare({"RESHAPE", {image}, Value(kFloat, {-1, 2})}), (Dimensions{96, 2}));
  EXPECT_EQ(ShapeAfterPrepare({"RESHAPE", {Value(kFloat, {1})}, Value(kFloat, {0})}), Dimensions());
}

TEST(PrepareShapes, OnlyAChangeOfSizeIsWarnedOf) {
  SmallOperator op = {"GATHER", {Value(kFloat, {8, 4}), Value(kInt32, {6})}, Value(kFloat, {1, 4})};
  EXPECT_EQ(WarningsOf(ModelOf(op)), "GATHER resizes it from [1, 4] to [6, 4] in Prepare");
  op.output.shape = {4, 6};
  EXPECT_EQ(WarningsOf(ModelOf(op)), "");
}

TEST(PrepareShapes, AnOpenBatchIsSoundEvenPastALostSignature) {
  Model model = ModelOf({"RELU", {Open({-1, 8})}, Value(kFloat, {1, 8})});
  Append(model, "TANH", {1}, Open({-1, 8}));
  EXPECT_EQ(WarningsOf(std::move(model)), "");
}

TEST(PrepareShapes, ASizeFromDataIsWarnedOf) {
  SmallOperator op = {"TOPK_V2", {Open({-1, 8}), Value(kInt32, {})}, Open({-1, -1})};
  EXPECT_EQ(WarningsOf(ModelOf(op)), "TOPK_V2 makes it, and its size depends on data");
  op.inputs[1] = Constant(kInt32, {});
  EXPECT_EQ(WarningsOf(ModelOf(op)), "");
}

TEST(PrepareShapes, AShapeComputedFromShapesIsSoundOnlyForTheBatch) {
  const auto filled = [](const Dimensions& signature) {
    Model model = ModelOf({"SHAPE", {Open({-1, 8})}, Value(kInt32, {2})});
    Append(model, "FILL", {1}, Open(signature));
    return WarningsOf(std::move(model));
  };
  EXPECT_EQ(filled({-1, 8}), "");
  EXPECT_EQ(filled({-1, -1}), "FILL makes it, and the file leaves its size open");
}

TEST(PrepareShapes, JoiningAlongAnOpenAxisOutgrowsThePlaceholder) {
  EXPECT_EQ(WarningsOf(ModelOf({"CONCATENATION", {Open({-1, 8}), Open({-1, 8})}, Open({-1, 8})})),
            "CONCATENATION writes 16 elements to it, which its stored shape does not match");
  EXPECT_EQ(WarningsOf(ModelOf({"CONCATENATION", {Open({-1, 8}), Open({-1, 8})}, Open({-1, 16})})),
            "");
}

TEST(PrepareShapes, AMissingShapeIsNotAScalar) {
  EXPECT_EQ(WarningsOf(ModelOf({"RELU", {Value(kFloat, {8})}, Value(kFloat, {})})),
            "RELU makes it, and the file gives it no shape");
  EXPECT_EQ(
      WarningsOf(ModelOf({"SUM", {Value(kFloat, {8}), Constant(kInt32, {1})}, Value(kFloat, {})})),
      "");
}

}  // namespace
}  // namespace memreuse::tflite::micro
