// The stretches that loops without a barrier add to the listed path, one after another and parted
// by barriers.
//
// A further trip only adds order between the kernels around it. So one trip is the worst case for
// all but two kinds of pair: kernels of neighbouring trips, and kernels with an optional loop
// between them, for which the worst is that each such loop runs no trip.
#pragma once

#include <span>
#include <vector>

#include "checker/analysis/path.h"

namespace memreuse {

class Analysis;

struct OtherPaths {
  std::vector<Stop> stops;             // Empty if there are no such stretches.
  std::vector<KernelId> block_starts;  // By position.
  std::vector<Access> accesses;
  std::vector<Edge> sync_edges;
  std::vector<DataEdge> data_edges;
};

// Needs the liveness of `analysis`. Each pair of optional loops that no barrier parts has a stretch
// of its own, so this throws InputError past kMaxExtraStops.
OtherPaths TraceOtherPaths(const Analysis& analysis, std::span<const Sync> syncs);

}  // namespace memreuse
