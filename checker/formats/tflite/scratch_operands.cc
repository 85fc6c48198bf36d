#include "checker/formats/tflite/scratch_operands.h"

#include <utility>

namespace memreuse::tflite {
namespace {

// Some versions of Vela list the scratch tensors among the model's inputs, to have them allocated.
// Any other operand in their place that holds data is an ordinary input.
void SettleNpuScratch(Subgraph& subgraph) {
  std::vector<bool> holds_data(subgraph.tensors.size());
  std::vector<bool> is_scratch(subgraph.tensors.size());
  for (const Index input : subgraph.inputs) {
    holds_data[input] = subgraph.tensors[input].name.find("scratch") == std::string_view::npos;
  }
  for (Operator& op : subgraph.operators) {
    for (const Index operand : std::exchange(op.scratch, {})) {
      is_scratch[operand] = !holds_data[operand];
      (is_scratch[operand] ? op.scratch : op.inputs).push_back(operand);
    }
    for (const Index output : op.outputs) holds_data[output] = true;
  }
  for (const Index input : std::exchange(subgraph.inputs, {})) {
    (is_scratch[input] ? subgraph.scratch_inputs : subgraph.inputs).push_back(input);
  }
}

// A vendor's compiler gives a custom operator its workspace as an input: one that has an offset,
// that nothing produces, and that only custom operators use.
void FindCustomScratch(Subgraph& subgraph) {
  std::vector<bool> is_scratch;
  is_scratch.reserve(subgraph.tensors.size());
  for (const ModelTensor& tensor : subgraph.tensors) {
    is_scratch.push_back(tensor.offset != kRuntimePlaced && !tensor.has_data &&
                         !tensor.is_variable);
  }
  const auto rule_out = [&](const std::vector<Index>& indices) {
    for (const Index index : indices) is_scratch[index] = false;
  };
  rule_out(subgraph.inputs);
  rule_out(subgraph.outputs);
  for (const Operator& op : subgraph.operators) {
    rule_out(op.outputs);
    if (op.kind != OperatorKind::kCustom) rule_out(op.inputs);
  }
  for (Operator& op : subgraph.operators) {
    if (op.kind != OperatorKind::kCustom) continue;
    for (const Index operand : std::exchange(op.inputs, {})) {
      (is_scratch[operand] ? op.scratch : op.inputs).push_back(operand);
    }
  }
}

}  // namespace

void FindScratchOperands(Subgraph& subgraph) {
  SettleNpuScratch(subgraph);
  FindCustomScratch(subgraph);
}

}  // namespace memreuse::tflite
