// Models of one operator, against what a 32-bit build of the real runtime allocated for them.
#include <gtest/gtest.h>

#include "tests/checker/formats/tflite/micro/small_model.h"

namespace memreuse::tflite::micro {
namespace {

struct Measured {
  Bytes head_bytes = 0;
  Bytes tail_bytes = 0;
  Bytes arena_bytes = 0;  // The least in which the temporaries and the tail never met.
  std::vector<Bytes> scratch;
};

void ExpectMeasured(const SmallOperator& op, const Measured& reference, const Measured& dsp,
                    const Measured& mve) {
  Model model = ModelOf(op);
  PrepareShapes(model);
  for (const auto& [target, measured] : {std::pair{Target::kReference, reference},
                                         {Target::kCmsisDsp, dsp},
                                         {Target::kCmsisMve, mve}}) {
    SCOPED_TRACE(TargetName(target));
    const Footprint footprint = MeasureFootprint(model, target);
    const OperatorNeeds& needs = footprint.operators.at(0).at(0);
    const bool has_two_kernels =
        op.kind == Options::kLstm && op.output.type != kFloat && target != Target::kReference;
    EXPECT_EQ(needs.unknown, has_two_kernels ? "it is counted with the reference kernel, and "
                                               "CMSIS-NN's own needs up to 352 bytes more"
                                             : "");
    EXPECT_EQ(needs.scratch, measured.scratch);
    EXPECT_EQ(footprint.tail_bytes, measured.tail_bytes);
    EXPECT_EQ(SmallestArena(footprint, measured.head_bytes), measured.arena_bytes);
  }
}

// For two batches, four features and three units.
std::vector<std::optional<ModelTensor>> LstmInputs(const ModelTensor& input, TensorType bias,
                                                   TensorType cell) {
  std::vector<std::optional<ModelTensor>> inputs(24);
  inputs[0] = input;
  for (int gate = 0; gate < 4; ++gate) {
    inputs[1 + gate] = Constant(input.type, {3, 4});
    inputs[5 + gate] = Constant(input.type, {3, 3});
    inputs[12 + gate] = Constant(bias, {3}, input.scale_count);
  }
  inputs[18] = State(input.type, {2, 3});
  inputs[19] = State(cell, {2, 3});
  return inputs;
}

TEST(KernelNeeds, FloatConv) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kFloat, {1, 5, 5, 3}), Constant(kFloat, {8, 3, 3, 3})},
                            Value(kFloat, {1, 5, 5, 8}),
                            Options::kConv,
                            {0, 1, 1}};
  ExpectMeasured(op, {1104, 456, 1568, {}}, {1104, 392, 1504, {}}, {1104, 392, 1504, {}});
}

TEST(KernelNeeds, PerChannelConv) {
  const SmallOperator op = {
      "CONV_2D",
      {Value(kInt8, {1, 5, 5, 3}), Constant(kInt8, {8, 3, 3, 3}, 8), Constant(kInt32, {8}, 8)},
      Value(kInt8, {1, 5, 5, 8}),
      Options::kConv,
      {0, 1, 1}};
  ExpectMeasured(op, {288, 508, 1024, {}}, {400, 508, 1024, {112}}, {416, 508, 1024, {128}});
}

TEST(KernelNeeds, TemporariesOfManyChannelsOutgrowTheHead) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kInt8, {1, 1, 1, 4}), Constant(kInt8, {200, 1, 1, 4}, 200),
                             Constant(kInt32, {200}, 200)},
                            Value(kInt8, {1, 1, 1, 200}),
                            Options::kConv,
                            {0, 1, 1}};
  ExpectMeasured(op, {224, 2044, 4864, {}}, {224, 2044, 4864, {}}, {224, 2044, 4864, {}});
}

TEST(KernelNeeds, DilatedPointwiseConv) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kInt8, {1, 5, 5, 3}), Constant(kInt8, {8, 1, 1, 3})},
                            Value(kInt8, {1, 5, 5, 8}),
                            Options::kConv,
                            {0, 1, 1, 0, 2, 2}};
  ExpectMeasured(op, {288, 492, 864, {}}, {304, 492, 864, {16}}, {352, 492, 864, {64}});
}

TEST(KernelNeeds, OneByNConv) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kInt8, {1, 1, 12, 4}), Constant(kInt8, {2, 1, 4, 4})},
                            Value(kInt8, {1, 1, 12, 2}),
                            Options::kConv,
                            {0, 1, 1}};
  ExpectMeasured(op, {80, 460, 832, {}}, {144, 460, 832, {64}}, {112, 460, 832, {20}});
}

TEST(KernelNeeds, OneByNConvWhosePaddedEndsMeet) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kInt8, {1, 1, 4, 4}), Constant(kInt8, {2, 1, 9, 4})},
                            Value(kInt8, {1, 1, 4, 2}),
                            Options::kConv,
                            {0, 1, 1}};
  ExpectMeasured(op, {32, 460, 832, {}}, {176, 460, 832, {144}}, {224, 460, 832, {192}});
}

TEST(KernelNeeds, Int4Conv) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kInt8, {1, 5, 5, 3}), Constant(kInt4, {8, 3, 3, 3})},
                            Value(kInt8, {1, 5, 5, 8}),
                            Options::kConv,
                            {0, 1, 1}};
  ExpectMeasured(op, {512, 492, 1008, {216}}, {400, 492, 896, {112}}, {416, 492, 912, {128}});
}

TEST(KernelNeeds, Int16Conv) {
  const SmallOperator op = {"CONV_2D",
                            {Value(kInt16, {1, 5, 5, 3}), Constant(kInt8, {8, 1, 1, 3})},
                            Value(kInt16, {1, 5, 5, 8}),
                            Options::kConv,
                            {0, 1, 1}};
  ExpectMeasured(op, {560, 492, 1056, {}}, {576, 492, 1072, {12}}, {624, 492, 1120, {64}});
}

TEST(KernelNeeds, Depthwise3x3) {
  const SmallOperator op = {"DEPTHWISE_CONV_2D",
                            {Value(kInt8, {1, 5, 5, 4}), Constant(kInt8, {1, 3, 3, 4})},
                            Value(kInt8, {1, 5, 5, 4}),
                            Options::kDepthwiseConv,
                            {0, 1, 1, 1}};
  ExpectMeasured(op, {224, 460, 832, {}}, {224, 460, 832, {}}, {4688, 460, 5152, {4464}});
}

TEST(KernelNeeds, Depthwise5x1) {
  const SmallOperator op = {"DEPTHWISE_CONV_2D",
                            {Value(kInt8, {1, 5, 5, 4}), Constant(kInt8, {1, 5, 1, 4})},
                            Value(kInt8, {1, 5, 5, 4}),
                            Options::kDepthwiseConv,
                            {0, 1, 1, 1}};
  ExpectMeasured(op, {224, 460, 832, {}}, {272, 460, 832, {40}}, {2704, 460, 3168, {2480}});
}

TEST(KernelNeeds, Int4Depthwise3x3) {
  const SmallOperator op = {"DEPTHWISE_CONV_2D",
                            {Value(kInt8, {1, 5, 5, 4}), Constant(kInt4, {1, 3, 3, 4})},
                            Value(kInt8, {1, 5, 5, 4}),
                            Options::kDepthwiseConv,
                            {0, 1, 1, 1}};
  ExpectMeasured(op, {272, 460, 832, {36}}, {304, 460, 832, {72}}, {4688, 460, 5152, {4464}});
}

TEST(KernelNeeds, DepthwiseOfOneChannel) {
  const SmallOperator op = {"DEPTHWISE_CONV_2D",
                            {Value(kInt8, {1, 5, 5, 1}), Constant(kInt8, {1, 3, 3, 8})},
                            Value(kInt8, {1, 5, 5, 8}),
                            Options::kDepthwiseConv,
                            {0, 1, 1, 8}};
  ExpectMeasured(op, {240, 492, 864, {}}, {240, 492, 864, {}}, {384, 492, 880, {136}});
}

TEST(KernelNeeds, DepthwiseOfTwoBatches) {
  const SmallOperator op = {"DEPTHWISE_CONV_2D",
                            {Value(kInt8, {2, 5, 5, 4}), Constant(kInt8, {1, 5, 1, 4})},
                            Value(kInt8, {2, 5, 5, 4}),
                            Options::kDepthwiseConv,
                            {0, 1, 1, 1}};
  ExpectMeasured(op, {416, 460, 880, {}}, {416, 460, 880, {}}, {416, 460, 880, {}});
}

TEST(KernelNeeds, TransposeConvByRows) {
  const SmallOperator op = {
      "TRANSPOSE_CONV",
      {Constant(kInt32, {4}), Constant(kInt8, {6, 3, 2, 16}), Value(kInt8, {1, 4, 4, 16})},
      Value(kInt8, {1, 12, 4, 6}),
      Options::kTransposeConv,
      {0, 1, 3}};
  ExpectMeasured(op, {1696, 508, 2208, {1152}}, {976, 524, 1504, {432, 0}},
                 {976, 524, 1504, {432, 0}});
}

TEST(KernelNeeds, TransposeConvReversed) {
  const SmallOperator op = {
      "TRANSPOSE_CONV",
      {Constant(kInt32, {4}), Constant(kInt8, {6, 3, 2, 17}), Value(kInt8, {1, 4, 4, 17})},
      Value(kInt8, {1, 8, 8, 6}),
      Options::kTransposeConv,
      {0, 2, 2}};
  ExpectMeasured(op, {2192, 508, 2704, {1536}}, {1696, 524, 2224, {416, 612}},
                 {1728, 524, 2256, {448, 612}});
}

TEST(KernelNeeds, Int16TransposeConv) {
  const SmallOperator op = {"TRANSPOSE_CONV",
                            {Constant(kInt32, {4}), Constant(kInt8, {6, 3, 2, 2}),
                             Value(kInt16, {1, 4, 4, 2}), Constant(kInt16, {6})},
                            Value(kInt16, {1, 8, 8, 6}),
                            Options::kTransposeConv,
                            {0, 2, 2}};
  ExpectMeasured(op, {3952, 524, 4480, {3072, 48}}, {3952, 524, 4480, {3072, 48}},
                 {3952, 524, 4480, {3072, 48}});
}

TEST(KernelNeeds, FullyConnected) {
  const SmallOperator op = {
      "FULLY_CONNECTED", {Value(kInt8, {1, 8}), Constant(kInt8, {20, 8})}, Value(kInt8, {1, 20})};
  ExpectMeasured(op, {48, 412, 608, {}}, {48, 428, 624, {}}, {48, 508, 704, {}});
}

TEST(KernelNeeds, FullyConnectedWithComputedWeights) {
  const SmallOperator op = {
      "FULLY_CONNECTED", {Value(kInt8, {1, 8}), Value(kInt8, {20, 8})}, Value(kInt8, {1, 20})};
  ExpectMeasured(op, {208, 476, 688, {}}, {208, 492, 704, {}}, {288, 492, 784, {80}});
}

TEST(KernelNeeds, FullyConnectedAsPointwiseConv) {
  const SmallOperator op = {"FULLY_CONNECTED",
                            {Value(kInt8, {1, 3, 8}), Constant(kInt8, {20, 8})},
                            Value(kInt8, {1, 3, 20})};
  ExpectMeasured(op, {96, 412, 608, {}}, {256, 428, 688, {160}}, {256, 428, 688, {160}});
}

TEST(KernelNeeds, PerChannelFullyConnected) {
  const SmallOperator op = {"FULLY_CONNECTED",
                            {Value(kInt8, {1, 3, 8}), Constant(kInt8, {20, 8}, 20)},
                            Value(kInt8, {1, 3, 20})};
  ExpectMeasured(op, {96, 572, 832, {}}, {96, 588, 848, {}}, {96, 588, 848, {}});
}

TEST(KernelNeeds, Int4FullyConnected) {
  const SmallOperator op = {
      "FULLY_CONNECTED", {Value(kInt8, {1, 8}), Constant(kInt4, {20, 8})}, Value(kInt8, {1, 20})};
  ExpectMeasured(op, {208, 412, 672, {160}}, {48, 428, 624, {}}, {48, 428, 624, {}});
}

TEST(KernelNeeds, BatchMatMul) {
  const SmallOperator op = {"BATCH_MATMUL",
                            {Value(kInt8, {2, 3, 4}), Value(kInt8, {4, 9})},
                            Value(kInt8, {2, 3, 9}),
                            Options::kBatchMatMul,
                            {0, 0}};
  ExpectMeasured(op, {144, 556, 704, {}}, {144, 572, 720, {}}, {192, 572, 800, {36}});
}

TEST(KernelNeeds, AdjointBatchMatMul) {
  const SmallOperator op = {"BATCH_MATMUL",
                            {Value(kFloat, {2, 4, 3}), Value(kFloat, {9, 4})},
                            Value(kFloat, {2, 3, 9}),
                            Options::kBatchMatMul,
                            {1, 1}};
  ExpectMeasured(op, {464, 520, 992, {}}, {464, 536, 1008, {}}, {464, 536, 1008, {}});
}

TEST(KernelNeeds, Svdf) {
  const SmallOperator op = {
      "SVDF",
      {Value(kInt8, {2, 5}), Constant(kInt8, {6, 5}), Constant(kInt16, {6, 4}),
       Constant(kInt32, {3}, 1), State(kInt16, {2, 24})},
      Value(kInt8, {2, 3}),
      Options::kSvdf,
      {2}};
  ExpectMeasured(op, {112, 540, 928, {48, 24}}, {112, 540, 928, {48, 24}},
                 {112, 572, 960, {48, 24}});
}

TEST(KernelNeeds, FloatLstm) {
  const SmallOperator op = {"UNIDIRECTIONAL_SEQUENCE_LSTM",
                            LstmInputs(Value(kFloat, {2, 5, 4}), kFloat, kFloat),
                            Value(kFloat, {2, 5, 3}),
                            Options::kLstm,
                            {}};
  ExpectMeasured(op, {416, 1256, 2080, {24, 24, 24, 24}}, {416, 1256, 2080, {24, 24, 24, 24}},
                 {416, 1256, 2080, {24, 24, 24, 24}});
}

TEST(KernelNeeds, IntegerLstm) {
  const SmallOperator op = {"UNIDIRECTIONAL_SEQUENCE_LSTM",
                            LstmInputs(Value(kInt8, {2, 5, 4}), kInt32, kInt16),
                            Value(kInt8, {2, 5, 3}),
                            Options::kLstm,
                            {}};
  ExpectMeasured(op, {144, 1260, 2176, {12, 12, 12, 12}}, {144, 1260, 2176, {12, 12, 12, 12}},
                 {144, 1260, 2176, {12, 12, 12, 12}});
}

TEST(KernelNeeds, AveragePool) {
  const SmallOperator op = {
      "AVERAGE_POOL_2D", {Value(kInt8, {1, 4, 4, 8})}, Value(kInt8, {1, 4, 4, 8})};
  ExpectMeasured(op, {256, 412, 672, {}}, {288, 412, 704, {32}}, {256, 412, 672, {}});
}

TEST(KernelNeeds, Mean) {
  const SmallOperator op = {
      "MEAN", {Value(kInt8, {1, 4, 4, 8}), Constant(kInt32, {2})}, Value(kInt8, {1, 8})};
  ExpectMeasured(op, {208, 396, 816, {32, 16, 8}}, {208, 396, 816, {32, 16, 8}},
                 {208, 396, 816, {32, 16, 8}});
}

TEST(KernelNeeds, ReduceMax) {
  const SmallOperator op = {
      "REDUCE_MAX", {Value(kInt8, {1, 4, 4, 8}), Constant(kInt32, {2})}, Value(kInt8, {1, 8})};
  ExpectMeasured(op, {176, 396, 736, {16, 8}}, {176, 396, 736, {16, 8}}, {176, 396, 736, {16, 8}});
}

TEST(KernelNeeds, AddN) {
  const SmallOperator op = {
      "ADD_N",
      {Value(kInt8, {1, 4, 4, 8}), Value(kInt8, {1, 4, 4, 8}), Value(kInt8, {1, 4, 4, 8})},
      Value(kInt8, {1, 4, 4, 8})};
  ExpectMeasured(op, {528, 524, 1056, {12}}, {528, 524, 1056, {12}}, {528, 524, 1056, {12}});
}

TEST(KernelNeeds, CumSum) {
  const SmallOperator op = {
      "CUMSUM", {Value(kInt8, {1, 4, 4, 8}), Constant(kInt32, {})}, Value(kInt8, {1, 4, 4, 8})};
  ExpectMeasured(op, {256, 380, 640, {}}, {256, 380, 640, {}}, {256, 380, 640, {}});
}

TEST(KernelNeeds, MirrorPad) {
  const SmallOperator op = {"MIRROR_PAD",
                            {Value(kInt8, {1, 4, 4, 8}), Constant(kInt32, {4, 2})},
                            Value(kInt8, {1, 4, 4, 8})};
  ExpectMeasured(op, {288, 364, 704, {16, 16}}, {288, 364, 704, {16, 16}},
                 {288, 364, 704, {16, 16}});
}

TEST(KernelNeeds, Int16Softmax) {
  const SmallOperator op = {"SOFTMAX", {Value(kInt16, {2, 9})}, Value(kInt16, {2, 9})};
  ExpectMeasured(op, {96, 2476, 2624, {}}, {96, 2476, 2624, {}}, {96, 2476, 2624, {}});
}

TEST(KernelNeeds, LogSoftmax) {
  const SmallOperator op = {
      "LOG_SOFTMAX", {Value(kInt8, {1, 4, 4, 8})}, Value(kInt8, {1, 4, 4, 8})};
  ExpectMeasured(op, {256, 364, 624, {}}, {256, 364, 624, {}}, {256, 364, 624, {}});
}

TEST(KernelNeeds, EmbeddingLookup) {
  const SmallOperator op = {
      "EMBEDDING_LOOKUP", {Value(kInt32, {3}), Constant(kInt8, {5, 8})}, Value(kInt8, {3, 8})};
  ExpectMeasured(op, {48, 364, 544, {}}, {48, 364, 544, {}}, {48, 364, 544, {}});
}

TEST(KernelNeeds, ResizingGather) {
  const SmallOperator op = {"GATHER",
                            {Value(kInt8, {8, 4}), Value(kInt32, {6})},
                            Value(kInt8, {1, 4}),
                            Options::kGather,
                            {0}};
  ExpectMeasured(op, {96, 412, 576, {}}, {96, 412, 576, {}}, {96, 412, 576, {}});
}

TEST(KernelNeeds, ResizingReshape) {
  const SmallOperator op = {"RESHAPE", {Value(kInt8, {1, 4, 4, 8})}, Value(kInt8, {-1, 2})};
  ExpectMeasured(op, {256, 380, 640, {}}, {256, 380, 640, {}}, {256, 380, 640, {}});
}

TEST(KernelNeeds, EthosU) {
  const SmallOperator op = {"ethos-u",
                            {Constant(kInt8, {32}), Constant(kInt8, {16}), Value(kInt8, {640}),
                             Value(kInt8, {64}), Value(kInt8, {1, 4, 4, 8})},
                            Value(kInt8, {1, 4, 4, 8})};
  ExpectMeasured(op, {1040, 540, 1584, {48, 24}}, {1040, 540, 1584, {48, 24}},
                 {1040, 540, 1584, {48, 24}});
}

}  // namespace
}  // namespace memreuse::tflite::micro
