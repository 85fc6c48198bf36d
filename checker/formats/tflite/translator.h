// The inside of Translate(): translation.cc has plain operators, subgraph_calls.cc the others.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/ethos_u/npu_operators.h"
#include "checker/formats/tflite/tensor_table.h"
#include "checker/formats/tflite/translation.h"

namespace memreuse::tflite {

class Translator {
 public:
  Translator(const Model& model, const micro::Head& head, Reshapes reshapes);

  Translation Run() &&;

 private:
  // What one call of a subgraph knows about one of its tensors.
  struct CallTensor {
    std::optional<TensorId> id;
    bool filled = false;
    std::size_t writes = 0;  // In the whole subgraph; being an input counts as one.
  };
  struct Call {
    Index subgraph = 0;
    std::vector<CallTensor> tensors;
  };
  // A tensor of the document, with its place in the head.
  struct Value {
    TensorId id = 0;
    std::optional<Bytes> offset;
  };

  // translation.cc
  Graph& graph() { return assembler_.graph(); }
  Call StartCall(Index subgraph);
  TensorId Resolve(Call& call, Index index);
  std::vector<TensorId> Read(Call& call, std::span<const Index> indices);
  TensorId Write(Call& call, Index index);
  std::vector<TensorId> Write(Call& call, std::span<const Index> indices);
  // Whether the tensor gets its only value now, and is no constant or variable.
  bool IsFresh(const Call& call, Index index) const;
  bool Coincide(const Value& value, Index subgraph, Index index) const;
  void AddOperators(Call& call);
  void AddOperator(Call& call, const Operator& op, Kernel kernel);
  TensorId WriteReshaped(Call& call, Index input, Index output);
  bool CoversInputsFromBelow(Index subgraph, const Operator& op) const;

  // subgraph_calls.cc
  std::vector<Value> Values(Call& call, std::span<const Index> indices);
  void AllowSkippedCopy(const Value& source, TensorId copy);
  TensorId WriteCopy(const Value* source, Call& call, Index index);
  // Adds a kernel that copies `operands` in, and the subgraph's operators. Returns its results.
  std::vector<Value> AddCall(Index subgraph, std::span<const Value> operands);
  void AddReturn(Index subgraph, std::span<const Value> results, std::vector<TensorId> outputs);
  void AddBranch(Call& call, const Operator& op, Kernel kernel);
  void AddLoop(Call& call, const Operator& op, Kernel kernel);
  void AddTrip(Call& call, const Operator& op, std::vector<Value> state,
               const std::vector<bool>& changes);
  bool IsInvariant(const Call& call, const Operator& loop, std::size_t position) const;
  void AddEarlyCopy(const Operator& loop, const std::string& id, std::span<const Value> operands,
                    std::span<const Value> state);
  void AddUncalled(Index subgraph);

  const Model& model_;
  const micro::Head& head_;
  const Reshapes reshapes_;
  Translation result_;
  GraphAssembler assembler_;
  TensorTable table_;
  ethos_u::NpuOperators npu_;
};

}  // namespace memreuse::tflite
