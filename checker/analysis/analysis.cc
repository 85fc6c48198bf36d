#include "checker/analysis/analysis.h"

#include <algorithm>
#include <numeric>

#include "checker/analysis/other_paths.h"
#include "checker/analysis/syncs.h"
#include "checker/analysis/validate.h"

namespace memreuse {
namespace {

constexpr std::size_t kMaxUnsortedPermissions = 16;

const Graph& ValidatedGraph(const Document& document) {
  ValidateParts(document);
  return document.graph;
}

// Makes each edge lead from the end of one fused kernel to the start of another, and chains the
// members of each.
void FuseEdges(const Analysis& analysis, const Path& path, std::vector<DataEdge>& data_edges,
               std::vector<Edge>& sync_edges) {
  const Fusion& fusion = analysis.fusion();
  if (fusion.empty()) return;
  const auto lift = [&](Edge& edge) {
    const KernelId from = path.KernelAt(edge.from);
    const KernelId to = path.KernelAt(edge.to);
    edge.from += static_cast<KernelId>(fusion.GroupOf(from).end - 1 - from);
    edge.to -= to - fusion.FirstOf(to);
  };
  for (DataEdge& data : data_edges) lift(data.edge);
  for (Edge& edge : sync_edges) lift(edge);
  std::erase_if(data_edges, [](const DataEdge& data) { return data.edge.from >= data.edge.to; });
  std::erase_if(sync_edges, [](Edge edge) { return edge.from >= edge.to; });
  const std::size_t length = path.listed() ? analysis.graph().kernels.size() : path.stops.size();
  for (KernelId here = 1; here < length; ++here) {
    if (fusion.FirstOf(path.KernelAt(here)) != path.KernelAt(here))
      sync_edges.push_back({here - 1, here});
  }
}

// `make_order(edges)` gives the path's order with those edges.
template <typename MakeOrder>
void OrderPath(const Analysis& analysis, std::vector<DataEdge> data_edges,
               std::vector<Edge> sync_edges, MakeOrder make_order, Path& path) {
  FuseEdges(analysis, path, data_edges, sync_edges);
  if (!analysis.graph().ordered_by.data) {
    path.unbacked_edges = make_order(sync_edges).Unordered(data_edges, &DataEdge::edge);
    std::erase_if(path.unbacked_edges,
                  [&](const DataEdge& data) { return !path.Judges(data.edge); });
  }
  std::vector<Edge> edges;
  edges.reserve(data_edges.size() + sync_edges.size());
  for (const DataEdge& data : data_edges) edges.push_back(data.edge);
  edges.insert(edges.end(), sync_edges.begin(), sync_edges.end());
  path.order = make_order(edges);
}

}  // namespace

Analysis::Analysis(const Document& document)
    : graph_(ValidatedGraph(document)),
      flow_(graph_),
      aliases_(graph_),
      fusion_(graph_, flow_, document.plan) {
  IndexUses();
  ValidateSyncs(*this, document.plan);
  ValidateProducers(*this);

  unstored_ = FindUnstored(*this);
  liveness_ = DeriveLiveness(*this);
  first_live_range_.assign(graph_.tensors.size() + 1, 0);
  for (const LiveRange& live_range : liveness_.live_ranges)
    ++first_live_range_[live_range.storage + 1];
  std::partial_sum(first_live_range_.begin(), first_live_range_.end(), first_live_range_.begin());
  TracePaths(document.plan);
}

void Analysis::TracePaths(const Plan& plan) {
  Path& listed = paths_.emplace_back(Path{.accesses = liveness_.accesses});
  const auto listed_order = [&](std::span<const Edge> edges) {
    return Order(graph_, flow_, edges);
  };
  if (IsOneQueue(graph_)) {
    listed.order = listed_order({});
    return;
  }
  OrderPath(*this, DataEdges(), SyncEdges(graph_, plan), listed_order, listed);

  OtherPaths others = TraceOtherPaths(*this, AllSyncs(graph_, plan));
  if (others.stops.empty()) return;
  std::vector<KernelId> kernels;
  kernels.reserve(others.stops.size());
  for (const Stop& stop : others.stops) kernels.push_back(stop.kernel);
  other_accesses_ = std::move(others.accesses);
  OrderPath(
      *this, std::move(others.data_edges), std::move(others.sync_edges),
      [&](std::span<const Edge> edges) {
        return Order(graph_, kernels, others.block_starts, edges);
      },
      paths_.emplace_back(Path{.stops = std::move(others.stops), .accesses = other_accesses_}));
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
    if (tensor.may_overwrite.size() > kMaxUnsortedPermissions)
      std::ranges::sort(long_permissions_[id] = tensor.may_overwrite);
  }
}

bool Analysis::MayOverwrite(TensorId output, TensorId input) const {
  const std::vector<TensorId>& listed = graph_.tensors[output].may_overwrite;
  return listed.size() > kMaxUnsortedPermissions
             ? std::ranges::binary_search(long_permissions_.at(output), input)
             : std::ranges::count(listed, input) > 0;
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
