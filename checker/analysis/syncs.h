// The syncs of a document. The graph has some and the plan may add others; both order kernels
// alike, and draw on the same event ids.
#pragma once

#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/model/document.h"

namespace memreuse {

// The graph's, then the plan's.
std::vector<Sync> AllSyncs(const Graph& graph, const Plan& plan);
// Those within one trip, as edges between kernels.
std::vector<Edge> SyncEdges(const Graph& graph, const Plan& plan);

// The syncs that would order the two. One across trips belongs to its kernels' innermost loop, so
// for an outer loop's trips it takes two, by way of a kernel outside the inner loop. There are none
// if the outer loop has no such kernel.
std::vector<Sync> SyncsToOrder(const ControlFlow& flow, const KernelPair& pair);

}  // namespace memreuse
