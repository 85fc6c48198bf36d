// A converter stores 1 for a dimension that it does not know, and -1 in the shape's signature. That
// is sound while the dimension only follows an open one of the model's inputs, such as the batch.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "checker/formats/tflite/micro/footprint.h"
#include "checker/formats/tflite/micro/resizing.h"

namespace memreuse::tflite::micro {
namespace {

struct ShapeOperands {
  std::string_view name;
  // The inputs whose values give the output's shape, as digits.
  std::string_view inputs;
};

// clang-format off
constexpr auto kShapeOperands = std::to_array<ShapeOperands>({
    {"BATCH_TO_SPACE_ND", "12"}, {"BROADCAST_TO", "1"}, {"CONV_3D_TRANSPOSE", "0"}, {"FILL", "0"},
    {"MIRROR_PAD", "1"}, {"MULTINOMIAL", "1"}, {"NON_MAX_SUPPRESSION_V4", "2"},
    {"NON_MAX_SUPPRESSION_V5", "2"}, {"ONE_HOT", "1"}, {"PAD", "1"}, {"PADV2", "1"},
    {"RANDOM_STANDARD_NORMAL", "0"}, {"RANDOM_UNIFORM", "0"}, {"RANGE", "012"},
    {"RESIZE_BILINEAR", "1"}, {"RESIZE_NEAREST_NEIGHBOR", "1"}, {"RFFT2D", "1"},
    {"SCATTER_ND", "2"}, {"SEGMENT_SUM", "1"}, {"SLICE", "12"}, {"SPACE_TO_BATCH_ND", "12"},
    {"SPARSE_TO_DENSE", "1"}, {"SPLIT_V", "12"}, {"STRIDED_SLICE", "123"}, {"TILE", "1"},
    {"TOPK_V2", "1"}, {"TRANSPOSE_CONV", "0"}, {"UNIQUE", "0"}, {"UNSORTED_SEGMENT_MAX", "2"},
    {"UNSORTED_SEGMENT_MIN", "2"}, {"UNSORTED_SEGMENT_PROD", "2"}, {"UNSORTED_SEGMENT_SUM", "2"},
    {"WHERE", "0"},
});

// Operators that can make a scalar from a larger input.
constexpr auto kScalarMakers = std::to_array<std::string_view>({
    "ARG_MAX", "ARG_MIN", "BITCAST", "GATHER", "GATHER_ND", "MEAN", "NON_MAX_SUPPRESSION_V4",
    "NON_MAX_SUPPRESSION_V5", "RANK", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN",
    "REDUCE_PROD", "STABLEHLO_DOT_GENERAL", "STABLEHLO_GATHER", "STRIDED_SLICE", "SUM", "UNPACK",
});
// clang-format on

// How early a tensor's values are settled.
enum class Settled : std::uint8_t { kInFile, kByShapes, kByData };

bool IsOpen(const ModelTensor& tensor, std::size_t from_axis = 0) {
  const Dimensions& signature = tensor.shape_signature;
  if (signature.size() > kMaxRank) return true;
  return from_axis < signature.size() && std::any_of(signature.begin() + from_axis, signature.end(),
                                                     [](std::int32_t size) { return size < 0; });
}

class ShapePass {
 public:
  ShapePass(Subgraph& subgraph, Index index, std::vector<ShapeWarning>& warnings)
      : subgraph_(subgraph), index_(index), warnings_(warnings) {
    for (const ModelTensor& tensor : subgraph.tensors) {
      settled_.push_back(tensor.has_data ? Settled::kInFile : Settled::kByData);
      after_open_.push_back(IsOpen(tensor));
    }
  }

  void Visit(const Operator& op) {
    const Node node(subgraph_, op);
    const std::optional<Dimensions> shape = PreparedShape(node);
    const bool follows_inputs =
        std::ranges::any_of(op.inputs, [&](Index input) { return after_open_[input]; });
    if (shape) {
      Resize(op, *shape);
    } else {
      CheckStoredShapes(node, follows_inputs);
    }
    Settled settled = Settled::kByShapes;
    if (op.name != "SHAPE" && op.name != "RANK") {
      const bool is_pure = op.kind == OperatorKind::kPlain || op.kind == OperatorKind::kReshape;
      settled = is_pure && !op.inputs.empty() ? Settled::kInFile : Settled::kByData;
      for (const Index input : op.inputs) settled = std::max(settled, settled_[input]);
    }
    for (const Index output : op.outputs) {
      settled_[output] = settled;
      if (follows_inputs || settled == Settled::kByShapes) after_open_[output] = true;
    }
  }

 private:
  void Warn(Index tensor, std::string reason) {
    warnings_.push_back({.subgraph = index_, .tensor = tensor, .reason = std::move(reason)});
  }

  void Resize(const Operator& op, const Dimensions& shape) {
    ModelTensor& output = subgraph_.tensors[op.outputs.front()];
    if (shape == output.shape) return;
    if (ElementCount(shape) != ElementCount(output.shape)) {
      Warn(op.outputs.front(), fmt::format("{} resizes it from [{}] to [{}] in Prepare", op.name,
                                           fmt::join(output.shape, ", "), fmt::join(shape, ", ")));
    }
    if (!output.stored_shape) output.stored_shape = output.shape;
    output.shape = shape;
  }

  void CheckStoredShapes(const Node& node, bool follows_inputs) {
    const Operator& op = node.op();
    const bool is_custom = op.kind == OperatorKind::kCustom;
    const bool needs_shape = NeedsShape(node);
    const Settled operands = is_custom ? Settled::kInFile : ShapeOperandsOf(op);
    const std::optional<std::int64_t> copied = is_custom ? std::nullopt : CopiedElements(node);
    const std::string_view name = is_custom ? std::string_view("a custom operator") : op.name;
    for (const Index index : op.outputs) {
      const ModelTensor& output = subgraph_.tensors[index];
      if (output.shape.empty() && needs_shape) {
        Warn(index, fmt::format("{} makes it, and the file gives it no shape", name));
      } else if (!IsOpen(output)) {
        continue;
      } else if (copied) {
        if (*copied == ElementCount(output.shape)) continue;
        Warn(index,
             fmt::format("{} writes {} elements to it, which its stored shape does not match", name,
                         *copied));
      } else if (operands == Settled::kByData || (is_custom && !follows_inputs)) {
        Warn(index, fmt::format("{} makes it, and its size depends on data", name));
      } else if (!follows_inputs || (operands == Settled::kByShapes && IsOpen(output, 1))) {
        Warn(index, fmt::format("{} makes it, and the file leaves its size open", name));
      }
    }
  }

  // Whether an output without dimensions has lost its shape, and is not a scalar.
  bool NeedsShape(const Node& node) const {
    const Operator& op = node.op();
    if (op.name == "TFLite_Detection_PostProcess") return true;
    const auto is_larger = [&](Index input) {
      return ElementCount(subgraph_.tensors[input].shape) > 1;
    };
    if (op.kind == OperatorKind::kReshape) return !op.inputs.empty() && is_larger(op.inputs[0]);
    return op.kind == OperatorKind::kPlain && std::ranges::count(kScalarMakers, op.name) == 0 &&
           std::ranges::any_of(op.inputs, is_larger);
  }

  Settled ShapeOperandsOf(const Operator& op) const {
    const auto row = std::ranges::find(kShapeOperands, op.name, &ShapeOperands::name);
    Settled settled = Settled::kInFile;
    if (row == kShapeOperands.end()) return settled;
    for (const char digit : row->inputs) {
      const std::size_t position = digit - '0';
      const auto input = position < op.operands.size() ? op.operands[position] : std::nullopt;
      if (input) settled = std::max(settled, settled_[*input]);
    }
    return settled;
  }

  // The size of the output, for operators that copy whole inputs whatever the file says of it.
  std::optional<std::int64_t> CopiedElements(const Node& node) const {
    const Operator& op = node.op();
    if (op.kind == OperatorKind::kReshape && node.Input(0)) {
      return ElementCount(node.Input(0)->shape);
    }
    if (op.name != "CONCATENATION" && op.name != "PACK") return std::nullopt;
    std::int64_t count = 0;
    for (const Index input : op.inputs) count += ElementCount(subgraph_.tensors[input].shape);
    return count;
  }

  Subgraph& subgraph_;
  Index index_;
  std::vector<ShapeWarning>& warnings_;
  std::vector<Settled> settled_;  // By tensor.
  // Whether it, or one that it is computed from, is open: some tools drop a tensor's signature.
  std::vector<bool> after_open_;
};

}  // namespace

std::vector<ShapeWarning> PrepareShapes(Model& model) {
  std::vector<ShapeWarning> warnings;
  for (Index i = 0; i < model.subgraphs.size(); ++i) {
    ShapePass pass(model.subgraphs[i], i, warnings);
    for (const Operator& op : model.subgraphs[i].operators) pass.Visit(op);
  }
  return warnings;
}

}  // namespace memreuse::tflite::micro
