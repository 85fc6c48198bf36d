#include "checker/formats/xla/forwarding.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

std::string Joined(std::string_view outer, std::string_view inner) {
  return std::string(outer) + (outer.empty() || inner.empty() ? "" : ",") + std::string(inner);
}

// Whether the instruction has a value of its own there, as where control flow joins.
bool Defines(const Program& program, std::string_view instruction, std::string_view index) {
  const std::optional<TensorId> value = program.ValueAt(instruction, index);
  return value && program.values()[*value].phi &&
         program.values()[*value].origin.instruction == instruction;
}

// All that `from` holds at its index, and below, must be in `to` at its index.
void RequirePassed(const Program& program, Position from, Position to) {
  const std::span<const NamedValue> given = program.ValuesAt(from.instruction);
  const std::span<const NamedValue> taken = program.ValuesAt(to.instruction);
  auto named = std::ranges::lower_bound(given, from.index, {}, &NamedValue::index);
  for (; named != given.end() && named->index.starts_with(from.index); ++named) {
    std::string_view below = named->index.substr(from.index.size());
    if (!from.index.empty() && !below.empty()) {
      if (below.front() != ',') break;
      below.remove_prefix(1);
    }
    const std::string index = Joined(to.index, below);
    if (std::ranges::binary_search(taken, NamedValue{index, named->value})) continue;
    if (Defines(program, to.instruction, index)) continue;
    throw Mismatch(program.values()[named->value].Id(),
                   "reaches " + Quote(to.instruction) + ", which is not among its positions");
  }
}

void CheckCallee(const Program& program, const Instruction& caller, std::size_t number) {
  const Computation& callee = *program.module()->Find(caller.callees[number]);
  const auto pass = [&](std::size_t operand, std::uint64_t parameter) {
    const Node* node = callee.Parameter(parameter);
    if (node != nullptr && operand < caller.operands.size())
      RequirePassed(program, {caller.operands[operand]}, {node->name});
  };
  if (caller.opcode == "call") {
    for (std::size_t i = 0; i < caller.operands.size(); ++i) pass(i, i);
  } else {
    pass(caller.opcode == "while" ? 0 : number + 1, 0);
  }
  if (caller.opcode != "while" || callee.name == caller.body)
    RequirePassed(program, {callee.nodes[callee.root].name}, {caller.name});
}

}  // namespace

void CheckForwarding(const Program& program) {
  for (const Operation& operation : program.steps()) {
    if (operation.scope == nullptr) continue;
    const Instruction& instruction = *operation.instruction;
    const std::vector<std::string_view>& operands = instruction.operands;
    if (instruction.RunsComputations()) {
      for (std::size_t i = 0; i < instruction.callees.size(); ++i)
        CheckCallee(program, instruction, i);
    } else if (operation.Is("tuple")) {
      for (std::size_t i = 0; i < operands.size(); ++i)
        RequirePassed(program, {operands[i]}, {operation.name, std::to_string(i)});
    } else if (operation.Is("get-tuple-element")) {
      const std::string element = std::to_string(instruction.number);
      RequirePassed(program, {operands[0], element}, {operation.name});
      if (program.ValueAt(operation.name, "") && !program.ValueAt(operands[0], element))
        throw Mismatch(operation.name, "takes an element that its operand does not have");
    } else if (instruction.Forwards() && !operands.empty() && operation.defines.empty()) {
      RequirePassed(program, {operands[0]}, {operation.name});
    }
  }
}

}  // namespace memreuse::xla
