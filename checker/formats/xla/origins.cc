#include "checker/formats/xla/origins.h"

#include <optional>
#include <utility>

#include "checker/formats/xla/op_name.h"

namespace memreuse::xla {
namespace {

// An origin with a line beats one with only a name.
void Borrow(Origin& origin, const Origin& other) {
  if (!origin.known() && (other.known() || origin.op_name.empty())) origin = other;
}

bool PassesOn(const Instruction& instruction) {
  return !instruction.operands.empty() && (instruction.opcode == "copy" || instruction.Forwards());
}

template <typename Target>
void Describe(const Origin& origin, Target& target) {
  if (origin.known()) {
    target.location = Location{.file = Unescaped(origin.frame.file),
                               .line = origin.frame.line,
                               .column = origin.frame.column};
  }
  if (std::string scope = origin.ScopeName(); !scope.empty()) target.scope = std::move(scope);
}

}  // namespace

std::string Origin::ScopeName() const {
  if (std::string scope = SplitOpName(op_name).scope; !scope.empty()) return scope;
  // Of "train.<locals>.loss.<locals>.<lambda>", the last function with a name: "loss".
  constexpr std::string_view kLocals = ".<locals>.";
  std::string_view function = frame.function;
  while (function.ends_with('>')) {
    const std::size_t outer = function.rfind(kLocals);
    function = function.substr(0, outer == function.npos ? 0 : outer);
  }
  const std::size_t outer = function.rfind(kLocals);
  return Unescaped(outer == function.npos ? function : function.substr(outer + kLocals.size()));
}

Origins::Origins(const Program& program)
    : program_(program), steps_(program.steps().size()), values_(program.values().size()) {
  for (Step step = 0; step < program.end(); ++step) TakeOwn(step);
  BorrowFromReaders();
  for (Step step = 0; step < program.end(); ++step) BorrowFromSurroundings(step);
}

const Origin& Origins::OfValue(TensorId value) const {
  const std::optional<Step> step = program_.StepOf(program_.values()[value].origin.instruction);
  return values_[value].known() || !step ? values_[value] : steps_[*step];
}

Origin Origins::Own(const Instruction& instruction) const {
  const Metadata& metadata = instruction.metadata;
  // A parameter's op_name is a name, not a path. An instruction that stands for the whole call,
  // as "jit(f)", has the line of that call, which says nothing.
  const bool whole_call =
      metadata.op_name.ends_with(')') && metadata.op_name.find('/') == std::string_view::npos;
  if (instruction.opcode == "parameter" || whole_call) return {};
  const Module* module = program_.module();
  return {module == nullptr ? metadata.frame : module->frames().FrameOf(metadata),
          metadata.op_name};
}

const std::vector<Origin>& Origins::Inside(const Computation& fused) {
  const auto [entry, is_new] = insides_.try_emplace(&fused);
  std::vector<Origin>& origins = entry->second;
  if (!is_new) return origins;
  for (const Node& node : fused.nodes) {
    Origin origin = Own(node);
    for (const std::size_t input : node.inputs) Borrow(origin, origins[input]);
    origins.push_back(origin);
  }
  return origins;
}

Origin Origins::OfOperand(std::string_view name) const {
  if (const std::optional<TensorId> value = program_.ValueAt(name, "")) return OfValue(*value);
  const std::optional<Step> step = program_.StepOf(name);
  return step ? steps_[*step] : Origin();
}

Origin Origins::OfElement(const Instruction& instruction, std::string_view index) {
  Origin origin;
  if (const Computation* fused = program_.FusedBy(instruction)) {
    const std::optional<std::size_t> output = fused->Output(index);
    return output ? Inside(*fused)[*output] : origin;
  }
  if (!instruction.RunsComputations() || program_.module() == nullptr) return origin;
  for (const std::string_view name : instruction.callees) {
    if (instruction.opcode == "while" && name != instruction.body) continue;
    const Computation* callee = program_.module()->Find(name);
    if (callee == nullptr) continue;
    const std::optional<TensorId> value = program_.ValueAt(callee->nodes[callee->root].name, index);
    if (value) Borrow(origin, OfValue(*value));
    if (origin.known()) break;
  }
  return origin;
}

// Operands and callees come earlier in the schedule, so theirs are there already.
void Origins::TakeOwn(Step step) {
  const Operation& operation = program_.steps()[step];
  if (operation.instruction == nullptr) return;
  const Instruction& instruction = *operation.instruction;
  Origin& origin = steps_[step] = Own(instruction);
  if (const Computation* fused = program_.FusedBy(instruction); fused != nullptr && !origin.known())
    Borrow(origin, Inside(*fused)[fused->root]);
  if (!origin.known() && PassesOn(instruction)) Borrow(origin, OfOperand(instruction.operands[0]));
  for (const TensorId value : operation.defines) {
    const std::string_view index = program_.values()[value].origin.index;
    if (!index.empty()) values_[value] = OfElement(instruction, index);
  }
}

bool Origins::IsEntryParameter(Step step) const {
  const Operation& operation = program_.steps()[step];
  return operation.Is("parameter") && (operation.scope == nullptr || operation.InEntry());
}

// Backwards, so that a line passes up a chain, and the first reader has the last word.
void Origins::BorrowFromReaders() {
  std::vector<Origin> offered(steps_.size());
  for (Step step = program_.end() - 1; step >= 0; --step) {
    const Instruction* instruction = program_.steps()[step].instruction;
    if (instruction == nullptr || instruction->opcode == "parameter") continue;
    Borrow(steps_[step], offered[step]);
    // A tuple's line is only that of its first element.
    const Origin offer = instruction->opcode == "tuple" ? offered[step] : steps_[step];
    if (!offer.known()) continue;
    for (const std::string_view operand : instruction->operands) {
      if (const std::optional<Step> maker = program_.StepOf(operand)) offered[*maker] = offer;
    }
  }
}

void Origins::BorrowFromSurroundings(Step step) {
  const Operation& operation = program_.steps()[step];
  if (operation.instruction == nullptr || IsEntryParameter(step)) return;
  for (const std::string_view operand : operation.instruction->operands) {
    if (!steps_[step].known()) Borrow(steps_[step], OfOperand(operand));
  }
  const Instruction* caller = operation.scope == nullptr ? nullptr : operation.scope->caller;
  if (caller == nullptr) return;
  Borrow(steps_[step], Own(*caller));
  if (!operation.Is("parameter") || caller->opcode != "while") return;
  for (const TensorId value : operation.defines) {
    const auto carried = program_.ValueAt(caller->name, program_.values()[value].origin.index);
    if (carried) values_[value] = values_[*carried];
  }
}

void Origins::Annotate(Graph& graph) const {
  std::vector<bool> inherits(graph.tensors.size());
  for (Step step = 0; step < program_.end(); ++step) {
    Describe(steps_[step], graph.kernels[step]);
    for (const TensorId value : graph.kernels[step].outputs)
      inherits[value] = OfValue(value) == steps_[step];
  }
  for (TensorId value = 0; value < graph.tensors.size(); ++value) {
    if (!inherits[value]) Describe(OfValue(value), graph.tensors[value]);
  }
}

}  // namespace memreuse::xla
