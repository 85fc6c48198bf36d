// Pairs the nodes of two graphs: from some first pairs, the surest evidence first, spreading
// along the edges after each kind.
#pragma once

#include <cstdint>

#include "checker/diff/labelled_graph.h"
#include "checker/diff/pairing.h"

namespace memreuse::diff {

// Where the first pairs come from.
enum class Seed : std::uint8_t {
  kNames,
  kStems,      // Names without their final number: "block3/Conv2D-op" of "block3/Conv2D-op7".
  kStructure,  // All that feeds a node, or all that it feeds.
  kOrder,      // The listed order.
};

Pairing MatchNodes(const LabelledGraph& old_graph, const LabelledGraph& new_graph, Seed seed);

}  // namespace memreuse::diff
