#include "checker/analysis/analysis.h"

#include <algorithm>
#include <numeric>

#include "checker/analysis/syncs.h"
#include "checker/analysis/validate.h"

namespace memreuse {
namespace {

const Graph& ValidatedGraph(const Document& document) {
  ValidateParts(document);
  return document.graph;
}

bool IsOneQueue(const Graph& graph) {
  return graph.ordered_by.streams && std::ranges::all_of(graph.kernels, [&](const Kernel& kernel) {
           return kernel.stream == graph.kernels.front().stream;
         });
}

}  // namespace

Analysis::Analysis(const Document& document)
    : graph_(ValidatedGraph(document)), flow_(graph_), aliases_(graph_) {
  IndexUses();
  ValidateProducers(*this);

  std::vector<Edge> edges;
  if (!IsOneQueue(graph_)) {
    for (const DataEdge& data : DataEdges()) edges.push_back(data.edge);
    for (const Edge edge : SyncEdges(graph_, document.plan)) edges.push_back(edge);
  }
  order_.emplace(graph_, flow_, edges);

  liveness_ = DeriveLiveness(*this);
  first_live_range_.assign(graph_.tensors.size() + 1, 0);
  for (const LiveRange& live_range : liveness_.live_ranges)
    ++first_live_range_[live_range.storage + 1];
  std::partial_sum(first_live_range_.begin(), first_live_range_.end(), first_live_range_.begin());
}

void Analysis::IndexUses() {
  const std::size_t count = graph_.tensors.size();
  is_output_.resize(count);
  is_workspace_.resize(count);
  for (const TensorId output : graph_.outputs) is_output_[output] = true;
  producers_ = FlatLists<KernelId>(count, [this](auto add) {
    for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
      for (const TensorId output : graph_.kernels[id].outputs) add(output, id);
      for (const TensorId workspace : graph_.kernels[id].workspaces) {
        add(workspace, id);
        is_workspace_[workspace] = true;
      }
    }
  });
  readers_ = FlatLists<KernelId>(count, [this](auto add) {
    for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
      for (const TensorId input : graph_.kernels[id].inputs) add(input, id);
    }
  });
  made_with_.resize(count);
  for (const TensorId id : aliases_.bases_first()) {
    const Tensor& tensor = graph_.tensors[id];
    made_with_[id] = tensor.IsView() && producers_[id].empty() ? made_with_[tensor.alias->of] : id;
  }
}

std::span<const LiveRange> Analysis::LiveRangesOf(TensorId storage) const {
  return std::span(liveness_.live_ranges)
      .subspan(first_live_range_[storage],
               first_live_range_[storage + 1] - first_live_range_[storage]);
}

std::vector<DataEdge> Analysis::DataEdges() const {
  std::vector<DataEdge> edges;
  edges.reserve(readers_.all().size());
  for (KernelId kernel = 0; kernel < graph_.kernels.size(); ++kernel) {
    ForEachNeed(kernel, [&](TensorId needed) {
      const TensorId made = made_with_[needed];
      const std::span<const KernelId> producers = producers_[made];
      const auto producer = std::ranges::lower_bound(producers, flow_.BlockStart(kernel));
      if (producer != producers.end() && *producer < kernel) {
        edges.push_back({{*producer, kernel}, made});
      }
    });
  }
  return edges;
}

}  // namespace memreuse
