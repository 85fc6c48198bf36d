#include "checker/formats/tflite/tensor_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::tflite {

std::string ScopeOf(Index subgraph) {
  return subgraph == 0 ? "" : fmt::format("subgraphs[{}]/", subgraph);
}

std::string NameOf(const Model& model, Index subgraph, Index index) {
  const std::string_view name = model.subgraphs[subgraph].tensors[index].name;
  return ScopeOf(subgraph) + (name.empty() ? fmt::format("tensors[{}]", index) : std::string(name));
}

TensorTable::TensorTable(const Model& model, const micro::Head& head, GraphAssembler& assembler,
                         std::vector<Placement>& placements)
    : model_(model), head_(head), assembler_(assembler), placements_(placements) {
  for (const Subgraph& subgraph : model.subgraphs) instances_.emplace_back(subgraph.tensors.size());
}

void TensorTable::Place(TensorId id, Bytes offset) {
  const Tensor& tensor = assembler_.tensor(id);
  placements_.push_back({.tensor = id, .offset = offset});
  if (tensor.IsStorage() && tensor.size % kArenaAlignment != 0)
    placements_.back().size = RoundUp(tensor.size, kArenaAlignment);
}

TensorId TensorTable::Instantiate(Index subgraph, Index index, std::string_view suffix) {
  const ModelTensor& source = model_.subgraphs[subgraph].tensors[index];
  std::vector<TensorId>& instances = instances_[subgraph][index];
  if (!instances.empty() && (source.has_data || source.is_variable)) return instances.front();

  assembler_.Spend(source.shape.size());
  Tensor tensor = DenseTensor(source.shape, ElementOf(source.type));
  tensor.id = NameOf(model_, subgraph, index).append(suffix);
  if (!source.has_data && !source.Size() && ElementOf(source.type).bytes > 0) {
    throw InputError("tensor " + Quote(tensor.id),
                     "its shape has a negative dimension, or is too large");
  }
  if (source.has_data) tensor.kind = TensorKind::kConstant;
  if (source.is_variable) tensor.kind = TensorKind::kState;
  const std::optional<Bytes> offset = head_.offsets[subgraph][index];
  tensor.external = !offset && tensor.kind != TensorKind::kConstant;

  const TensorId id = instances.emplace_back(assembler_.Add(std::move(tensor)));
  if (offset) Place(id, *offset);
  return id;
}

TensorId TensorTable::InstantiateView(Index subgraph, Index index, TensorId base,
                                      std::string_view suffix) {
  const TensorId id =
      assembler_.AddAlias(NameOf(model_, subgraph, index).append(suffix), AliasKind::kView, base);
  instances_[subgraph][index].push_back(id);
  if (const std::optional<Bytes> offset = head_.offsets[subgraph][index]) Place(id, *offset);
  return id;
}

// Scratch that an operator has used in the ordinary way stays an ordinary tensor.
TensorId TensorTable::InstantiateContainer(Index subgraph, Index index) {
  if (!instances_[subgraph][index].empty()) return instances_[subgraph][index].front();
  const TensorId id = Instantiate(subgraph, index);
  assembler_.tensor(id).container = !assembler_.tensor(id).InPlaceAtStart();
  return id;
}

std::vector<TensorId> TensorTable::InstantiateScratch(Index subgraph, std::size_t op,
                                                      const std::string& kernel) {
  std::vector<TensorId> ids;
  for (const micro::Scratch& scratch : head_.scratch[subgraph][op]) {
    ids.push_back(assembler_.Add(
        Tensor{.id = fmt::format("{}/scratch[{}]", kernel, ids.size()), .size = scratch.size}));
    Place(ids.back(), scratch.offset);
    scratch_.push_back(ids.back());
  }
  return ids;
}

// The runtime finds room even for a tensor that no operator names, so the arena must reach its end.
void TensorTable::AddUnused(Index subgraph) {
  const std::vector<ModelTensor>& tensors = model_.subgraphs[subgraph].tensors;
  for (Index index = 0; index < tensors.size(); ++index) {
    if (head_.offsets[subgraph][index] || tensors[index].is_variable)
      InstantiateContainer(subgraph, index);
  }
}

std::vector<std::vector<TensorId>> TensorTable::Finish() {
  std::vector<std::vector<TensorId>> all;
  for (Index subgraph = 0; subgraph < instances_.size(); ++subgraph) {
    AddUnused(subgraph);
    for (std::vector<TensorId>& instances : instances_[subgraph]) {
      std::vector<TensorId> storages;
      std::ranges::copy_if(instances, std::back_inserter(storages), [this](TensorId id) {
        return assembler_.tensor(id).IsStorage() && !assembler_.tensor(id).external;
      });
      if (storages.size() > 1) assembler_.graph().same_address.push_back(std::move(storages));
      all.push_back(std::move(instances));
    }
  }
  return all;
}

}  // namespace memreuse::tflite
