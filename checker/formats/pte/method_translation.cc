#include "checker/formats/pte/method_translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "checker/formats/pte/jumps.h"
#include "checker/formats/pte/method_checks.h"
#include "checker/formats/pte/operands.h"
#include "checker/formats/pte/operators.h"
#include "checker/formats/pte/value_table.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

std::string FullOperatorName(const Instruction& call) {
  return call.overload.empty() ? std::string(call.name)
                               : fmt::format("{}.{}", call.name, call.overload);
}

// Cortex-M kernels take their scratch as a tensor of bytes, and their data as signed numbers.
bool IsKnownScratch(const Instruction& call, const TensorValue& tensor) {
  return call.name.starts_with("cortex_m::") && tensor.scalar_type == 0;
}

class MethodTranslator {
 public:
  MethodTranslator(const Method& method, const ReadOptions& options, GraphAssembler& assembler,
                   Plan& plan, StrayReshapes strays)
      : method_(method),
        options_(options),
        assembler_(assembler),
        operands_(FindOperands(method, assembler)),
        values_(method, operands_, assembler, plan, strays),
        checks_(method, values_, assembler) {}

  MethodTensors Run() {
    AddBlock(StructureJumps(method_));
    std::vector<ValueId> outputs = TensorsAmong(method_, method_.outputs, assembler_);
    std::sort(outputs.begin(), outputs.end());
    outputs.erase(std::unique(outputs.begin(), outputs.end()), outputs.end());
    for (const ValueId value : outputs) graph().outputs.push_back(values_.Read(value));
    values_.AddUnusedAllocations();
    checks_.CheckValues();
    MethodTensors tensors{.guess = values_.first_guess(), .rejoined = values_.rejoined()};
    for (ValueId value = 0; value < method_.values.size(); ++value) {
      tensors.of_value.push_back(values_.TensorOf(value));
    }
    return tensors;
  }

 private:
  Graph& graph() { return assembler_.graph(); }
  const TensorValue& source(ValueId value) const { return *method_.values[value].tensor; }

  void AddBlock(const std::vector<Statement>& block) {
    for (const Statement& statement : block) {
      if (!statement.region) {
        AddInstruction(statement.first);
      } else if (statement.region == RegionKind::kBranch) {
        AddBranch(statement);
      } else {
        AddLoop(statement);
      }
    }
  }

  void AddBranch(const Statement& branch) {
    AddInstruction(branch.first);
    Region region{.kind = RegionKind::kBranch};
    excluded_.emplace_back();
    for (const std::vector<Statement>& arm : branch.bodies) {
      const KernelId first = assembler_.next_kernel();
      const std::size_t mark = values_.Mark();
      AddBlock(arm);
      if (assembler_.next_kernel() == first) {
        assembler_.Add(Kernel{.id = method_.InstructionName(branch.first) + "/empty arm"});
      }
      values_.Forget(mark);
      region.arms.push_back({first, assembler_.next_kernel()});
      excluded_.back() = region.arms.back();
    }
    excluded_.pop_back();
    graph().regions.push_back(std::move(region));
  }

  // What the trips fill slice by slice must be kept from before the first of them.
  void AddLoop(const Statement& loop) {
    Kernel entry{.id = method_.InstructionName(loop.first) + "/loop entry", .op = "map"};
    ReserveResults(loop.bodies[0], entry);
    if (!entry.outputs.empty()) assembler_.Add(std::move(entry));
    const KernelId first = assembler_.next_kernel();
    AddBlock(loop.bodies[0]);
    AddInstruction(loop.end - 1);
    graph().regions.push_back(
        {.kind = RegionKind::kLoop, .arms = {{first, assembler_.next_kernel()}}});
  }

  void ReserveResults(const std::vector<Statement>& block, Kernel& entry) {
    for (const Statement& statement : block) {
      if (statement.region == RegionKind::kBranch) {
        for (const std::vector<Statement>& arm : statement.bodies) ReserveResults(arm, entry);
      }
      const Operands& operands = operands_[statement.first];
      if (statement.region || operands.effect != Effect::kAppends) continue;
      const ValueId result = operands.results[0];
      if (!values_.TensorOf(result) || MadeInAnotherArm(result)) {
        entry.outputs.push_back(Write(result, statement.first));
      }
    }
  }

  void AddInstruction(std::size_t index) {
    const Instruction& call = method_.instructions[index];
    if (call.kind == InstructionKind::kFree) return checks_.CheckFree(index, !excluded_.empty());
    Operands operands = operands_[index];
    SettleEffect(operands, index);
    Kernel kernel{.id = method_.InstructionName(index), .op = FullOperatorName(call)};
    for (const ValueId value : operands.reads) AddRead(value, index, kernel);
    if (operands.effect == Effect::kMoves) {
      kernel.outputs = {Choose(operands.results[0], operands.reads[0], index)};
    } else if (operands.effect == Effect::kViews || operands.effect == Effect::kUpdates) {
      kernel.outputs = {Rebind(operands, index)};
    } else {
      AddResults(operands, index, kernel);
    }
    checks_.CheckSizes(call, operands);
    assembler_.Add(std::move(kernel));
  }

  // Decides what depends on the instructions so far.
  void SettleEffect(Operands& operands, std::size_t index) {
    if (operands.effect == Effect::kDelegate) {
      const std::size_t inputs =
          operands.reads.size() - values_.CountDelegateResults(operands.reads, index);
      operands.results.assign(operands.reads.begin() + inputs, operands.reads.end());
      operands.reads.resize(inputs);
    } else if (operands.effect == Effect::kMoves && excluded_.empty()) {
      operands.effect = Effect::kViews;
    } else if (operands.effect == Effect::kUpdates && operands.reads[0] == operands.results[0]) {
      // The exporter's own copies, such as of a loop's first carry, fill a new tensor in this way.
      operands.effect = Effect::kWrites;
      if (method_.instructions[index].name == "aten::copy_") {
        operands.reads.erase(operands.reads.begin());
      }
    }
  }

  // PyTorch's own operators have no workspace. What lies on a larger tensor may be a reshape of it,
  // if that one's shape is a bound.
  bool NeedsData(const Instruction& call, ValueId value) const {
    return call.kind == InstructionKind::kKernel && call.name.starts_with("aten::") &&
           source(value).allocation && source(value).size > 0 &&
           !values_.LiesOnEarlierTensor(value);
  }

  void AddRead(ValueId value, std::size_t index, Kernel& kernel) {
    const Instruction& call = method_.instructions[index];
    const bool scratch = !values_.TensorOf(value) && IsKnownScratch(call, source(value)) &&
                         value != operands_[index].reads[0];
    const bool computes =
        call.kind == InstructionKind::kDelegate ||
        (call.kind == InstructionKind::kKernel && !call.name.starts_with("executorch_prim::"));
    if (!scratch && (!computes || values_.Recognise(value) || NeedsData(call, value))) {
      const TensorId tensor = values_.Read(value);
      if (producers_.count(value) == 0 || producers_[value] != assembler_.next_kernel()) {
        kernel.inputs.push_back(tensor);
      }
      return;
    }
    const TensorId tensor = values_.AddWorkspace(value);
    producers_[value] = assembler_.next_kernel();
    (values_.LastUse(value) == index ? kernel.workspaces : kernel.outputs).push_back(tensor);
    if (scratch || source(value).size == 0 || !source(value).allocation) return;
    values_.AddGuess(
        "no instruction writes {0}, so it was taken as a workspace. If it is state or a misplaced "
        "reshape, it needs its bytes for longer",
        {tensor}, {assembler_.next_kernel()});
  }

  bool MadeInAnotherArm(ValueId value) const {
    const auto producer = producers_.find(value);
    return producer != producers_.end() &&
           std::any_of(excluded_.begin(), excluded_.end(), [&](const KernelSpan& arm) {
             return arm.first <= producer->second && producer->second < arm.end;
           });
  }

  [[noreturn]] void RefuseRebinding(ValueId value, std::size_t index) const {
    throw InputError(method_.InstructionName(index),
                     fmt::format("binding {} to other storage once it has some is not supported",
                                 method_.ValueName(value)));
  }

  // A tensor that already holds something is updated through a ref.
  TensorId Write(ValueId value, std::size_t index) {
    const std::optional<TensorId> known = values_.TensorOf(value);
    if (known && !MadeInAnotherArm(value)) {
      return assembler_.AddAlias(assembler_.tensor(*known).id, AliasKind::kRef, *known);
    }
    if (known && !assembler_.tensor(*known).IsStorage()) RefuseRebinding(value, index);
    producers_[value] = assembler_.next_kernel();
    return known ? *known : values_.AddStorage(value);
  }

  // The runtime replaces the result with the argument, wherever the plan had put the result.
  TensorId Rebind(const Operands& operands, std::size_t index) {
    const ValueId base = operands.reads[0];
    const ValueId result = operands.results[0];
    if (values_.TensorOf(result)) RefuseRebinding(result, index);
    const bool updates = operands.effect == Effect::kUpdates;
    const TensorId tensor =
        values_.AddAlias(result, updates ? AliasKind::kRef : AliasKind::kView, base);
    if (updates && source(result).allocation && source(base).allocation &&
        source(result).allocation != source(base).allocation) {
      values_.AddGuess(
          "the in-place result {0} is planned apart from its argument {1}. It was taken to be that "
          "argument all the same",
          {tensor, values_.Read(base)}, {assembler_.next_kernel()});
    }
    return tensor;
  }

  TensorId Choose(ValueId result, ValueId from, std::size_t index) {
    const std::optional<TensorId> known = values_.TensorOf(result);
    if (known && !(assembler_.tensor(*known).choice && MadeInAnotherArm(result))) {
      RefuseRebinding(result, index);
    }
    producers_[result] = assembler_.next_kernel();
    return values_.AddBinding(result, from);
  }

  void AddResults(const Operands& operands, std::size_t index, Kernel& kernel) {
    const std::vector<std::string>& declared = options_.in_place_ops;
    const bool in_place = std::any_of(declared.begin(), declared.end(), [&](const std::string& op) {
      return op == kernel.op || op == method_.instructions[index].name;
    });
    for (const ValueId result : operands.results) {
      if (values_.TensorOf(result) && !MadeInAnotherArm(result)) {
        checks_.CheckRewrite(method_.instructions[index], operands, result, in_place);
      }
      kernel.outputs.push_back(in_place && !values_.TensorOf(result)
                                   ? WriteInPlace(result, operands.reads, index, kernel)
                                   : Write(result, index));
    }
  }

  // For an operator that the user declares to run in place. Exporters can put its result inside an
  // input, or its inputs inside its result, and leave no trace of the link.
  TensorId WriteInPlace(ValueId result, std::span<const ValueId> reads, std::size_t index,
                        Kernel& kernel) {
    assembler_.Spend(reads.size() * sizeof(TensorId));
    const std::optional<Allocation> to = source(result).allocation;
    std::set<TensorId> inputs(kernel.inputs.begin(), kernel.inputs.end());
    for (const ValueId read : reads) {
      if (InPlaceSafety(method_, method_.instructions[index], read, result) == InPlace::kUnsafe) {
        inputs.erase(values_.Read(read));
        continue;
      }
      const std::optional<Allocation> from = source(read).allocation;
      if (!to || !from || from->memory != to->memory) continue;
      const ByteRange written{to->offset, to->offset + source(result).size};
      const ByteRange held{from->offset, from->offset + source(read).size};
      const ByteRange shared = Intersect(written, held);
      if (shared.empty() || written.begin == held.begin) continue;
      if (shared == written) return WriteInside(result, read, written.begin - held.begin);
      if (shared != held) continue;
      kernel.opaque = true;
      values_.NoteGuess(
          fmt::format("{} may need an input to lie inside its result", Quote(kernel.id)));
    }
    const TensorId tensor = Write(result, index);
    assembler_.tensor(tensor).may_overwrite.assign(inputs.begin(), inputs.end());
    return tensor;
  }

  TensorId WriteInside(ValueId result, ValueId base, Bytes offset) {
    const TensorId id = values_.AddWindow(result, base, offset);
    values_.AddGuess(
        "{0}, the result of a declared in-place operator, lies inside {1}, whose later readers see "
        "whatever is written there",
        {id, values_.Read(base)}, {assembler_.next_kernel()});
    return id;
  }

  const Method& method_;
  const ReadOptions& options_;
  GraphAssembler& assembler_;
  std::vector<Operands> operands_;
  ValueTable values_;
  MethodChecks checks_;
  std::unordered_map<ValueId, KernelId> producers_;  // The latest of each value.
  std::vector<KernelSpan> excluded_;  // For each open branch, the arm that has ended, if one has.
};

}  // namespace

MethodTensors TranslateMethod(const Method& method, const ReadOptions& options,
                              GraphAssembler& assembler, Plan& plan, StrayReshapes strays) {
  const auto first_arena = static_cast<ArenaId>(plan.arenas.size());
  MethodTensors tensors = MethodTranslator(method, options, assembler, plan, strays).Run();
  tensors.first_arena = first_arena;
  return tensors;
}

}  // namespace memreuse::pte
