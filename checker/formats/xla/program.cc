#include "checker/formats/xla/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

InputError Mismatch(std::string_view name, std::string_view what) {
  return {"", fmt::format("{} {}; a file of this XLA dump is cut off, damaged or from another "
                          "module",
                          Quote(name), what)};
}

}  // namespace

Program::Program(const Assignment& assignment, const Module* module)
    : assignment_(assignment), module_(module) {
  for (const std::string_view name : assignment.schedule) {
    if (!step_of_.emplace(name, end()).second) throw Mismatch(name, "is scheduled twice");
    steps_.push_back({.name = name});
  }
  IndexValues();
  if (module != nullptr) {
    Enter(module->entry(), nullptr, nullptr);
    CheckAgainstModule();
  }
  CollectReads();
}

void Program::IndexValues() {
  for (TensorId id = 0; id < values().size(); ++id) {
    const Value& value = values()[id];
    if (std::ranges::find(value.positions, value.origin) == value.positions.end()) {
      throw Mismatch(value.Id(), "is missing from its own positions");
    }
    const std::optional<Step> step = StepOf(value.origin.instruction);
    if (step.has_value() != value.range.has_value()) {
      throw Mismatch(value.Id(), step ? "has no live range" : "is not in the schedule");
    }
    if (!step) continue;
    for (const Position& position : value.positions) {
      values_at_[position.instruction].push_back({position.index, id});
    }
    steps_[*step].defines.push_back(id);
    if (value.definition) steps_[*step].instruction = &*value.definition;
  }
  for (auto& [instruction, named] : values_at_) std::ranges::sort(named);
}

void Program::Enter(const Computation& computation, const Scope* outer, const Instruction* caller) {
  const auto [entry, is_new] = scopes_.emplace(
      &computation,
      Scope{&computation, outer, caller, outer == nullptr ? 0 : outer->depth + 1, end()});
  Scope& scope = entry->second;
  if (!is_new) {
    if (std::ranges::find(shared_, &computation) == shared_.end()) shared_.push_back(&computation);
    return;
  }
  for (const Node& node : computation.nodes) {
    const std::optional<Step> step = StepOf(node.name);
    if (!step) throw Mismatch(node.name, "is in the module text but not in the schedule");
    Operation& operation = steps_[*step];
    if (const Instruction* listed = operation.instruction;
        listed != nullptr && !node.IsAsynchronous() &&
        (listed->opcode != node.opcode || listed->operands != node.operands)) {
      throw Mismatch(node.name, "differs between the module text and the used values");
    }
    operation.instruction = &node;
    operation.scope = &scope;
    scope.first = std::min(scope.first, *step);
    scope.last = std::max(scope.last, *step);
    if (!node.RunsComputations() && node.opcode != "async-start") continue;
    for (const std::string_view name : node.callees) {
      // What runs on another execution thread is left out of the schedule.
      const Computation& callee = *module_->Find(name);
      if (node.opcode == "async-start" && !StepOf(callee.nodes[callee.root].name)) continue;
      Enter(callee, &scope, &node);
      const Step first = scopes_.at(&callee).first;
      if (name == node.body || node.opcode == "conditional") {
        operation.entry = std::min(operation.entry.value_or(first), first);
      }
    }
  }
}

void Program::CheckAgainstModule() const {
  // The text leaves out the computation that an asynchronous operation wraps.
  const bool abridged = std::ranges::any_of(steps_, [](const Operation& operation) {
    return operation.scope != nullptr && operation.instruction->IsAsynchronous();
  });
  for (const Operation& operation : steps_) {
    if (operation.scope != nullptr || abridged) continue;
    throw Mismatch(operation.name, "is in the schedule but not in the module text");
  }
}

// The dump's use lists also see through tuples; the instructions' operands guard against a use
// that is not listed.
void Program::CollectReads() {
  for (TensorId id = 0; id < values().size(); ++id) {
    if (!values()[id].range) continue;
    for (const Use& use : values()[id].uses) {
      const std::optional<Step> step = StepOf(use.instruction);
      if (step) steps_[*step].reads.push_back({id, use.operand, use.index});
    }
  }
  for (Operation& operation : steps_) {
    std::vector<Read>& reads = operation.reads;
    if (operation.instruction != nullptr && !operation.instruction->Forwards()) {
      const std::vector<std::string_view>& operands = operation.instruction->operands;
      for (std::size_t operand = 0; operand < operands.size(); ++operand) {
        if (const auto value = ValueAt(operands[operand], "")) reads.push_back({*value, operand});
      }
    }
    std::ranges::sort(reads, {}, [](const Read& read) { return std::pair(read.operand, read); });
    reads.erase(std::unique(reads.begin(), reads.end()), reads.end());
  }
}

std::optional<Step> Program::StepOf(std::string_view instruction) const {
  const auto found = step_of_.find(instruction);
  if (found == step_of_.end()) return std::nullopt;
  return found->second;
}

const Operation* Program::MakerOf(TensorId value) const {
  const std::optional<Step> step = StepOf(values()[value].origin.instruction);
  return step ? &steps_[*step] : nullptr;
}

const Computation* Program::FusedBy(const Instruction& instruction) const {
  if (instruction.opcode != "fusion" || instruction.callees.empty()) return nullptr;
  return module_ == nullptr ? nullptr : module_->Find(instruction.callees[0]);
}

std::span<const NamedValue> Program::ValuesAt(std::string_view instruction) const {
  const auto found = values_at_.find(instruction);
  if (found == values_at_.end()) return {};
  return found->second;
}

std::optional<TensorId> Program::ValueAt(std::string_view instruction,
                                         std::string_view index) const {
  const std::span<const NamedValue> named = ValuesAt(instruction);
  const auto found = std::ranges::lower_bound(named, index, {}, &NamedValue::index);
  if (found == named.end() || found->index != index) return std::nullopt;
  return found->value;
}

std::span<const NamedValue> Program::Results() const {
  if (module_ == nullptr) return ValuesAt(steps_.back().name);
  return ValuesAt(module_->entry().nodes[module_->entry().root].name);
}

bool Program::Exclusive(Step a, Step b) const {
  const Scope* one = steps_[a].scope;
  const Scope* other = steps_[b].scope;
  while (one != nullptr && other != nullptr && one != other) {
    if (one->caller == other->caller) return one->caller->opcode == "conditional";
    if (one->depth < other->depth) std::swap(one, other);
    one = one->outer;
  }
  return false;
}

}  // namespace memreuse::xla
