#include "checker/analysis/mindspore/tensor_table.h"

#include "checker/analysis/hints.h"

namespace memreuse::best_fit {
namespace {

bool HasRow(const Tensor& tensor) { return !tensor.IsView() && !tensor.choice; }

}  // namespace

TensorTable::TensorTable(const Analysis& analysis) {
  for (const Kernel& kernel : analysis.graph().kernels) {
    is_communication_.push_back(HintsOf(kernel).communication);
  }
  NumberRows(analysis);
  ListOperands(analysis);
  SetKinds(analysis.graph());
}

std::optional<std::int64_t> TensorTable::TagOf(TensorId tensor) const {
  if (const auto& workspace = workspace_of_[tensor]) return -1000 * (std::int64_t{*workspace} + 1);
  return row_of_[tensor];
}

void TensorTable::NumberRows(const Analysis& analysis) {
  const Graph& graph = analysis.graph();
  row_of_.resize(graph.tensors.size());
  workspace_of_.resize(graph.tensors.size());
  std::uint32_t workspaces = 0;
  for (KernelId kernel = 0; kernel < graph.kernels.size(); ++kernel) {
    for (const TensorId id : graph.kernels[kernel].outputs) {
      if (!HasRow(graph.tensors[id]) || row_of_[id]) continue;
      row_of_[id] = static_cast<RowId>(rows_.size());
      rows_.push_back({.tensor = id, .producer = kernel});
    }
    for (const TensorId id : graph.kernels[kernel].workspaces) {
      if (!workspace_of_[id]) workspace_of_[id] = workspaces++;
    }
  }
  for (const TensorId id : analysis.aliases().bases_first()) {
    if (graph.tensors[id].IsView()) row_of_[id] = row_of_[graph.tensors[id].alias->of];
  }
}

void TensorTable::ListOperands(const Analysis& analysis) {
  const Graph& graph = analysis.graph();
  inputs_ = FlatLists<RowId>(graph.kernels.size(), [&](auto add) {
    for (KernelId kernel = 0; kernel < graph.kernels.size(); ++kernel) {
      for (const TensorId id : graph.kernels[kernel].inputs) {
        if (const std::optional<RowId> row = row_of_[id]) {
          add(kernel, *row);
          continue;
        }
        for (const Window& window : analysis.aliases().StoragesOf(id)) {
          if (const std::optional<RowId> row = row_of_[window.root]) add(kernel, *row);
        }
      }
    }
  });
  outputs_ = FlatLists<RowId>(graph.kernels.size(), [&](auto add) {
    for (KernelId kernel = 0; kernel < graph.kernels.size(); ++kernel) {
      for (const TensorId id : graph.kernels[kernel].outputs) {
        if (HasRow(graph.tensors[id])) add(kernel, row_of_[id].value_or(0));
      }
    }
  });
  for (const RowId row : inputs_.all()) ++rows_[row].reads;
}

// Three passes, of which the later overrule the earlier.
void TensorTable::SetKinds(const Graph& graph) {
  for (Row& row : rows_) {
    const Tensor& tensor = graph.tensors[row.tensor];
    if (is_communication_[row.producer]) {
      row.kind = RowKind::kCommunication;
    } else if (tensor.IsRef()) {
      row.kind = RowKind::kRefOutput;
      if (const auto origin = row_of_[tensor.alias->of]) rows_[*origin].kind = RowKind::kRefOrigin;
    }
  }
  for (KernelId kernel = 0; kernel < graph.kernels.size(); ++kernel) {
    if (!is_communication_[kernel]) continue;
    const bool alone = graph.kernels[kernel].inputs.size() == 1;
    for (const RowId row : inputs_[kernel]) {
      rows_[row].kind = alone ? RowKind::kCommunication : RowKind::kCommunicationInput;
    }
  }
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const std::optional<RowId> row = row_of_[id];
    if (row && HintsOf(graph.tensors[id]).summary) rows_[*row].kind = RowKind::kSummary;
  }
}

}  // namespace memreuse::best_fit
