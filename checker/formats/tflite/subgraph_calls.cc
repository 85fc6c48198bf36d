// Operators that run subgraphs. The runtime copies values into a subgraph and out of it, and skips
// a copy whose two ends have one address. Each round of copies is a kernel here.
#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/tflite/translator.h"

namespace memreuse::tflite {
namespace {

template <typename Values>
std::vector<TensorId> IdsOf(const Values& values) {
  std::vector<TensorId> ids;
  ids.reserve(values.size());
  for (const auto& value : values) ids.push_back(value.id);
  return ids;
}

}  // namespace

std::vector<Translator::Value> Translator::Values(Call& call, std::span<const Index> indices) {
  std::vector<Value> values;
  for (const Index index : indices)
    values.push_back({Resolve(call, index), head_.offsets[call.subgraph][index]});
  return values;
}

void Translator::AllowSkippedCopy(const Value& source, TensorId copy) {
  Tensor& tensor = assembler_.tensor(copy);
  if (source.offset && tensor.IsStorage() && tensor.size == assembler_.tensor(source.id).size &&
      std::ranges::count(tensor.may_overwrite, source.id) == 0) {
    tensor.may_overwrite.push_back(source.id);
  }
}

// A copy that is skipped, and that nothing writes later, is a view: its source may live on.
TensorId Translator::WriteCopy(const Value* source, Call& call, Index index) {
  if (source == nullptr) return Write(call, index);
  if (IsFresh(call, index) && Coincide(*source, call.subgraph, index)) {
    return call.tensors[index].id.emplace(table_.InstantiateView(call.subgraph, index, source->id));
  }
  const TensorId copy = Write(call, index);
  AllowSkippedCopy(*source, copy);
  return copy;
}

std::vector<Translator::Value> Translator::AddCall(Index subgraph,
                                                   std::span<const Value> operands) {
  const Subgraph& source = model_.subgraphs[subgraph];
  Call call = StartCall(subgraph);
  Kernel entry{.id = ScopeOf(subgraph) + "inputs", .op = "call", .inputs = IdsOf(operands)};
  for (std::size_t i = 0; i < source.inputs.size(); ++i) {
    entry.outputs.push_back(
        WriteCopy(i < operands.size() ? &operands[i] : nullptr, call, source.inputs[i]));
  }
  assembler_.Add(std::move(entry));
  AddOperators(call);
  return Values(call, source.outputs);
}

void Translator::AddReturn(Index subgraph, std::span<const Value> results,
                           std::vector<TensorId> outputs) {
  for (std::size_t i = 0; i < std::min(results.size(), outputs.size()); ++i)
    AllowSkippedCopy(results[i], outputs[i]);
  assembler_.Add(Kernel{.id = ScopeOf(subgraph) + "outputs",
                        .op = "return",
                        .inputs = IdsOf(results),
                        .outputs = std::move(outputs)});
}

// IF, and the operators that always run their one subgraph.
void Translator::AddBranch(Call& call, const Operator& op, Kernel kernel) {
  assembler_.Add(std::move(kernel));
  std::vector<Value> operands = Values(call, op.inputs);
  if (op.kind == OperatorKind::kIf && !operands.empty()) operands.erase(operands.begin());
  const std::vector<TensorId> outputs = Write(call, op.outputs);
  Region region{.kind = RegionKind::kBranch};
  for (const Index subgraph : op.subgraphs) {
    const KernelId first = assembler_.next_kernel();
    AddReturn(subgraph, AddCall(subgraph, operands), outputs);
    region.arms.push_back({first, assembler_.next_kernel()});
  }
  if (op.kind == OperatorKind::kIf) graph().regions.push_back(std::move(region));
}

// Whether the body hands this value on as it came, without moving it.
bool Translator::IsInvariant(const Call& call, const Operator& loop, std::size_t position) const {
  const Subgraph& body = model_.subgraphs[loop.subgraphs[1]];
  if (position >= std::min(body.inputs.size(), body.outputs.size())) return false;
  const Index passed = body.inputs[position];
  const std::optional<Bytes> offset = head_.offsets[call.subgraph][loop.outputs[position]];
  if (passed != body.outputs[position] || !offset ||
      offset != head_.offsets[loop.subgraphs[1]][passed]) {
    return false;
  }
  return std::ranges::none_of(body.operators, [&](const Operator& op) {
    return std::ranges::count(op.outputs, passed) > 0;
  });
}

// Older versions of the runtime also copy a WHILE's operands into the body after the first run of
// the condition. They are still in use, so a plan must allow for that.
void Translator::AddEarlyCopy(const Operator& loop, const std::string& id,
                              std::span<const Value> operands, std::span<const Value> state) {
  const Index body = loop.subgraphs[1];
  const std::vector<Index>& inputs = model_.subgraphs[body].inputs;
  Kernel kernel{.id = id + "/enter", .op = loop.name, .inputs = IdsOf(operands)};
  for (std::size_t i = 0; i < std::min({inputs.size(), operands.size(), state.size()}); ++i) {
    const ModelTensor& target = model_.subgraphs[body].tensors[inputs[i]];
    if (target.has_data || target.is_variable || Coincide(operands[i], body, inputs[i]) ||
        Coincide(state[i], body, inputs[i])) {
      continue;
    }
    kernel.workspaces.push_back(table_.Instantiate(body, inputs[i], "/early copy"));
  }
  assembler_.Add(std::move(kernel));
}

// The operator's outputs hold the loop's state: they start as copies of its operands, and each trip
// copies them into the body, the body's results back, and those into the condition.
void Translator::AddLoop(Call& call, const Operator& op, Kernel kernel) {
  const Index condition = op.subgraphs[0];
  const Index body = op.subgraphs[1];
  const std::string id = kernel.id;
  std::vector<Value> operands = Values(call, op.inputs);
  std::vector<Value> state;
  std::vector<bool> changes;
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    const Index index = op.outputs[i];
    const Value* const operand = i < operands.size() ? &operands[i] : nullptr;
    assembler_.Spend(model_.subgraphs[body].operators.size());
    changes.push_back(!IsInvariant(call, op, i));
    const bool carried = changes[i] && IsFresh(call, index);
    const TensorId initial = carried      ? table_.Instantiate(call.subgraph, index, "/initial")
                             : changes[i] ? Write(call, index)
                                          : WriteCopy(operand, call, index);
    state.push_back({initial, head_.offsets[call.subgraph][index]});
    if (operand == nullptr) continue;
    if (changes[i]) AllowSkippedCopy(*operand, initial);
    if (Coincide(*operand, call.subgraph, index)) operands[i] = state[i];
  }
  kernel.outputs = IdsOf(state);
  assembler_.Add(std::move(kernel));
  std::vector<Value> tested = operands;  // The state has the same bytes by now, and may serve too.
  const std::vector<Index>& inputs = model_.subgraphs[condition].inputs;
  for (std::size_t i = 0; i < std::min({inputs.size(), tested.size(), state.size()}); ++i) {
    if (Coincide(state[i], condition, inputs[i])) tested[i] = state[i];
  }
  AddReturn(condition, AddCall(condition, tested), {});
  AddEarlyCopy(op, id, operands, state);
  AddTrip(call, op, std::move(state), changes);
}

void Translator::AddTrip(Call& call, const Operator& op, std::vector<Value> state,
                         const std::vector<bool>& changes) {
  const Index condition = op.subgraphs[0];
  const Index body = op.subgraphs[1];
  Region region{.arms = {{assembler_.next_kernel()}}};
  std::vector<Value> results = AddCall(body, state);
  Kernel exit{.id = ScopeOf(body) + "outputs", .op = "return", .inputs = IdsOf(results)};
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (!changes[i]) continue;
    const bool carried = IsFresh(call, op.outputs[i]);
    const TensorId next = exit.outputs.emplace_back(Write(call, op.outputs[i]));
    if (i < results.size()) AllowSkippedCopy(results[i], next);
    if (carried) region.carries.push_back({.from = next, .to = state[i].id});
    state[i].id = next;
  }
  assembler_.Add(std::move(exit));
  AddReturn(condition, AddCall(condition, state), {});
  region.arms.front().end = assembler_.next_kernel();
  graph().regions.push_back(std::move(region));
}

void Translator::AddUncalled(Index subgraph) {
  graph().unverified.push_back(
      {.reason = fmt::format("no operator calls subgraph {}, so it was checked as running alone, "
                             "with no other subgraph's tensors live",
                             subgraph),
       .kernels = {assembler_.next_kernel()}});
  AddReturn(subgraph, AddCall(subgraph, {}), {});
}

}  // namespace memreuse::tflite
