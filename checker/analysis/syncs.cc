#include "checker/analysis/syncs.h"

namespace memreuse {

std::vector<Sync> AllSyncs(const Graph& graph, const Plan& plan) {
  std::vector<Sync> syncs = graph.syncs;
  syncs.insert(syncs.end(), plan.syncs.begin(), plan.syncs.end());
  return syncs;
}

std::vector<Edge> SyncEdges(const Graph& graph, const Plan& plan) {
  std::vector<Edge> edges;
  for (const Sync& sync : AllSyncs(graph, plan)) {
    if (!sync.next_trip) edges.push_back({sync.from, sync.to});
  }
  return edges;
}

std::vector<Sync> SyncsToOrder(const ControlFlow& flow, const KernelPair& pair) {
  if (pair.next_trip_of == ControlFlow::kTop) return {{pair.first, pair.second}};
  const auto across = [](KernelId from, KernelId to) {
    return Sync{.from = from, .to = to, .next_trip = true};
  };
  BodyId inner = flow.CommonBody(flow.BodyOf(pair.first), flow.BodyOf(pair.second));
  if (inner == pair.next_trip_of) return {across(pair.first, pair.second)};
  while (flow.body(inner).parent != pair.next_trip_of) inner = flow.body(inner).parent;
  const Body& outer = flow.body(pair.next_trip_of);
  if (const KernelId after = flow.body(inner).end; after < outer.end)
    return {{pair.first, after}, across(after, pair.second)};
  if (const KernelId first = flow.body(inner).first; first > outer.first)
    return {across(pair.first, first - 1), {first - 1, pair.second}};
  return {};
}

}  // namespace memreuse
