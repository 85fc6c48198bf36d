#include "checker/formats/tflite/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/formats/tflite/call_graph.h"
#include "checker/formats/tflite/translator.h"

namespace memreuse::tflite {

Translator::Translator(const Model& model, const micro::Head& head, Reshapes reshapes)
    : model_(model),
      head_(head),
      reshapes_(reshapes),
      result_{.kernels = std::vector<std::vector<KernelId>>(model.subgraphs.size())},
      assembler_(result_.document.graph, model.file_bytes),
      table_(model, head, assembler_, result_.document.plan.placements.emplace()),
      npu_(model, assembler_, result_.document) {
  result_.document.plan.arenas.front().alignment = kArenaAlignment;
}

Translation Translator::Run() && {
  Call main = StartCall(0);
  for (const Index input : model_.subgraphs[0].inputs) {
    Tensor& tensor = assembler_.tensor(Resolve(main, input));
    if (!tensor.InPlaceAtStart()) tensor.kind = TensorKind::kInput;
  }
  AddOperators(main);
  std::vector<TensorId> outputs = Read(main, model_.subgraphs[0].outputs);
  std::sort(outputs.begin(), outputs.end());
  outputs.erase(std::unique(outputs.begin(), outputs.end()), outputs.end());
  if (const std::vector<Index> uncalled = UncalledSubgraphs(model_); uncalled.empty()) {
    graph().outputs = std::move(outputs);
  } else {
    assembler_.Add(Kernel{.id = "outputs", .op = "return", .inputs = std::move(outputs)});
    for (const Index subgraph : uncalled) AddUncalled(subgraph);
  }
  result_.tensors = table_.Finish();
  result_.scratch = table_.scratch();
  npu_.Finish();
  return std::move(result_);
}

Translator::Call Translator::StartCall(Index subgraph) {
  const Subgraph& source = model_.subgraphs[subgraph];
  assembler_.Spend(source.tensors.size() * sizeof(CallTensor) + source.inputs.size());
  Call call{subgraph, std::vector<CallTensor>(source.tensors.size())};
  for (const Index input : source.inputs) ++call.tensors[input].writes;
  for (const Operator& op : source.operators) {
    for (const Index output : op.outputs) ++call.tensors[output].writes;
  }
  return call;
}

TensorId Translator::Resolve(Call& call, Index index) {
  CallTensor& tensor = call.tensors[index];
  if (tensor.id) return *tensor.id;
  const TensorId id = tensor.id.emplace(table_.Instantiate(call.subgraph, index));
  // A constant with no elements has no data to tell it by.
  if (tensor.writes == 0 && model_.subgraphs[call.subgraph].tensors[index].Size() == 0U &&
      !assembler_.tensor(id).InPlaceAtStart()) {
    assembler_.tensor(id).kind = TensorKind::kConstant;
  }
  return id;
}

std::vector<TensorId> Translator::Read(Call& call, std::span<const Index> indices) {
  std::vector<TensorId> ids;
  for (const Index index : indices) ids.push_back(Resolve(call, index));
  return ids;
}

// A tensor that already holds something is updated through a ref.
TensorId Translator::Write(Call& call, Index index) {
  const TensorId id = Resolve(call, index);
  if (!std::exchange(call.tensors[index].filled, true) && !assembler_.tensor(id).InPlaceAtStart())
    return id;
  return assembler_.AddAlias(assembler_.tensor(id).id, AliasKind::kRef, id);
}

std::vector<TensorId> Translator::Write(Call& call, std::span<const Index> indices) {
  std::vector<TensorId> ids;
  for (const Index index : indices) ids.push_back(Write(call, index));
  return ids;
}

bool Translator::IsFresh(const Call& call, Index index) const {
  const ModelTensor& source = model_.subgraphs[call.subgraph].tensors[index];
  return call.tensors[index].writes == 1 && !call.tensors[index].id && !source.has_data &&
         !source.is_variable;
}

bool Translator::Coincide(const Value& value, Index subgraph, Index index) const {
  return value.offset && value.offset == head_.offsets[subgraph][index] &&
         model_.subgraphs[subgraph].tensors[index].Size() ==
             result_.document.graph.tensors[value.id].size;
}

void Translator::AddOperators(Call& call) {
  const std::vector<Operator>& operators = model_.subgraphs[call.subgraph].operators;
  std::vector<KernelId>& firsts = result_.kernels[call.subgraph];
  for (std::size_t i = 0; i < operators.size(); ++i) {
    if (firsts.size() == i) firsts.push_back(assembler_.next_kernel());
    Kernel kernel{.id = fmt::format("{}operators[{}]", ScopeOf(call.subgraph), i),
                  .op = operators[i].name,
                  .inputs = Read(call, operators[i].inputs)};
    kernel.workspaces = table_.InstantiateScratch(call.subgraph, i, kernel.id);
    AddOperator(call, operators[i], std::move(kernel));
  }
}

void Translator::AddOperator(Call& call, const Operator& op, Kernel kernel) {
  if (op.kind == OperatorKind::kWhile) return AddLoop(call, op, std::move(kernel));
  if (!op.subgraphs.empty()) return AddBranch(call, op, std::move(kernel));
  if (op.kind == OperatorKind::kReshape && !op.inputs.empty() && op.outputs.size() == 1) {
    kernel.outputs = {WriteReshaped(call, op.inputs[0], op.outputs[0])};
  } else {
    kernel.outputs = Write(call, op.outputs);
  }
  if (op.kind == OperatorKind::kNpu) {
    std::vector<std::optional<TensorId>> tensors;
    for (const std::optional<Index> operand : op.operands) {
      std::optional<TensorId>& id = tensors.emplace_back();
      if (!operand) continue;
      id = std::ranges::count(op.scratch, *operand) > 0
               ? table_.InstantiateContainer(call.subgraph, *operand)
               : Resolve(call, *operand);
    }
    tensors.insert(tensors.end(), kernel.outputs.begin(), kernel.outputs.end());
    return npu_.Add(call.subgraph, op, std::move(kernel), std::move(tensors));
  }
  std::vector<Index> scratch = op.scratch;
  std::ranges::sort(scratch);
  scratch.erase(std::unique(scratch.begin(), scratch.end()), scratch.end());
  for (const Index index : scratch)
    kernel.workspaces.push_back(table_.Instantiate(call.subgraph, index));
  kernel.opaque = op.kind == OperatorKind::kCustom && CoversInputsFromBelow(call.subgraph, op);
  assembler_.Add(std::move(kernel));
}

// A reshape onto its own input changes no byte, so the input may even live on.
TensorId Translator::WriteReshaped(Call& call, Index input, Index output) {
  const std::vector<ModelTensor>& sources = model_.subgraphs[call.subgraph].tensors;
  const Value base = {Resolve(call, input), head_.offsets[call.subgraph][input]};
  if (!IsFresh(call, output) || !base.offset || sources[input].is_variable ||
      call.tensors[input].writes != 1 || sources[input].Size() != sources[output].Size()) {
    return Write(call, output);
  }
  if (reshapes_ == Reshapes::kAllViews || Coincide(base, call.subgraph, output)) {
    return call.tensors[output].id.emplace(table_.InstantiateView(call.subgraph, output, base.id));
  }
  const TensorId copy = Write(call, output);
  AllowSkippedCopy(base, copy);
  return copy;
}

// Vendors' plans let a custom kernel work forwards over its input. The file can neither prove nor
// refute that; an output that starts inside its input is an error as for any other kernel.
bool Translator::CoversInputsFromBelow(Index subgraph, const Operator& op) const {
  const auto bytes_of = [&](Index index) {
    const std::optional<Bytes> offset = head_.offsets[subgraph][index];
    const Bytes size = model_.subgraphs[subgraph].tensors[index].Size().value_or(0);
    return offset ? ByteRange{*offset, *offset + size} : ByteRange();
  };
  constexpr std::size_t kMaxOperandPairs = 1 << 16;
  if (op.inputs.size() * op.outputs.size() > kMaxOperandPairs) return false;
  bool covers = false;
  for (const Index output : op.outputs) {
    for (const Index input : op.inputs) {
      if (Intersect(bytes_of(output), bytes_of(input)).empty()) continue;
      if (bytes_of(output).begin > bytes_of(input).begin) return false;
      covers = true;
    }
  }
  return covers;
}

Translation Translate(const Model& model, const micro::Head& head, Reshapes reshapes) {
  return Translator(model, head, reshapes).Run();
}

}  // namespace memreuse::tflite
