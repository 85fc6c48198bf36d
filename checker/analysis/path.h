// Straight runs of kernels, on which order and races are judged.
//
// The listed path runs each kernel once. While every loop has its barrier, no other execution
// leaves more kernels unordered. A loop without one brings further stretches, which other_paths.h
// joins into a second path: the end of one trip followed by the start of the next, and the kernels
// around an optional loop that runs no trip.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/control_flow.h"
#include "checker/analysis/liveness.h"
#include "checker/analysis/order.h"
#include "checker/model/document.h"

namespace memreuse {

struct DataEdge {
  Edge edge;
  TensorId tensor = 0;  // What `edge.from` produces.
};

// Two kernels in the order in which some execution reaches them.
struct KernelPair {
  KernelId first = 0;
  KernelId second = 0;
  BodyId next_trip_of = ControlFlow::kTop;  // Otherwise `second` runs one trip of this loop later.
  bool skips_loop = false;                  // An optional loop between them runs no trip.
};

// One run of a kernel on the second path.
struct Stop {
  KernelId kernel = 0;
  BodyId loop = ControlFlow::kTop;  // Otherwise its block joins two trips of this loop,
  bool next_trip = false;           // and it is in the later one.
};

// In a path's order, accesses and edges, a kernel is named by its position on the path.
struct Path {
  std::vector<Stop> stops;     // Empty for the listed path, on which a position is a kernel's id.
  std::optional<Order> order;  // With every data edge, whether or not anything backs it.
  std::span<const Access> accesses;
  std::vector<DataEdge> unbacked_edges;  // Those that no stream, sync or region enforces.

  bool listed() const { return stops.empty(); }
  KernelId KernelAt(KernelId position) const {
    return listed() ? position : stops[position].kernel;
  }
  bool CrossesTrips(Edge edge) const {
    return !listed() && !stops[edge.from].next_trip && stops[edge.to].next_trip;
  }
  // Of two positions in one block. Those of one trip are judged on the listed path instead.
  bool Judges(Edge edge) const {
    return listed() || stops[edge.from].loop == ControlFlow::kTop || CrossesTrips(edge);
  }
  KernelPair PairOf(Edge edge) const {
    if (listed()) return {edge.from, edge.to};
    const BodyId loop = stops[edge.from].loop;
    return {KernelAt(edge.from), KernelAt(edge.to), loop, loop == ControlFlow::kTop};
  }
};

}  // namespace memreuse
