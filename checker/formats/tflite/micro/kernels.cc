#include "checker/formats/tflite/micro/kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "checker/formats/tflite/micro/convolutions.h"
#include "checker/formats/tflite/micro/irregular_kernels.h"
#include "checker/support/text.h"

namespace memreuse::tflite::micro {
namespace {

constexpr std::uint32_t TypeBit(TensorType type) {
  const auto code = static_cast<unsigned>(type);
  return code < 32 ? std::uint32_t{1} << code : 0;
}

constexpr std::uint32_t kF32 = TypeBit(TensorType::kFloat32);
constexpr std::uint32_t kI8 = TypeBit(TensorType::kInt8);
constexpr std::uint32_t kI16 = TypeBit(TensorType::kInt16);
constexpr std::uint32_t kI32 = TypeBit(TensorType::kInt32);
constexpr std::uint32_t kI64 = TypeBit(TensorType::kInt64);
constexpr std::uint32_t kU8 = TypeBit(TensorType::kUint8);
constexpr std::uint32_t kU32 = TypeBit(TensorType::kUint32);
constexpr std::uint32_t kBool = TypeBit(TensorType::kBool);
// Float, and the signed integers up to that width.
constexpr std::uint32_t kTo8 = kF32 | kI8;
constexpr std::uint32_t kTo16 = kTo8 | kI16;
constexpr std::uint32_t kTo32 = kTo16 | kI32;
constexpr std::uint32_t kTo64 = kTo32 | kI64;
constexpr std::uint32_t kOrdered = kTo8 | kI32 | kI64;
constexpr std::uint32_t kAnyType = 0;  // The kernel does not look, or has no input.

// Sorted by name. The sizes are sizeof() with 32-bit pointers, and with doubles and 64-bit integers
// aligned to eight bytes, as on Arm.
constexpr auto kKernelRows = std::to_array<KernelRow>({
    {"ABS", 0, 28, 0, "0o", kTo16},
    {"ADD", 8, 60, 0, "01o", kTo32},
    {"ADD_N", 0, 0, 0, "*o", kTo8, PrepareAddN},
    {"ARG_MAX", 4, 0, 0, "", kTo8},
    {"ARG_MIN", 4, 0, 0, "", kTo8},
    {"ASSIGN_VARIABLE", 0, 0, 0, "1", kAnyType},
    {"AVERAGE_POOL_2D", 40, 32, 36, "0o", kTo16, PrepareAveragePool},
    {"BATCH_MATMUL", 3, 16, 36, "01o", kTo16, PrepareBatchMatMul},
    {"BATCH_TO_SPACE_ND", 0, 0, 0, "0o", kTo8},
    {"BROADCAST_ARGS", 0, 0, 0, "01o", kI32 | kI64},
    {"BROADCAST_TO", 0, 0, 0, "01o", kAnyType, nullptr, "1"},
    {"CALL_ONCE", 4, 8, 0, "", kAnyType},
    {"CAST", 8, 0, 0, "0o", kTo32 | kU32 | kBool},
    {"CEIL", 0, 0, 0, "0o", kF32},
    {"CONCATENATION", 8, 24, 0, "0o*", kTo64 | kBool, PrepareConcatenation},
    {"CONV_2D", 28, 56, 60, "01o01o", kTo16, PrepareConv},
    {"COS", 0, 0, 0, "0o", kF32},
    {"CUMSUM", 2, 0, 0, "01o", kTo8, PrepareCumSum},
    {"DEPTHWISE_CONV_2D", 28, 56, 60, "01o01o", kTo16, PrepareDepthwiseConv},
    {"DEPTH_TO_SPACE", 4, 0, 0, "0o", kTo8, KeepOutputShape},
    {"DEQUANTIZE", 0, 32, 0, "0o", kI8 | kI16 | kU8},
    {"DIV", 4, 28, 0, "01o", kTo8 | kI32},
    {"DYNAMIC_UPDATE_SLICE", 0, 0, 0, "012o", kTo32},
    {"ELU", 0, 256, 0, "0o", kTo8},
    {"EMBEDDING_LOOKUP", 0, 0, 0, "01o", kTo8, PrepareEmbeddingLookup, "", 1},
    {"EQUAL", 0, 32, 0, "01", kOrdered | kBool},
    {"EXP", 0, 0, 0, "0o", kF32},
    {"EXPAND_DIMS", 0, 0, 0, "01o", kTo16, nullptr, "1"},
    {"FILL", 0, 0, 0, "01o", kTo8 | kI32, nullptr, "0", 1},
    {"FLOOR", 0, 0, 0, "", kF32},
    {"FLOOR_DIV", 0, 0, 0, "01o", kF32},
    {"FLOOR_MOD", 0, 0, 0, "01o", kF32},
    {"FULLY_CONNECTED", 16, 48, 72, "01o", kTo16, PrepareFullyConnected},
    {"GATHER", 8, 0, 0, "01o", kTo8, KeepOutputShape},
    {"GATHER_ND", 0, 0, 0, "01o", kTo8, KeepOutputShape},
    {"GREATER", 0, 32, 0, "01", kOrdered},
    {"GREATER_EQUAL", 0, 32, 0, "01", kOrdered},
    {"HARD_SWISH", 0, 20, 0, "0o", kTo8},
    {"IF", 8, 8, 0, "0", kBool},
    {"L2_NORMALIZATION", 4, 4, 0, "0o", kTo8},
    {"L2_POOL_2D", 40, 0, 0, "0o", kF32, KeepOutputShape},
    {"LEAKY_RELU", 4, 24, 0, "0o", kTo16},
    {"LESS", 0, 32, 0, "01", kOrdered},
    {"LESS_EQUAL", 0, 32, 0, "01", kOrdered},
    {"LOG", 0, 0, 0, "0o", kF32},
    {"LOGICAL_AND", 0, 0, 0, "", kAnyType},
    {"LOGICAL_NOT", 0, 0, 0, "0o", kBool},
    {"LOGICAL_OR", 0, 0, 0, "", kAnyType},
    {"LOGISTIC", 0, 16, 0, "0o", kTo16},
    {"LOG_SOFTMAX", 0, 0, 0, "0o", kTo8, PrepareLogSoftmax},
    {"MAXIMUM", 0, 0, 0, "", kTo64},
    {"MAX_POOL_2D", 40, 32, 36, "0o", kTo16},
    {"MEAN", 1, 44, 0, "01o01", kTo16, PrepareMeanOrSum},
    {"MINIMUM", 0, 0, 0, "", kTo64},
    {"MIRROR_PAD", 4, 20, 0, "01o", kTo8, PrepareMirrorPad},
    {"MUL", 4, 36, 0, "01o", kTo32},
    {"NEG", 0, 0, 0, "", kF32},
    {"NOT_EQUAL", 0, 32, 0, "01", kOrdered | kBool},
    {"PACK", 8, 0, 0, "", kTo64},
    {"PAD", 0, 56, 0, "01o", kTo32, PreparePad, "1"},
    {"PADV2", 0, 56, 0, "01o", kTo32, PreparePad, "1"},
    {"PRELU", 0, 28, 0, "01o", kTo16},
    {"QUANTIZE", 0, 32, 0, "0o", kTo32 | kU8},
    {"READ_VARIABLE", 0, 0, 0, "0", kAnyType},
    {"REDUCE_ALL", 1, 44, 0, "01o01", kBool, PrepareReducer},
    {"REDUCE_MAX", 1, 44, 0, "01o01", kTo8, PrepareReducer},
    {"REDUCE_MIN", 1, 44, 0, "01o01", kTo8, PrepareReducer},
    {"RELU", 0, 28, 0, "0o", kTo16},
    {"RELU6", 0, 8, 0, "0", kTo16},
    {"RESHAPE", 36, 0, 0, "0o", kAnyType, PrepareReshape},
    {"RESIZE_BILINEAR", 2, 0, 0, "01o", kTo8, nullptr, "1"},
    {"RESIZE_NEAREST_NEIGHBOR", 2, 0, 0, "01o", kTo16, nullptr, "1"},
    {"REVERSE_V2", 0, 0, 0, "01o", kTo64 | kU8 | kBool},
    {"ROUND", 0, 0, 0, "0o", kF32},
    {"RSQRT", 0, 28, 0, "0o", kTo16},
    {"SELECT_V2", 0, 1, 0, "012o", kTo16, nullptr, "", 1},
    {"SHAPE", 4, 0, 0, "", kAnyType},
    {"SIN", 0, 0, 0, "0o", kF32},
    {"SLICE", 0, 0, 0, "012o", kTo32 | kBool},
    {"SOFTMAX", 4, 56, 64, "0o", kTo16, PrepareSoftmax},
    {"SPACE_TO_BATCH_ND", 0, 4, 0, "0o", kTo8},
    {"SPACE_TO_DEPTH", 4, 0, 0, "0o", kTo8, KeepOutputShape},
    {"SPLIT", 4, 0, 0, "0", kTo32, nullptr, "0", 1},
    {"SPLIT_V", 4, 0, 0, "2", kTo32, nullptr, "2"},
    {"SQRT", 0, 0, 0, "0o", kF32},
    {"SQUARE", 0, 0, 0, "0o", kF32},
    {"SQUARED_DIFFERENCE", 0, 112, 0, "01o", kTo32},
    {"SQUEEZE", 36, 0, 0, "0o", kAnyType},
    {"STRIDED_SLICE", 24, 84, 0, "0123o", kTo32 | kBool, nullptr, "123"},
    {"SUB", 8, 52, 0, "01o", kTo32},
    {"SUM", 1, 44, 0, "01o01", kTo16, PrepareMeanOrSum},
    {"SVDF", 12, 36, 40, "0124o", kTo8, PrepareSvdf},
    {"TANH", 0, 16, 0, "00o", kTo16},
    {"TRANSPOSE", 0, 0, 0, "01o", kTo16, nullptr, "1"},
    {"TRANSPOSE_CONV", 20, 72, 76, "12o", kTo16, PrepareTransposeConv, "", 2},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 16, 688, 0, "*o", kTo16, PrepareLstm},
    {"UNPACK", 8, 0, 0, "", kTo32},
    {"VAR_HANDLE", 8, 4, 0, "", kAnyType},
    {"WHILE", 8, 8, 0, "", kAnyType},
    {"ZEROS_LIKE", 0, 0, 0, "0o", kOrdered},
    {"ethos-u", 0, 12, 0, "0", kAnyType, PrepareEthosU},
});
static_assert(std::ranges::is_sorted(kKernelRows, {}, &KernelRow::name));

// Why the runtime cannot use this operand, if it cannot.
std::string_view FaultOfOperand(const ModelTensor& tensor) {
  const auto element_bytes = static_cast<std::int64_t>(ElementOf(tensor.type).bytes);
  if (element_bytes == 0) return "has a type that TFLite Micro cannot store";
  const std::int64_t size_bytes = ElementCount(tensor.shape) * element_bytes;
  if (size_bytes >= kIntLimit || StoredShape(tensor).size() > kMaxRank) {
    return "has a shape that TFLite Micro cannot hold";
  }
  const std::int64_t packed_bytes = tensor.type == TensorType::kInt4 ? size_bytes / 2 : size_bytes;
  if (tensor.data_is_outside || (tensor.has_data && std::ssize(tensor.data) < packed_bytes)) {
    return "is compressed, sparse or stored outside the flatbuffer";
  }
  return "";
}

bool RequireUsableOperands(Preparation& node) {
  const Operator& op = node.op();
  for (const std::vector<Index>* operands : {&op.inputs, &op.scratch, &op.outputs}) {
    for (const Index index : *operands) {
      const ModelTensor& tensor = node.subgraph().tensors[index];
      std::string_view fault = FaultOfOperand(tensor);
      // A shape of [0] is how old converters wrote a scalar.
      if (operands == &op.outputs && tensor.shape.size() > 1 && ElementCount(tensor.shape) == 0) {
        fault = "is empty, which TFLite Micro refuses";
      }
      if (fault.empty()) continue;
      return node.Require(false, fmt::format("its operand {} {}", Quote(tensor.name), fault));
    }
  }
  return true;
}

bool LoadOperands(const KernelRow& row, Preparation& node) {
  for (const char operand : row.loads) {
    if (operand == '*') {
      for (const Index input : node.op().inputs) node.Load(&node.subgraph().tensors[input]);
      continue;
    }
    const ModelTensor* tensor = operand == 'o' ? node.Output() : node.Input(operand - '0');
    if (!node.Require(tensor != nullptr, kMissingOperand)) return false;
    node.Load(tensor);
  }
  return true;
}

bool RequireKnownType(const KernelRow& row, Preparation& node) {
  if (row.types == kAnyType) return true;
  const ModelTensor* input = node.Input(row.typed_input);
  if (input == nullptr) return node.Require(false, kMissingOperand);
  if ((row.types & TypeBit(input->type)) == 0) {
    return node.Require(false, "its kernel does not take " + TypeName(input->type));
  }
  constexpr auto kConverters = std::to_array<std::string_view>(
      {"CAST", "DEQUANTIZE", "EMBEDDING_LOOKUP", "QUANTIZE", "SOFTMAX"});
  const bool keeps_type = row.loads.find('o') != std::string_view::npos &&
                          std::ranges::count(kConverters, row.name) == 0;
  return node.Require(!keeps_type || node.output().type == input->type, kWrongTypes);
}

// A custom operator, but one that comes with the runtime. It works in one real frame, and its
// output has a complex number for each two of those samples, and one more.
void RequestRfftScratch(Preparation& node) {
  const ModelTensor* const output = node.Output();
  if (output == nullptr || output->shape.empty() || output->shape.back() <= 2) return;
  const auto element_bytes = static_cast<std::int64_t>(ElementOf(output->type).bytes);
  node.Request(Product({output->shape.back() - 2, element_bytes}));
}

}  // namespace

const KernelRow* FindKernel(const Operator& op) {
  if (op.kind == OperatorKind::kCustom) return nullptr;
  const auto row = std::ranges::lower_bound(kKernelRows, op.name, {}, &KernelRow::name);
  return row != kKernelRows.end() && row->name == op.name ? &*row : nullptr;
}

void PrepareKernel(const KernelRow* row, Preparation& node) {
  if (row == nullptr) {
    if (node.op().name == "SignalRfft") RequestRfftScratch(node);
    node.Require(node.op().kind != OperatorKind::kCustom, "it is a custom operator");
    node.Require(false, "TFLite Micro has no kernel for it");
    return;
  }
  if (!RequireUsableOperands(node) || !LoadOperands(*row, node) || !RequireKnownType(*row, node)) {
    return;
  }
  for (const char operand : row->constants) {
    if (node.input(operand - '0').has_data) continue;
    node.Require(false, fmt::format("its kernel needs input {} to be a constant", operand));
  }
  if (row->prepare) row->prepare(node);
}

}  // namespace memreuse::tflite::micro
