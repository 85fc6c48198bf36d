// Works out, as a method's instructions are read in order, which tensor of the document each value
// stands for. The hard case is a planned tensor that is read before anything has written it: the
// file does not say whether that is state, a reshape that needed no instruction, or a workspace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/pte/operands.h"
#include "checker/formats/pte/program.h"
#include "checker/model/document.h"

namespace memreuse::pte {

// A reshape has no instruction, only the address of its base. One at another address is a stray.
enum class StrayReshapes : std::uint8_t {
  kAsPlanned,  // It is read as the runtime reads it: as bytes that nothing has written.
  kRejoined,   // It is read as the model meant it, where the file leaves only one base for it.
};

class ValueTable {
 public:
  // Adds the method's arenas to `plan`, and its inputs, constants and plain state to the graph.
  ValueTable(const Method& method, std::span<const Operands> operands, GraphAssembler& assembler,
             Plan& plan, StrayReshapes strays);

  std::optional<TensorId> TensorOf(ValueId value) const { return facts_[value].tensor; }
  // As TensorOf(), but a new value that is a view or state is added first.
  std::optional<TensorId> Recognise(ValueId value);
  // As Recognise(), but failing that the value is added as storage that nothing has written.
  TensorId Read(ValueId value);
  std::size_t LastUse(ValueId value) const { return facts_[value].last_use; }

  // Whether both stand for bytes of one storage.
  bool Coincide(ValueId a, ValueId b) const;
  // Whether an earlier tensor starts where `value` does, and is at least as large.
  bool LiesOnEarlierTensor(ValueId value) const;

  // An `unverified` warning about what a value was taken for. No new plan may rest on such a guess.
  void AddGuess(std::string_view reason, std::vector<TensorId> tensors,
                std::vector<KernelId> kernels = {});
  // The same, where the plan fails anyway and needs no warning.
  void NoteGuess(std::string reason);
  const std::string& first_guess() const { return first_guess_; }
  // A line for each stray that was given a base.
  const std::vector<std::string>& rejoined() const { return rejoined_; }

  // Each adds a tensor, for which `value` stands from now on.
  TensorId AddStorage(ValueId value);
  TensorId AddWorkspace(ValueId value);
  TensorId AddAlias(ValueId value, AliasKind kind, ValueId base);
  TensorId AddWindow(ValueId value, ValueId base, Bytes offset);  // A ref to part of `base`.
  // Lets the next kernel choose `base` for `value`, which is added the first time.
  TensorId AddBinding(ValueId value, ValueId base);

  // How many of the last `arguments` of the delegate call `instruction` are its results.
  std::size_t CountDelegateResults(std::span<const ValueId> arguments, std::size_t instruction);

  // Values added since Mark() cease to be what a later view can be of, as their arm has ended.
  std::size_t Mark() const { return viewable_log_.size(); }
  void Forget(std::size_t mark);

  // Adds the planned tensors whose own bytes nothing uses. The runtime still checks their bounds.
  void AddUnusedAllocations();

 private:
  using Range = std::tuple<std::uint32_t, Bytes, Bytes, int>;  // Memory, offset, size and type.

  struct Facts {
    std::optional<TensorId> tensor;
    ValueId origin = 0;         // The value whose bytes it stands for.
    std::uint32_t ordinal = 0;  // How many tensors are numbered before it.
    std::size_t uses = 0;
    std::size_t first_use = 0;
    std::size_t last_use = 0;      // An instruction; past the last for an output.
    std::size_t needed_until = 0;  // The last use of it or of an alias found so far.
    bool written_first = false;    // Its first use is known to write it.
    bool written = false;          // Somewhere, as a kernel's result or in place.
    bool rebound = false;          // Somewhere, it is made to stand for another value.
    bool aliased = false;
    bool displaced = false;  // At run time it is not where the plan says.
    bool placed = false;     // The plan has its allocation, or an equal one.
    bool outlives_arm = false;
    bool tied = false;  // A chosen value whose arms must agree on its address.
  };

  const TensorValue& source(ValueId value) const { return *method_.values[value].tensor; }
  std::optional<Range> RangeOf(ValueId value) const;
  void AddArenas();
  void GatherFacts(std::span<const Operands> operands);
  void AddStartingValues(ValueId first_made);
  bool IsState(ValueId value, ValueId first_made) const;
  bool RepeatsState(ValueId value) const;
  TensorId AddOwner(ValueId value, TensorKind kind);
  void Place(TensorId tensor, ValueId value);
  void Bind(ValueId value, TensorId tensor, ValueId origin);
  std::optional<ValueId> ViewedValue(ValueId value) const;
  bool NeverRead(ValueId value) const;
  TensorId AddElidedView(ValueId value, ValueId base);
  std::optional<TensorId> Rejoin(ValueId value);
  void TieArms(ValueId chosen);
  void NoteRival(TensorId view, ValueId origin);
  bool IsDelegateInput(ValueId value, ValueId next, std::size_t instruction);

  const Method& method_;
  GraphAssembler& assembler_;
  Plan& plan_;
  StrayReshapes strays_;
  ArenaId first_arena_;
  std::vector<Facts> facts_;
  std::map<Range, std::set<ValueId>> viewable_;
  std::vector<ValueId> viewable_log_;
  std::string first_guess_;
  std::vector<std::string> rejoined_;
};

}  // namespace memreuse::pte
