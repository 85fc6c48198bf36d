#include "checker/formats/xla/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "checker/formats/xla/shape.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

// The two texts may spell one shape differently.
bool ShapesAgree(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const std::optional<ArrayShape> one = ParseArrayShape(a);
  const std::optional<ArrayShape> other = ParseArrayShape(b);
  return !one || !other ||
         std::tie(one->dimensions, one->minor_to_major, one->bits) ==
             std::tie(other->dimensions, other->minor_to_major, other->bits);
}

// Holds what the plan says of a value against its instruction in the module text.
void CheckMaker(const Value& value, const Instruction& maker, bool in_entry) {
  if (maker.IsAsynchronous()) return;
  if (value.phi && !maker.RunsComputations() && (maker.opcode != "parameter" || in_entry))
    throw Mismatch(value.Id(), "is marked (phi), but no control flow joins there");
  const auto facts = [](const Instruction& each) {
    return std::tie(each.opcode, each.operands, each.number, each.kind, each.callees);
  };
  const std::optional<Instruction>& listed = value.definition;
  if (listed && (facts(*listed) != facts(maker) || !ShapesAgree(listed->shape, maker.shape)))
    throw Mismatch(maker.name, "differs between the module text and the used values");
}

}  // namespace

InputError Mismatch(std::string_view name, std::string_view what) {
  return {"", fmt::format("{} {}; a file of this XLA dump is cut off, damaged or from another "
                          "module",
                          Quote(name), what)};
}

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
    for (const Tie& tie : module->donations()) donated_.emplace(tie.operand, tie.operand_index);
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
    for (const TensorId value : operation.defines)
      CheckMaker(values()[value], node, outer == nullptr);
    if (module_->scheduled() && *step < scope.last)
      throw Mismatch(node.name, "has another place in the module text than in the schedule");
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
      // These look at a tuple, and leave its elements to others.
      const bool shallow = operation.Is("copy") || operation.instruction->RunsComputations() ||
                           operation.instruction->IsAsynchronous();
      for (std::size_t operand = 0; operand < operands.size(); ++operand) {
        for (const NamedValue& named : ValuesAt(operands[operand])) {
          if (shallow && !named.index.empty()) break;
          reads.push_back({named.value, operand, named.index});
        }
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

std::string_view Program::ShapeOf(std::string_view instruction) const {
  const std::optional<Step> step = StepOf(instruction);
  return step && steps_[*step].instruction != nullptr ? steps_[*step].instruction->shape : "";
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

bool Program::MayBeDonated(std::uint64_t parameter, std::string_view index) const {
  return module_ == nullptr || donated_.contains({parameter, index});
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
