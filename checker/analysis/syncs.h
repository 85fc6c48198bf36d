// The syncs of a document. The graph has some and the plan may add others; both order kernels
// alike, and draw on the same event ids.
#pragma once

#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/model/document.h"

namespace memreuse {

// The graph's, then the plan's.
std::vector<Sync> AllSyncs(const Graph& graph, const Plan& plan);
// The same, as edges between kernels.
std::vector<Edge> SyncEdges(const Graph& graph, const Plan& plan);

// The data edges that no stream, sync or region enforces, by reader. There are none if the executor
// itself waits for data.
std::vector<DataEdge> UnsynchronizedDataEdges(const Analysis& analysis, const Plan& plan);

}  // namespace memreuse
