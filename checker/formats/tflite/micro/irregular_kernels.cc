#include "checker/formats/tflite/micro/irregular_kernels.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/text.h"

namespace memreuse::tflite::micro {
namespace {

bool IsQuantized(const ModelTensor& tensor) {
  return tensor.type == TensorType::kInt8 || tensor.type == TensorType::kInt16;
}

std::int64_t ElementBytes(const ModelTensor& tensor) {
  return static_cast<std::int64_t>(ElementOf(tensor.type).bytes);
}

// A TfLiteIntArray: a count, then the numbers.
std::int64_t ShapeBytes(const Dimensions& shape) { return 4 * (1 + std::ssize(shape)); }

void KeepTransposedCopy(Preparation& node, const ModelTensor& tensor) {
  constexpr int kEvalTensorBytes = 12;
  node.Keep(kEvalTensorBytes);
  node.Keep(ShapeBytes(tensor.shape));
  node.Keep(ElementCount(tensor.shape) * ElementBytes(tensor));
}

// Inputs 1 to 8 are weights, 12 to 15 biases, and 18 and 19 the hidden and the cell state. The
// others belong to peepholes, projection and layer normalisation, which the kernel lacks.
bool HasPlainLstmOperands(const Node& node) {
  constexpr std::size_t kLstmInputs = 24;
  if (node.op().operands.size() != kLstmInputs) return false;
  for (std::size_t i = 0; i < kLstmInputs; ++i) {
    const bool wanted = i <= 8 || (i >= 12 && i <= 15) || i == 18 || i == 19;
    if (wanted != (node.Input(i) != nullptr)) return false;
  }
  return node.Input(18)->is_variable && node.Input(19)->is_variable;
}

// The figures for all targets are those of the reference LSTM kernel. CMSIS-NN has one of its own,
// which needs one scratch buffer less, but a larger record and eight arrays of sums in the tail.
void AllowForCmsisLstm(Preparation& node, std::int64_t units) {
  constexpr std::int64_t kLargerRecordBytes = 224;
  if (!IsQuantized(node.input(0))) return node.AddMargin(kLargerRecordBytes);
  const std::int64_t sum_bytes = node.input(0).type == TensorType::kInt8 ? 4 : 8;
  const std::int64_t more = kLargerRecordBytes + 8 * RoundedUp(units * sum_bytes, 16);
  node.MayNeedMore(more);
  node.Require(false, fmt::format("it is counted with the reference kernel, and CMSIS-NN's own "
                                  "needs up to {} more",
                                  FormatCount(more, "byte")));
}

}  // namespace

void KeepOutputShape(Preparation& node) {
  const std::int64_t size_bytes = ShapeBytes(StoredShape(node.output()));
  node.Keep(size_bytes);
  node.Require(ShapeBytes(node.output().shape) <= RoundedUp(size_bytes, 16),
               "its output has more dimensions than the file leaves room for");
}

void PrepareAddN(Preparation& node) {
  constexpr int kQuantizedDataBytes = 40;
  if (node.output().type == TensorType::kInt8) node.Keep(kQuantizedDataBytes);
  node.Request(4 * std::ssize(node.op().operands));  // A pointer to each input.
}

void PrepareAveragePool(Preparation& node) {
  const ModelTensor& input = node.input(0);
  if (!node.RequireRank(input, 4) || !node.cmsis()) return;
  node.Load(&input);
  node.Load(node.Output());
  if (IsQuantized(input) && !node.mve()) node.Request(Product({4, input.shape.back()}));
}

void PrepareBatchMatMul(Preparation& node) {
  constexpr int kQuantizationBytes = 28;
  const ModelTensor& left = node.input(0);
  const ModelTensor& right = node.input(1);
  const ModelTensor& output = node.output();
  const std::size_t rank = std::max(left.shape.size(), right.shape.size());
  const bool shapes_fit = std::min(left.shape.size(), right.shape.size()) >= 2 &&
                          rank <= (node.cmsis() ? 4 : 5) && rank <= StoredShape(output).size() &&
                          ElementCount(output.shape) == ElementCount(StoredShape(output));
  if (!node.Require(left.type == right.type, kWrongTypes) ||
      !node.Require(shapes_fit && !output.shape.empty(), kWrongShapes)) {
    return;
  }
  if (IsQuantized(left)) node.Keep(kQuantizationBytes);
  if (node.Option<std::uint8_t>(Options::kBatchMatMul, 0) != 0) KeepTransposedCopy(node, left);
  if (node.Option<std::uint8_t>(Options::kBatchMatMul, 1) == 0) KeepTransposedCopy(node, right);
  KeepOutputShape(node);
  if (node.mve() && left.type == TensorType::kInt8) node.Request(Product({4, output.shape.back()}));
}

void PrepareConcatenation(Preparation& node) {
  constexpr std::size_t kMaxInputs = 10;
  node.Require(node.op().operands.size() <= kMaxInputs, "its kernel takes at most 10 inputs");
}

void PrepareCumSum(Preparation& node) {
  constexpr int kQuantizedDataBytes = 36;
  if (node.output().type == TensorType::kInt8) node.Keep(kQuantizedDataBytes);
}

void PrepareEmbeddingLookup(Preparation& node) {
  constexpr int kDataBytes = 8;
  const ModelTensor& output = node.output();
  node.Require(output.shape.size() >= node.input(1).shape.size() &&
                   ElementCount(output.shape) <= ElementCount(StoredShape(output)),
               kWrongShapes);
  KeepOutputShape(node);
  node.Keep(kDataBytes);
}

// The driver takes each operand's address, in 64 bits, and its size.
void PrepareEthosU(Preparation& node) {
  const std::int64_t operands = std::ssize(node.op().operands) + std::ssize(node.op().outputs);
  node.Request(8 * operands);
  node.Request(4 * operands);
}

void PrepareLogSoftmax(Preparation& node) {
  constexpr int kQuantizedDataBytes = 28;
  if (node.input(0).type == TensorType::kInt8) node.Keep(kQuantizedDataBytes);
}

void PrepareLstm(Preparation& node) {
  if (!node.Require(HasPlainLstmOperands(node), "its kernel does not take this kind of LSTM")) {
    return;
  }
  const ModelTensor& input = node.input(0);
  const ModelTensor& cell = node.input(19);
  const bool is_integer = IsQuantized(input);
  const bool types_fit = node.input(1).type == (is_integer ? TensorType::kInt8 : input.type) &&
                         cell.type == (is_integer ? TensorType::kInt16 : input.type);
  if (!node.Require(types_fit, kWrongTypes) || !node.RequireRank(input, 3) ||
      !node.RequireRank(node.input(18), 2)) {
    return;
  }
  const bool time_major = node.Option<std::uint8_t>(Options::kLstm, 3) != 0;
  const std::int64_t units = node.input(18).shape[1];
  const std::int64_t state = Product({input.shape[time_major ? 1 : 0], units});
  node.Require(state == ElementCount(cell.shape), kWrongShapes);
  for (int i = 0; i < 4; ++i) node.Request(state * ElementBytes(cell));
  if (node.cmsis()) AllowForCmsisLstm(node, units);
}

void PrepareMeanOrSum(Preparation& node) {
  if (IsQuantized(node.input(0))) node.Request(4 * ElementCount(node.output().shape));
  PrepareReducer(node);
}

void PrepareMirrorPad(Preparation& node) {
  for (int i = 0; i < 2; ++i) node.Request(4 * std::ssize(node.input(0).shape));
}

void PreparePad(Preparation& node) { node.Load(node.Input(2)); }

// An index into the input, and the axes without repeats.
void PrepareReducer(Preparation& node) {
  if (node.input(0).type == TensorType::kInt8) node.Load(node.Output());
  node.Request(4 * std::ssize(node.input(0).shape));
  node.Request(4 * ElementCount(node.input(1).shape));
}

void PrepareReshape(Preparation& node) {
  const Dimensions& stored = StoredShape(node.output());
  if (std::ranges::count(stored, -1) > 0) KeepOutputShape(node);
  node.Require(ElementCount(node.input(0).shape) == ElementCount(node.output().shape),
               kWrongShapes);
}

void PrepareSoftmax(Preparation& node) {
  constexpr int kLookupTableBytes = 2 * 513;
  if (node.input(0).type != TensorType::kInt16) return;
  node.Keep(kLookupTableBytes);  // exp(x)
  node.Keep(kLookupTableBytes);  // 1 / (1 + x)
}

void PrepareSvdf(Preparation& node) {
  const ModelTensor& input = node.input(0);
  const ModelTensor& weights = node.input(1);
  const std::int64_t rank = node.Option<std::int32_t>(Options::kSvdf, 0);
  node.Load(node.Input(3));
  if (!node.Require(weights.type == input.type, kWrongTypes) || !node.RequireRank(input, 2) ||
      !node.RequireRank(weights, 2) ||
      !node.Require(rank > 0 && weights.shape[0] % rank == 0, kWrongOptions)) {
    return;
  }
  const std::int64_t filters = weights.shape[0];
  node.Request(Product({4, input.shape[0], filters}));
  if (input.type != TensorType::kInt8) return;
  node.Require(node.Input(3) != nullptr, kMissingOperand);
  node.Request(Product({4, input.shape[0], filters / rank}));
  if (node.mve()) node.Keep(4 * filters);  // The sum of each row of weights.
}

}  // namespace memreuse::tflite::micro
