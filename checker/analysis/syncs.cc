#include "checker/analysis/syncs.h"

namespace memreuse {

std::vector<Sync> AllSyncs(const Graph& graph, const Plan& plan) {
  std::vector<Sync> syncs = graph.syncs;
  syncs.insert(syncs.end(), plan.syncs.begin(), plan.syncs.end());
  return syncs;
}

std::vector<Edge> SyncEdges(const Graph& graph, const Plan& plan) {
  std::vector<Edge> edges;
  for (const Sync& sync : AllSyncs(graph, plan)) edges.push_back({sync.from, sync.to});
  return edges;
}

std::vector<DataEdge> UnsynchronizedDataEdges(const Analysis& analysis, const Plan& plan) {
  const Graph& graph = analysis.graph();
  if (graph.ordered_by.data) return {};
  return Order(graph, analysis.flow(), SyncEdges(graph, plan))
      .Unordered(analysis.DataEdges(), &DataEdge::edge);
}

}  // namespace memreuse
