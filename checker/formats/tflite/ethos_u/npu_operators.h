// Puts the ethos-u operators of a Vela model into the document: a kernel for each operation in
// their commands, the buffers that those use, and the faults that they show. docs/formats/vela.md
// says what is checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/ethos_u/npu_call.h"
#include "checker/formats/tflite/ethos_u/work_budget.h"
#include "checker/formats/tflite/model.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

class NpuOperators {
 public:
  NpuOperators(const Model& model, GraphAssembler& assembler, Document& document);

  // Adds the kernels for one call of an ethos-u operator. `kernel` has its id, op, inputs (payload,
  // weights, real inputs), outputs and the workspaces of the CPU-side kernel. `tensors` gives the
  // document's tensor for each of op.operands (scratch and fast scratch are containers, already
  // added), then for each of op.outputs.
  void Add(Index subgraph, const Operator& op, Kernel kernel,
           std::vector<std::optional<TensorId>> tensors);

  // Call it last, when the graph is whole and every tensor is placed in the first arena.
  void Finish();

 private:
  void Decode(Index subgraph, const Operator& op, NpuCall& call);
  void AddKernels(const NpuCall& call, Kernel kernel);
  ArenaId SeparateFastScratch(std::vector<Placement>& placements);
  void AddOpaqueScratch(const NpuCall& call, std::vector<Placement>& placements);

  const Model& model_;
  GraphAssembler& assembler_;
  Document& document_;
  WorkBudget budget_;
  std::vector<NpuCall> calls_;
};

}  // namespace memreuse::tflite::ethos_u
