// Pairs the kernels and tensors of two graphs.
//
// A name that is in both proves nothing: after one insertion, `fusion.12` is another kernel. So the
// graphs are matched up to four times, trusting in turn names, names without their final number,
// structure and order, and the matching that leaves the fewest differences wins. Names win a tie.
#pragma once

#include <optional>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/diff/pairing.h"
#include "checker/rules/check.h"

namespace memreuse::diff {

struct Matching {
  Pairing kernels;
  Pairing tensors;
  std::vector<IndexPair> kernels_in_order;  // The other pairs were reordered.
};

Matching MatchGraphs(const Analysis& old_analysis, const Analysis& new_analysis);

// Kernel by kernel, if that shows the two graphs to be the same.
std::optional<Matching> MatchRenamed(const CheckedPlan& old_plan, const CheckedPlan& new_plan);

// A hash of all that the rules read in a tensor, apart from the other tensors that it names.
std::uint64_t HashOwnKeys(const Tensor& tensor);

// Whether the two differ in nothing but names, locations, `attrs` and the order of unordered lists.
bool SameGraph(const Graph& old_graph, const Graph& new_graph, const Matching& matching);
// The same, but kernels may have moved between the edges of regions.
bool SameButForOrder(const Graph& old_graph, const Graph& new_graph, const Matching& matching);

}  // namespace memreuse::diff
