#include "checker/formats/pte/operands.h"

#include <algorithm>
#include <unordered_map>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

// An out argument is listed among the parameters and again as the result. Returns how many were.
std::size_t DropOutArguments(Operands& operands) {
  std::unordered_map<ValueId, std::size_t> pending;
  for (const ValueId result : operands.results) ++pending[result];
  std::vector<ValueId> kept;
  std::reverse(operands.reads.begin(), operands.reads.end());
  for (const ValueId read : operands.reads) {
    const auto found = pending.find(read);
    if (found != pending.end() && found->second > 0) {
      --found->second;
    } else {
      kept.push_back(read);
    }
  }
  const std::size_t dropped = operands.reads.size() - kept.size();
  operands.reads.assign(kept.rbegin(), kept.rend());
  return dropped;
}

bool EndsInResults(const Operands& operands) {
  return operands.reads.size() >= operands.results.size() &&
         std::equal(operands.results.rbegin(), operands.results.rend(), operands.reads.rbegin());
}

Operands KernelOperands(const Method& method, std::size_t index, GraphAssembler& assembler) {
  const Instruction& call = method.instructions[index];
  const auto refuse = [&](const std::string& cause) {
    return InputError(method.InstructionName(index), Quote(call.name) + cause);
  };
  const std::span<const ValueId> args = call.args;
  if (args.empty()) return {};
  if (call.name == "executorch_prim::et_copy_index") {
    if (!method.values[args[0]].tensor) throw refuse(" must start with a tensor");
    return {Effect::kAppends, TensorsAmong(method, args.subspan(1), assembler), {args[0]}};
  }
  Operands operands{Effect::kWrites, TensorsAmong(method, args.first(args.size() - 1), assembler),
                    TensorsAmong(method, args.last(1), assembler)};
  const bool one_to_one =
      args.size() > 1 && method.values[args[0]].tensor && method.values[args.back()].tensor;
  if (call.name == "executorch_prim::et_view") {
    if (!one_to_one) throw refuse(" must start and end with a tensor");
    return {Effect::kViews, {args[0]}, {args.back()}};
  }
  if (call.name.starts_with("executorch_prim::") && !operands.results.empty()) {
    throw refuse(" is not supported: we do not know which bytes its result stands for");
  }
  const bool in_place = one_to_one && call.name.ends_with('_') && !call.name.ends_with("__");
  const bool returns_self = in_place && args[0] == args.back();
  // A kernel writes its out parameters, and those of PyTorch's own operators come last.
  const bool misplaced = call.name.starts_with("aten::") && !EndsInResults(operands);
  const std::size_t dropped = returns_self ? 0 : DropOutArguments(operands);
  if (in_place && dropped == 0) operands.effect = Effect::kUpdates;
  operands.results_in_doubt = !in_place && call.overload.find("out") != call.overload.npos &&
                              !operands.reads.empty() &&
                              (misplaced || dropped == 0 || dropped < operands.results.size());
  return operands;
}

Operands DelegateOperands(const Method& method, const Instruction& call,
                          GraphAssembler& assembler) {
  const std::span<const ValueId> args = call.args;
  if (!call.signature || call.signature->inputs + call.signature->results != args.size()) {
    return {Effect::kDelegate, TensorsAmong(method, args, assembler)};
  }
  return {Effect::kWrites, TensorsAmong(method, args.first(call.signature->inputs), assembler),
          TensorsAmong(method, args.last(call.signature->results), assembler)};
}

Operands JumpOperands(const Method& method, std::size_t index) {
  constexpr int kBoolType = 11;
  const ValueId condition = method.instructions[index].args[0];
  const Value& value = method.values[condition];
  if (value.is_bool) return {};
  if (value.tensor && value.tensor->scalar_type == kBoolType) return {Effect::kWrites, {condition}};
  throw InputError(method.InstructionName(index),
                   "its condition is neither a Bool nor a tensor of them");
}

Operands MoveOperands(const Method& method, std::size_t index) {
  const std::vector<ValueId>& args = method.instructions[index].args;
  const Value& from = method.values[args[0]];
  const Value& to = method.values[args[1]];
  if (args[0] == args[1] || (!from.tensor && !from.list && !to.tensor && !to.list)) return {};
  if (from.tensor && to.tensor) return {Effect::kMoves, {args[0]}, {args[1]}};
  throw InputError(method.InstructionName(index),
                   "a MoveCall of a tensor list, or between a tensor and another kind of value, is "
                   "not supported");
}

Operands OperandsOf(const Method& method, std::size_t index, GraphAssembler& assembler) {
  const Instruction& instruction = method.instructions[index];
  switch (instruction.kind) {
    case InstructionKind::kKernel:
      return KernelOperands(method, index, assembler);
    case InstructionKind::kDelegate:
      return DelegateOperands(method, instruction, assembler);
    case InstructionKind::kMove:
      return MoveOperands(method, index);
    case InstructionKind::kJumpFalse:
      return JumpOperands(method, index);
    case InstructionKind::kFree:
      break;
  }
  return {};
}

}  // namespace

std::vector<ValueId> TensorsAmong(const Method& method, std::span<const ValueId> values,
                                  GraphAssembler& assembler) {
  std::vector<ValueId> tensors;
  for (const ValueId id : values) {
    const Value& value = method.values[id];
    if (value.tensor) tensors.push_back(id);
    if (!value.list) continue;
    assembler.Spend(value.list->size() * sizeof(ValueId));
    for (const ValueId member : *value.list) {
      if (method.values[member].tensor) tensors.push_back(member);
    }
  }
  return tensors;
}

std::vector<Operands> FindOperands(const Method& method, GraphAssembler& assembler) {
  std::vector<Operands> all;
  all.reserve(method.instructions.size());
  for (std::size_t index = 0; index < method.instructions.size(); ++index) {
    all.push_back(OperandsOf(method, index, assembler));
  }
  return all;
}

}  // namespace memreuse::pte
