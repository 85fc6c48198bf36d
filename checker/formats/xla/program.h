// A dump's schedule joined with its values and, if there is one, its module text.
//
// XLA's schedule is flat: a loop's condition and body, the arms of a conditional and a callee all
// come before the instruction that runs them. Step numbers stay as the dump has them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checker/formats/xla/assignment.h"
#include "checker/formats/xla/module_text.h"
#include "checker/support/input_error.h"

namespace memreuse::xla {

struct Read {
  TensorId value = 0;
  std::uint64_t operand = 0;
  std::string_view index;
  auto operator<=>(const Read&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct NamedValue {
  std::string_view index;
  TensorId value = 0;
  auto operator<=>(const NamedValue&) const = default;  // NOLINT(modernize-use-nullptr)
};

// A computation where it is run.
struct Scope {
  const Computation* computation = nullptr;
  const Scope* outer = nullptr;
  const Instruction* caller = nullptr;
  std::size_t depth = 0;
  Step first = 0;
  Step last = 0;
};

struct Operation {
  std::string_view name;
  const Instruction* instruction = nullptr;  // Null if nothing describes it.
  const Scope* scope = nullptr;              // Null if it is not in the module text.
  std::vector<Read> reads;                   // By operand.
  std::vector<TensorId> defines;
  std::optional<Step> entry;  // Where a loop's body or a conditional's first arm starts.

  bool Is(std::string_view opcode) const { return instruction && instruction->opcode == opcode; }
  bool InEntry() const { return scope != nullptr && scope->outer == nullptr; }
};

// The refusal of a dump whose parts disagree about `name`.
InputError Mismatch(std::string_view name, std::string_view what);

class Program {
 public:
  // Throws InputError if the parts do not belong together. Both must outlive this.
  Program(const Assignment& assignment, const Module* module);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const Assignment& assignment() const { return assignment_; }
  const std::vector<Value>& values() const { return assignment_.values; }
  const Module* module() const { return module_; }
  const std::vector<Operation>& steps() const { return steps_; }
  Step end() const { return std::ssize(steps_); }  // The caller's step.
  // Computations that several instructions run, though the schedule lists them once.
  const std::vector<const Computation*>& shared() const { return shared_; }

  std::optional<Step> StepOf(std::string_view instruction) const;
  const Operation* MakerOf(TensorId value) const;                // Null if it is not scheduled.
  std::string_view ShapeOf(std::string_view instruction) const;  // Empty if nothing describes it.
  // Null if it is no fusion, or the module text is missing.
  const Computation* FusedBy(const Instruction& instruction) const;
  // The values that go by this instruction's name, by index.
  std::span<const NamedValue> ValuesAt(std::string_view instruction) const;
  std::optional<TensorId> ValueAt(std::string_view instruction, std::string_view index) const;
  // What the caller reads. Without the module text, the last instruction is taken for the root.
  std::span<const NamedValue> Results() const;
  // Whether the caller gives up this part of a parameter. Only the module text can deny it.
  bool MayBeDonated(std::uint64_t parameter, std::string_view index) const;
  // Whether the two steps lie in different arms of one conditional.
  bool Exclusive(Step a, Step b) const;

 private:
  void IndexValues();
  void Enter(const Computation& computation, const Scope* outer, const Instruction* caller);
  void CheckAgainstModule() const;
  void CollectReads();

  const Assignment& assignment_;
  const Module* module_;
  std::vector<Operation> steps_;
  std::unordered_map<std::string_view, Step> step_of_;
  std::unordered_map<std::string_view, std::vector<NamedValue>> values_at_;
  std::unordered_map<const Computation*, Scope> scopes_;
  std::vector<const Computation*> shared_;
  std::set<std::pair<std::uint64_t, std::string_view>> donated_;
};

}  // namespace memreuse::xla
