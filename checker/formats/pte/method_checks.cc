#include "checker/formats/pte/method_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "checker/formats/pte/operators.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

constexpr const char* kExportAgain = "export the program again, without the pass that did this";

// Saturates, as no tensor is that large.
Bytes Times(Bytes count, Bytes size) {
  return size != 0 && count > kMaxNumber / size ? kMaxNumber : count * size;
}

}  // namespace

void MethodChecks::CheckRewrite(const Instruction& call, const Operands& operands, ValueId result,
                                bool declared) {
  const std::vector<KernelId> kernel = {assembler_.next_kernel()};
  if (call.kind == InstructionKind::kDelegate) {
    return values_.AddGuess(
        "a delegate's result is {0}, which is in use already. Its later readers get whatever the "
        "delegate writes there",
        {values_.Read(result)}, kernel);
  }
  if (operands.effect != Effect::kWrites || call.name.ends_with('_')) return;
  assembler_.Spend(operands.reads.size() * sizeof(ValueId));
  InPlace worst = InPlace::kSafe;
  for (const ValueId read : operands.reads) {
    if (!values_.Coincide(read, result)) continue;
    worst = std::max(worst, InPlaceSafety(method_, call, read, result));
  }
  if (worst == InPlace::kUnsafe) {
    assembler_.AddFault(Rule::kOverlap,
                        "a kernel that cannot run in place writes its result over its input {0}",
                        "give the result a value of its own", {values_.Read(result)}, kernel);
  } else if (worst == InPlace::kUnknown && !declared) {
    assembler_.AddUnverified(
        "a kernel that is not known to run in place writes its result over its input {0}",
        {values_.Read(result)}, kernel);
  }
}

void MethodChecks::AddTooSmall(ValueId result, Bytes needed) {
  assembler_.AddFault(Rule::kTooSmall,
                      fmt::format("the shape of {{0}} holds {}, but its kernel makes {}",
                                  FormatCount(source(result).size, "byte"), FormatNumber(needed)),
                      kExportAgain, {values_.Read(result)}, {assembler_.next_kernel()});
}

// A loop takes row after row of its input, and adds a row to its result for each.
void MethodChecks::CheckRows(const Instruction& call, const Operands& operands) {
  if (call.args.size() < 3 || operands.reads.empty()) return;
  const TensorValue& input = source(operands.reads[0]);
  if (call.name == "aten::select_copy" && !input.sizes.empty() && !input.dynamic &&
      method_.values[call.args[1]].number == 0) {
    trips_.try_emplace(call.args[2], input.sizes[0]);
  }
  if (operands.effect != Effect::kAppends || input.dynamic) return;
  const auto trips = trips_.find(call.args[2]);
  const Bytes needed = Times(trips == trips_.end() ? 1 : trips->second, input.size);
  if (source(operands.results[0]).size < needed) AddTooSmall(operands.results[0], needed);
}

void MethodChecks::CheckSizes(const Instruction& call, const Operands& operands) {
  if (call.kind != InstructionKind::kKernel) return;
  if (operands.results_in_doubt) {
    return values_.AddGuess(
        "an out variant's results are not its out parameters, so it may write {0}, which was taken "
        "as an input",
        {values_.Read(operands.reads.back())}, {assembler_.next_kernel()});
  }
  if (operands.results.empty()) return;
  CheckRows(call, operands);
  const std::optional<ResultSize> made = ResultSizeOf(method_, call, operands);
  if (!made) return;
  if (operands.effect == Effect::kUpdates)
    return CheckSize(call, operands, *made, operands.reads[0]);
  CheckSize(call, operands, *made, operands.results[0]);
  if (call.name == "aten::max_pool2d_with_indices" && operands.results.size() > 1) {
    CheckSize(call, operands, *made, operands.results[1]);
  }
}

void MethodChecks::CheckSize(const Instruction& call, const Operands& operands,
                             const ResultSize& made, ValueId result) {
  const TensorValue& to = source(result);
  std::span<const ValueId> deciding = operands.reads;
  if (KeepsElementCount(call.name) && !deciding.empty()) deciding = deciding.first(1);
  // Bounds are not all reached at once, so only one input's bound says anything of the result's.
  const bool bounded =
      std::ranges::any_of(deciding, [&](ValueId read) { return source(read).dynamic; });
  if ((to.dynamic && !to.allocation) ||
      (bounded && (deciding.size() > 1 || !KeepsBounds(call.name)))) {
    return;
  }
  const bool copies = KeepsElementType(call.name) && !operands.reads.empty();
  const Bytes needed = Times(made.elements, (copies ? source(operands.reads[0]) : to).type.bytes);
  if (to.size < needed && !bounded) return AddTooSmall(result, needed);
  if (to.size == needed || (to.size > needed && (!made.exact || to.dynamic || bounded))) return;
  assembler_.AddUnverified(
      fmt::format("the shape of {{0}} holds {}, but its kernel makes {}{}, so one of its shapes is "
                  "wrong",
                  FormatCount(to.size, "byte"), bounded ? "up to " : "", FormatNumber(needed)),
      {values_.Read(result)}, {assembler_.next_kernel()});
}

// The runtime clears the tensor's address, and nothing sets that of a planned one again.
void MethodChecks::CheckFree(std::size_t instruction, bool in_branch) {
  const ValueId value = method_.instructions[instruction].args[0];
  if (!method_.values[value].tensor) {
    throw InputError(method_.InstructionName(instruction), "it frees a value that is no tensor");
  }
  const std::optional<TensorId> tensor = values_.TensorOf(value);
  if (!tensor) return;
  if (!in_branch && values_.LastUse(value) > instruction) {
    assembler_.AddFault(Rule::kUndefinedRead,
                        fmt::format("{{0}} is used after instruction {} has freed it", instruction),
                        kExportAgain, {*tensor});
  } else if (source(value).allocation) {
    assembler_.AddUnverified(
        fmt::format("instruction {} frees {{0}}, which is planned, so a second run has no memory "
                    "for it",
                    instruction),
        {*tensor});
  }
}

void MethodChecks::CheckData(ValueId value, TensorId tensor) {
  const TensorValue& from = source(value);
  if (from.data_index == 0 || from.data_elsewhere) return;
  if (!from.data) return assembler_.AddUnverified("the file lists no data for {0}", {tensor});
  if (from.data->size < from.size) {
    assembler_.AddFault(Rule::kTooSmall,
                        fmt::format("{{0}} needs {}, but the file has {} for it",
                                    FormatCount(from.size, "byte"), FormatNumber(from.data->size)),
                        kExportAgain, {tensor});
  } else if (!from.allocation && from.data->offset % from.Alignment() != 0) {
    assembler_.AddFault(
        Rule::kMisaligned,
        fmt::format("the data of {{0}} is at {} in its segment, which is not a multiple of {}",
                    FormatNumber(from.data->offset), from.Alignment()),
        kExportAgain, {tensor});
  }
}

void MethodChecks::CheckValues() {
  for (ValueId value = 0; value < method_.values.size(); ++value) {
    if (!method_.values[value].tensor) continue;
    const TensorValue& from = source(value);
    // An empty tensor overlaps nothing, but the runtime checks its bounds all the same.
    if (from.size == 0 && from.allocation &&
        from.allocation->offset > method_.memory_sizes[from.allocation->memory - 1]) {
      throw InputError(method_.ValueName(value), "it is empty, but starts past its arena's end");
    }
    const std::optional<TensorId> tensor = values_.TensorOf(value);
    if (!tensor) continue;
    CheckData(value, *tensor);
    if (!from.unbounded) continue;
    assembler_.AddUnverified(
        "the shape of {0} has no bound, which only a runtime that is built with ATen loads",
        {*tensor});
  }
}

}  // namespace memreuse::pte
