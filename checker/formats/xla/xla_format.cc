// XLA's buffer-assignment dumps. Each scheduled instruction becomes a kernel, each value a tensor
// with declared steps, and each allocation an arena.
#include <algorithm>
#include <map>
#include <optional>

#include "checker/formats/input.h"
#include "checker/formats/text/attribute.h"
#include "checker/formats/xla/alias_sets.h"
#include "checker/formats/xla/allocation_faults.h"
#include "checker/formats/xla/arenas.h"
#include "checker/formats/xla/forwarding.h"
#include "checker/formats/xla/in_place.h"
#include "checker/formats/xla/lives.h"
#include "checker/formats/xla/needs.h"
#include "checker/formats/xla/origins.h"
#include "checker/formats/xla/parts.h"
#include "checker/formats/xla/program.h"
#include "checker/formats/xla/unverified.h"

namespace memreuse {
namespace xla {
namespace {

class Translator {
 public:
  explicit Translator(const Program& program)
      : program_(program),
        values_(program.values()),
        needs_(FindNeeds(program)),
        judge_(program),
        sets_(FindAliasSets(program, judge_)),
        lives_(program, sets_.buffers) {}

  Document Translate() && {
    if (program_.module() != nullptr) graph().name = AsUtf8(program_.module()->name());
    for (TensorId value = 0; value < values_.size(); ++value) AddTensor(value);
    for (Step step = 0; step < program_.end(); ++step) AddKernel(step);
    for (const std::vector<TensorId>& buffer : sets_.buffers) PermitHandOvers(buffer);
    AddOutputs();
    graph().same_address = sets_.required;
    const Origins origins(program_);
    origins.Annotate(graph());
    PlaceValues(program_, origins, document_);
    AddAllocationFaults(program_, graph());
    AddUnverifiedNotes(program_, graph());
    return std::move(document_);
  }

 private:
  Graph& graph() { return document_.graph; }

  void AddTensor(TensorId id) {
    const Value& value = values_[id];
    const Allocation& allocation = program_.assignment().allocations[value.allocation];
    const Operation* maker = program_.MakerOf(id);
    const auto made_by = [&](std::string_view opcode) {
      if (maker != nullptr && maker->instruction != nullptr) return maker->Is(opcode);
      return allocation.values.front() == id;
    };
    Tensor tensor{.id = value.Id(), .size = needs_[id].size, .alignment = needs_[id].alignment};
    Interval life = lives_.Of(id);
    if (allocation.constant && made_by("constant")) {
      tensor.kind = TensorKind::kConstant;
    } else if (allocation.parameter && made_by("parameter") && !value.phi) {
      tensor.kind = TensorKind::kInput;
      tensor.preserve = !allocation.live_out ||
                        !program_.MayBeDonated(*allocation.parameter, allocation.parameter_index);
    }
    if (tensor.MustSurvive()) life = {0, program_.end()};
    tensor.live.Ensure();
    if (life.first <= life.last) tensor.live->push_back({life.first, life.last + 1});
    if (!value.shape.starts_with('(')) tensor.attrs = TextAttribute("shape", value.shape);
    graph().tensors.push_back(std::move(tensor));
  }

  void AddKernel(Step step) {
    const Operation& operation = program_.steps()[step];
    Kernel kernel{.id = std::string(operation.name)};
    if (const Instruction* instruction = operation.instruction) {
      kernel.op = AsUtf8(instruction->target.empty() ? instruction->opcode : instruction->target);
      kernel.attrs = TextAttribute("op_name", instruction->metadata.op_name);
    }
    // A parameter's bytes are there before its instruction, which does nothing.
    for (const TensorId value : operation.defines) {
      if (operation.Is("parameter") || graph().tensors[value].InPlaceAtStart()) continue;
      kernel.outputs.push_back(value);
    }
    std::map<TensorId, std::vector<Read>> dying;
    for (const Read& read : operation.reads) {
      const bool too_early = step < lives_.Of(read.value).first;
      const std::optional<TensorId> holder =
          too_early ? read.value : lives_.HolderAt(read.value, step);
      if (!holder || values_[*holder].origin.instruction == operation.name) continue;
      kernel.inputs.push_back(*holder);
      if (lives_.Of(*holder).last == step) dying[*holder].push_back(read);
    }
    for (const TensorId output : kernel.outputs) {
      if (lives_.Of(output).first != step) continue;
      for (const auto& [input, reads] : dying) PermitInPlace(operation, output, input, reads);
    }
    graph().kernels.push_back(std::move(kernel));
  }

  Verdict Judge(const Operation& operation, TensorId output, const std::vector<Read>& reads) {
    if (operation.instruction == nullptr) {
      return {Safety::kUnknown, "the dump does not say what the instruction is"};
    }
    return judge_.Judge(*operation.instruction, reads, values_[output].origin.index);
  }

  bool TakesPlaceOf(TensorId output, TensorId input) const {
    return values_[output].allocation == values_[input].allocation &&
           values_[output].offset == values_[input].offset &&
           needs_[output].size == needs_[input].size;
  }

  // Only the pairs that the plan takes are permitted: XLA's back ends have conditions of their own
  // on the rest, which a new plan must not assume to be met.
  void PermitInPlace(const Operation& operation, TensorId output, TensorId input,
                     const std::vector<Read>& reads) {
    if (needs_[output].size == 0 || graph().tensors[input].MustSurvive()) return;
    if (!lives_.InOneBuffer(output, input) && !TakesPlaceOf(output, input)) return;
    Verdict verdict = Judge(operation, output, reads);
    Tensor& tensor = graph().tensors[output];
    if (verdict.safety == Safety::kSafe) tensor.may_overwrite.push_back(input);
    if (verdict.safety == Safety::kUnknown) {
      tensor.unproven_overwrite.Ensure().push_back({input, std::move(verdict.note)});
    }
  }

  // Two values of one buffer that meet at a step whose kernel does not read the first to make the
  // second.
  void PermitHandOvers(const std::vector<TensorId>& buffer) {
    for (std::size_t rank = 1; rank < buffer.size(); ++rank) {
      const TensorId value = buffer[rank - 1];
      const TensorId next = buffer[rank];
      const Step step = lives_.Of(next).first;
      if (lives_.Of(value).last != step || needs_[next].size == 0) continue;
      const Kernel& kernel = graph().kernels[step];
      if (kernel.id == values_[next].origin.instruction &&
          (kernel.id == values_[value].origin.instruction ||
           std::ranges::count(kernel.inputs, value) > 0)) {
        continue;
      }
      Tensor& tensor = graph().tensors[next];
      if (program_.module() != nullptr || values_[value].phi || values_[next].phi) {
        tensor.may_overwrite.push_back(value);
      } else {
        tensor.unproven_overwrite.Ensure().push_back(
            {value, "without the module text, nothing shows that the two are one buffer"});
      }
    }
  }

  void AddOutputs() {
    std::vector<TensorId>& outputs = graph().outputs;
    for (const NamedValue& result : program_.Results()) {
      if (lives_.Of(result.value).last == program_.end()) outputs.push_back(result.value);
    }
    std::ranges::sort(outputs);
    outputs.erase(std::unique(outputs.begin(), outputs.end()), outputs.end());
  }

  const Program& program_;
  const std::vector<Value>& values_;
  std::vector<Need> needs_;
  InPlaceJudge judge_;
  AliasSets sets_;
  Lives lives_;
  Document document_;
};

Document ReadDump(const Source& source, const ReadOptions& options) {
  const std::optional<std::string> plain = UnwrapInnerFiles(source.bytes(), options.max_bytes);
  const Parts parts = SplitParts(plain ? *plain : source.bytes());
  const Assignment assignment = ParseAssignment(parts);
  std::optional<Module> module;
  if (!parts.module_text.empty()) module.emplace(parts.module_text);
  const Program program(assignment, module ? &*module : nullptr);
  CheckForwarding(program);
  return Translator(program).Translate();
}

}  // namespace
}  // namespace xla

Format XlaFormat() {
  return {.name = "xla",
          .summary = "XLA buffer-assignment dump",
          .recognise = xla::StartsWithPart,
          .read = xla::ReadDump};
}

}  // namespace memreuse
