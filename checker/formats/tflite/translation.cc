#include "checker/formats/tflite/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/tensor_table.h"
#include "checker/model/input_error.h"
#include "checker/model/limits.h"
#include "checker/model/text.h"

namespace memreuse::tflite {
namespace {

// What one call of a subgraph knows about one of its tensors.
struct CallTensor {
  std::optional<TensorId> id;
  bool filled = false;
  std::size_t writes = 0;     // In the whole subgraph; being an input counts as one.
  std::size_t last_read = 0;  // An operator; past the last for an output.
};

struct Call {
  Index subgraph = 0;
  std::vector<CallTensor> tensors;
};

std::vector<TensorId> Concatenated(std::vector<TensorId> head, const std::vector<TensorId>& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

class ModelTranslator {
 public:
  explicit ModelTranslator(const Model& model)
      : model_(model),
        assembler_(result_.document.graph, model.file_bytes),
        table_(model, assembler_, result_.document.plan),
        called_(model.subgraphs.size()) {}

  Translation Run() {
    Call main = StartCall(0);
    for (const Index input : model_.subgraphs[0].inputs) {
      Tensor& tensor = assembler_.tensor(Resolve(main, input));
      if (!tensor.InPlaceAtStart()) tensor.kind = TensorKind::kInput;
    }
    AddOperators(main);
    std::vector<TensorId> outputs = Read(main, model_.subgraphs[0].outputs);
    std::sort(outputs.begin(), outputs.end());
    outputs.erase(std::unique(outputs.begin(), outputs.end()), outputs.end());
    if (std::find(called_.begin(), called_.end(), false) == called_.end()) {
      graph().outputs = std::move(outputs);
    } else {
      assembler_.Add(Kernel{.id = "outputs", .op = "return", .inputs = std::move(outputs)});
      AddOtherEntryPoints();
    }
    result_.tensors = table_.Finish();
    return std::move(result_);
  }

 private:
  Graph& graph() { return assembler_.graph(); }

  Call StartCall(Index index) {
    if (std::find(running_.begin(), running_.end(), index) != running_.end()) {
      throw InputError(fmt::format("subgraphs[{}]", index), "recursion is not supported");
    }
    if (running_.size() >= kMaxRegionDepth) {
      throw InputError(fmt::format("subgraphs[{}]", index),
                       fmt::format("calls nest more than {} deep", kMaxRegionDepth));
    }
    called_[index] = true;
    const Subgraph& subgraph = model_.subgraphs[index];
    assembler_.Spend(subgraph.tensors.size() * sizeof(CallTensor) + subgraph.inputs.size());
    Call call{index, std::vector<CallTensor>(subgraph.tensors.size())};
    for (const Index input : subgraph.inputs) ++call.tensors[input].writes;
    for (std::size_t i = 0; i < subgraph.operators.size(); ++i) {
      for (const Index input : subgraph.operators[i].inputs) call.tensors[input].last_read = i;
      for (const Index output : subgraph.operators[i].outputs) ++call.tensors[output].writes;
    }
    for (const Index output : subgraph.outputs) call.tensors[output].last_read = SIZE_MAX;
    return call;
  }

  TensorId Resolve(Call& call, Index index) {
    std::optional<TensorId>& id = call.tensors[index].id;
    if (!id) id = table_.Instantiate(call.subgraph, index);
    return *id;
  }

  std::vector<TensorId> Read(Call& call, std::span<const Index> indices) {
    std::vector<TensorId> ids;
    for (const Index index : indices) ids.push_back(Resolve(call, index));
    return ids;
  }

  // A tensor that already holds something is updated through a ref.
  std::vector<TensorId> Write(Call& call, std::span<const Index> indices) {
    std::vector<TensorId> ids;
    for (const Index index : indices) {
      TensorId id = Resolve(call, index);
      if (call.tensors[index].filled || assembler_.tensor(id).InPlaceAtStart()) {
        id = assembler_.AddAlias(assembler_.tensor(id).id, AliasKind::kRef, id);
      }
      call.tensors[index].filled = true;
      ids.push_back(id);
    }
    return ids;
  }

  void AddOperators(Call& call) {
    running_.push_back(call.subgraph);
    const std::vector<Operator>& operators = model_.subgraphs[call.subgraph].operators;
    for (std::size_t i = 0; i < operators.size(); ++i) {
      const Operator& op = operators[i];
      Kernel kernel{.id = fmt::format("{}operators[{}]", ScopeOf(call.subgraph), i),
                    .op = op.name,
                    .inputs = Read(call, op.inputs),
                    .opaque = op.kind == OperatorKind::kNpu};
      kernel.outputs =
          op.kind == OperatorKind::kReshape ? WriteReshaped(call, op, i) : Write(call, op.outputs);
      const KernelId id = assembler_.Add(std::move(kernel));
      if (op.kind == OperatorKind::kNpu) DoubtNpu(id);
      if (!op.subgraphs.empty()) AddCalls(op, id);
    }
    running_.pop_back();
  }

  // A reshape onto its own input changes no byte, so the input may even live on.
  std::vector<TensorId> WriteReshaped(Call& call, const Operator& op, std::size_t step) {
    if (op.inputs.empty() || op.outputs.size() != 1) return Write(call, op.outputs);
    const std::vector<ModelTensor>& sources = model_.subgraphs[call.subgraph].tensors;
    const ModelTensor& from = sources[op.inputs[0]];
    const ModelTensor& to = sources[op.outputs[0]];
    const CallTensor& input = call.tensors[op.inputs[0]];
    CallTensor& output = call.tensors[op.outputs[0]];
    const bool plain = !from.has_data && !from.is_variable && !to.has_data && !to.is_variable &&
                       input.writes == 1 && output.writes == 1 && !output.id;
    if (!plain || from.Size() != to.Size()) {
      return Write(call, op.outputs);
    }
    const TensorId base = Resolve(call, op.inputs[0]);
    const bool coincide = from.offset != kRuntimePlaced && from.offset == to.offset;
    if (coincide &&
        (input.last_read > step || assembler_.tensor(base).IsView() || IsViewed(base))) {
      output.id = table_.InstantiateView(call.subgraph, op.outputs[0], base);
      viewed_.resize(graph().tensors.size());
      viewed_[base] = true;
      return {*output.id};
    }
    std::vector<TensorId> outputs = Write(call, op.outputs);
    assembler_.tensor(outputs[0]).may_overwrite = {base};
    return outputs;
  }

  bool IsViewed(TensorId id) const { return id < viewed_.size() && viewed_[id]; }

  void DoubtNpu(KernelId kernel) {
    const bool alone = model_.subgraphs.size() == 1 && model_.subgraphs[0].operators.size() == 1;
    const std::string reason =
        alone ? "the whole model is one opaque NPU operator, so only the places of its inputs and "
                "outputs were checked, and none of the buffers inside it"
              : fmt::format(
                    "the opaque NPU operator {} works in the scratch area, and only its command "
                    "stream says whether it spares the tensors that are live there",
                    Quote(graph().kernels[kernel].id));
    graph().unverified.push_back({.reason = reason, .kernels = {kernel}});
  }

  // The runtime copies values into a subgraph and out of it. As in its own planner, the calling
  // operator's inputs and outputs are kept from its start until its last subgraph has returned.
  void AddCalls(const Operator& op, KernelId caller) {
    Region region{.kind =
                      op.kind == OperatorKind::kWhile ? RegionKind::kLoop : RegionKind::kBranch};
    for (const Index subgraph : op.subgraphs) region.arms.push_back(AddCall(subgraph));
    if (op.kind == OperatorKind::kWhile) region.arms = {{region.first(), region.end()}};
    if (op.kind != OperatorKind::kCall) graph().regions.push_back(std::move(region));
    const Kernel& start = graph().kernels[caller];
    assembler_.Add(Kernel{.id = start.id + "/end",
                          .op = start.op,
                          .inputs = Concatenated(start.inputs, start.outputs)});
  }

  KernelSpan AddCall(Index index) {
    const Subgraph& subgraph = model_.subgraphs[index];
    Call call = StartCall(index);
    const KernelId first = assembler_.Add(Kernel{
        .id = ScopeOf(index) + "inputs", .op = "call", .outputs = Write(call, subgraph.inputs)});
    AddOperators(call);
    assembler_.Add(Kernel{
        .id = ScopeOf(index) + "outputs", .op = "return", .inputs = Read(call, subgraph.outputs)});
    return {first, assembler_.next_kernel()};
  }

  void AddOtherEntryPoints() {
    std::vector<bool> has_caller(called_.size());
    for (const Subgraph& subgraph : model_.subgraphs) {
      for (const Operator& op : subgraph.operators) {
        for (const Index callee : op.subgraphs) has_caller[callee] = true;
      }
    }
    for (Index index = 1; index < called_.size(); ++index) {
      if (has_caller[index]) continue;
      graph().unverified.push_back(
          {.reason = fmt::format("no operator calls subgraph {}, so it was checked as running "
                                 "alone, with no other subgraph's tensors live",
                                 index),
           .kernels = {AddCall(index).first}});
    }
    // What is left is reached only through a cycle, which calling it refuses.
    for (Index index = 1; index < called_.size(); ++index) {
      if (!called_[index]) AddCall(index);
    }
  }

  const Model& model_;
  Translation result_;
  GraphAssembler assembler_;
  TensorTable table_;
  std::vector<bool> called_;
  std::vector<Index> running_;
  std::vector<bool> viewed_;
};

}  // namespace

Translation Translate(const Model& model) { return ModelTranslator(model).Run(); }

}  // namespace memreuse::tflite
