#include "checker/formats/tflite/tensor_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/model/input_error.h"
#include "checker/model/text.h"

namespace memreuse::tflite {

std::string ScopeOf(Index subgraph) {
  return subgraph == 0 ? "" : fmt::format("subgraphs[{}]/", subgraph);
}

TensorTable::TensorTable(const Model& model, GraphAssembler& assembler, Plan& plan)
    : model_(model), assembler_(assembler), plan_(plan) {
  for (const Subgraph& subgraph : model.subgraphs) instances_.emplace_back(subgraph.tensors.size());
  if (model.plan_position) plan.placements.emplace();
}

std::string TensorTable::NameOf(Index subgraph, Index index) const {
  const std::string_view name = model_.subgraphs[subgraph].tensors[index].name;
  return ScopeOf(subgraph) + (name.empty() ? fmt::format("tensors[{}]", index) : std::string(name));
}

TensorId TensorTable::Instantiate(Index subgraph, Index index) {
  const ModelTensor& source = model_.subgraphs[subgraph].tensors[index];
  Instances& instances = instances_[subgraph][index];
  if (instances.first && (source.has_data || source.is_variable)) return *instances.first;

  assembler_.Spend(source.shape.size());
  Tensor tensor = DenseTensor(source.shape, ElementOf(source.type));
  tensor.id = NameOf(subgraph, index);
  if (!source.has_data && !source.Size()) {
    throw InputError("tensor " + Quote(tensor.id),
                     ElementOf(source.type).bytes == 0
                         ? fmt::format("TensorType {} is not supported in the arena, as its size "
                                       "is not known",
                                       static_cast<int>(source.type))
                         : "its shape has a negative dimension, or is too large");
  }
  if (source.has_data) tensor.kind = TensorKind::kConstant;
  if (source.is_variable) tensor.kind = TensorKind::kState;
  const bool in_arena = tensor.kind != TensorKind::kConstant;  // Whatever offset a constant has.
  const bool placed = in_arena && source.offset != kRuntimePlaced;
  tensor.external = in_arena && !placed && (source.is_variable || plan_.placements);

  const TensorId id = assembler_.Add(std::move(tensor));
  if (placed && plan_.placements) {
    plan_.placements->push_back({.tensor = id, .offset = static_cast<Bytes>(source.offset)});
  }
  if (!instances.first) instances.first = id;
  instances.storages.push_back(id);
  return id;
}

TensorId TensorTable::InstantiateView(Index subgraph, Index index, TensorId base) {
  const TensorId id = assembler_.AddAlias(NameOf(subgraph, index), AliasKind::kView, base);
  if (!instances_[subgraph][index].first) instances_[subgraph][index].first = id;
  return id;
}

// Scratch that an operator also uses in the ordinary way has been instantiated by now, and stays an
// ordinary tensor.
void TensorTable::AddScratch(Index subgraph) {
  for (const Operator& op : model_.subgraphs[subgraph].operators) {
    for (const Index index : op.scratch) {
      if (instances_[subgraph][index].first) continue;
      Tensor& scratch = assembler_.tensor(Instantiate(subgraph, index));
      if (scratch.kind == TensorKind::kConstant) continue;
      scratch.kind = TensorKind::kIntermediate;
      scratch.container = true;
      assembler_.graph().assumptions.push_back(
          fmt::format("NPU scratch {} ({}) counts only towards the arena's size.",
                      Quote(scratch.id), Counted(scratch.size, "byte")));
    }
  }
}

// The runtime finds room even for a tensor that no operator names, so the arena must reach its end.
void TensorTable::AddUnused(Index subgraph) {
  const std::vector<ModelTensor>& tensors = model_.subgraphs[subgraph].tensors;
  for (Index index = 0; index < tensors.size(); ++index) {
    const ModelTensor& source = tensors[index];
    if (instances_[subgraph][index].first || source.has_data) continue;
    if (source.Size().value_or(0) == 0) continue;
    Tensor& unused = assembler_.tensor(Instantiate(subgraph, index));
    unused.container = !source.is_variable;
  }
}

void TensorTable::NoteAlignment() {
  plan_.arenas.front().alignment = kArenaAlignment;
  if (!plan_.placements) return;
  for (const Placement& placement : *plan_.placements) {
    if (placement.offset % kArenaAlignment == 0 || assembler_.tensor(placement.tensor).size == 0)
      continue;
    plan_.arenas.front().alignment = 1;
    assembler_.AddDoubt(
        "the offset of {0} is not a multiple of 16. TFLite Micro takes it as given, and the file "
        "does not say whether the kernels can work with it",
        {placement.tensor});
  }
}

void TensorTable::NoteRuntimePlacement() {
  Graph& graph = assembler_.graph();
  graph.assumptions.emplace_back(
      "The device also needs room for tensors with offset -1, kernel scratch and the runtime's own "
      "records, which TFLite Micro places clear of this plan.");
  const auto left_to_runtime = [](const Tensor& tensor) {
    return tensor.external && tensor.kind != TensorKind::kState && tensor.size > 0;
  };
  if (plan_.placements && plan_.placements->empty() &&
      std::any_of(graph.tensors.begin(), graph.tensors.end(), left_to_runtime)) {
    graph.unverified.push_back(
        {.reason = "the offline plan leaves every tensor to the runtime, so nothing was checked"});
  }
}

std::vector<std::optional<TensorId>> TensorTable::Finish() {
  std::vector<std::optional<TensorId>> firsts;
  for (Index subgraph = 0; subgraph < instances_.size(); ++subgraph) {
    AddScratch(subgraph);
    AddUnused(subgraph);
    for (Instances& instances : instances_[subgraph]) {
      firsts.push_back(instances.first);
      if (instances.storages.size() < 2) continue;
      assembler_.graph().same_address.push_back(std::move(instances.storages));
    }
  }
  NoteAlignment();
  NoteRuntimePlacement();
  return firsts;
}

}  // namespace memreuse::tflite
