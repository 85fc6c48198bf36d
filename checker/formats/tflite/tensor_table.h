// Makes the document's tensors from those of a TFLite model, and places them where the head has
// them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/micro/head.h"
#include "checker/formats/tflite/model.h"
#include "checker/model/document.h"

namespace memreuse::tflite {

// How the ids of a subgraph's tensors and operators start: "subgraphs[2]/", or "" for the first.
std::string ScopeOf(Index subgraph);

// The tensor's id, but for the number that tells namesakes apart.
std::string NameOf(const Model& model, Index subgraph, Index index);

class TensorTable {
 public:
  TensorTable(const Model& model, const micro::Head& head, GraphAssembler& assembler,
              std::vector<Placement>& placements);

  // The tensor for one more call of its subgraph. All calls share constants and variables.
  TensorId Instantiate(Index subgraph, Index index, std::string_view suffix = "");
  TensorId InstantiateView(Index subgraph, Index index, TensorId base,
                           std::string_view suffix = "");
  // An NPU's scratch area, which covers other tensors on purpose.
  TensorId InstantiateContainer(Index subgraph, Index index);
  // What the kernel of one call of an operator asks the runtime for.
  std::vector<TensorId> InstantiateScratch(Index subgraph, std::size_t op,
                                           const std::string& kernel);

  const std::vector<TensorId>& scratch() const { return scratch_; }

  // Once every operator has been read: adds unused tensors, and ties those that stand for one
  // tensor of the file. Returns Translation::tensors.
  std::vector<std::vector<TensorId>> Finish();

 private:
  void Place(TensorId id, Bytes offset);
  void AddUnused(Index subgraph);

  const Model& model_;
  const micro::Head& head_;
  GraphAssembler& assembler_;
  std::vector<Placement>& placements_;
  std::vector<std::vector<std::vector<TensorId>>> instances_;  // By subgraph, then tensor.
  std::vector<TensorId> scratch_;
};

}  // namespace memreuse::tflite
