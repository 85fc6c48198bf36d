#include "tests/checker/formats/tflite/micro/small_model.h"

#include <algorithm>
#include <deque>

namespace memreuse::tflite::micro {
namespace {

// A flatbuffer of one table, with four bytes in each slot. It lasts as long as the program.
std::string_view OptionsFile(const std::vector<std::int32_t>& fields) {
  constexpr int kVtableAt = 4;
  constexpr int kTableAt = 32;
  static std::deque<std::string> files;
  std::string& file = files.emplace_back();
  const auto append = [&](std::int32_t number, std::size_t bytes) {
    file.append(reinterpret_cast<const char*>(&number), bytes);
  };
  const int count = static_cast<int>(fields.size());
  append(kTableAt, 4);
  append(4 + 2 * count, 2);
  append(4 + 4 * count, 2);
  for (int slot = 0; slot < count; ++slot) append(4 + 4 * slot, 2);
  file.resize(kTableAt);
  append(kTableAt - kVtableAt, 4);
  for (const std::int32_t field : fields) append(field, 4);
  return file;
}

}  // namespace

ModelTensor Value(TensorType type, const Dimensions& shape) {
  const std::size_t scales = type == kInt4 || type == kInt8 || type == kInt16 ? 1 : 0;
  return {
      .name = "t", .shape = shape, .type = type, .scale_count = scales, .zero_point_count = scales};
}

ModelTensor Constant(TensorType type, const Dimensions& shape, std::size_t scales) {
  static const std::string zeros(1 << 16, '\0');
  ModelTensor tensor = Value(type, shape);
  tensor.has_data = true;
  tensor.data = zeros;
  if (scales > 0) tensor.scale_count = tensor.zero_point_count = scales;
  return tensor;
}

ModelTensor State(TensorType type, const Dimensions& shape) {
  ModelTensor tensor = Value(type, shape);
  tensor.is_variable = true;
  return tensor;
}

ModelTensor Open(const Dimensions& signature) {
  ModelTensor tensor = Value(kFloat, signature);
  tensor.shape_signature = signature;
  std::ranges::replace(tensor.shape, -1, 1);
  return tensor;
}

Index Append(Model& model, const std::string& name, const std::vector<Index>& inputs,
             const ModelTensor& output) {
  Subgraph& subgraph = model.subgraphs.front();
  const auto index = static_cast<Index>(subgraph.tensors.size());
  subgraph.tensors.push_back(output);
  OperatorKind kind = OperatorKind::kPlain;
  if (name == "RESHAPE") kind = OperatorKind::kReshape;
  if (name == "ethos-u") kind = OperatorKind::kNpu;
  subgraph.operators.push_back({.name = name,
                                .kind = kind,
                                .operands = {inputs.begin(), inputs.end()},
                                .inputs = inputs,
                                .outputs = {index}});
  return index;
}

Model ModelOf(const SmallOperator& op) {
  Model model;
  Subgraph& subgraph = model.subgraphs.emplace_back();
  std::vector<std::optional<Index>> operands;
  std::vector<Index> inputs;
  for (const std::optional<ModelTensor>& input : op.inputs) {
    const auto index = static_cast<Index>(subgraph.tensors.size());
    operands.push_back(input ? std::optional(index) : std::nullopt);
    if (!input) continue;
    inputs.push_back(index);
    subgraph.tensors.push_back(*input);
    if (!input->has_data && !input->is_variable) subgraph.inputs.push_back(index);
  }
  subgraph.outputs = {Append(model, op.name, inputs, op.output)};
  model.file = std::make_unique<FlatFile>(OptionsFile(op.options));
  Operator& added = subgraph.operators.back();
  added.operands = operands;
  added.options = model.file->Root("Options");
  added.options_tag = static_cast<int>(op.kind);
  return model;
}

Bytes SmallestArena(const Footprint& footprint, Bytes head_bytes) {
  const Bytes least = std::max(head_bytes + footprint.tail_bytes, footprint.startup_bytes);
  return (least + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment;
}

}  // namespace memreuse::tflite::micro
