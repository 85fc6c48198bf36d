// Which kernels must keep their order for every kernel and the caller to read the same values.
// Regions and fused groups are not kept here, but by the tasks of lowering.h.
#pragma once

#include <vector>

#include "checker/analysis/analysis.h"

namespace memreuse::reorder {

struct Dependences {
  std::vector<Edge> edges;  // Forwards in the listed order, or from a kernel to itself.
  bool exact = true;        // False if some are there only to be safe.
};

// - A tensor is made before it is used, under any name.
// - Two kernels that touch a common byte, one of them writing, keep their order. Storages that a
//   carry or `same_address` ties together count as one byte.
// - Kernels with `hidden` effects keep their order.
// - A sync stays forwards. One that has an event, or leaves its stream or trip, also orders what
//   comes before and after its ends, so no kernel of their streams passes them.
Dependences FindDependences(const Analysis& analysis, const Plan& plan,
                            const std::vector<bool>& hidden);

}  // namespace memreuse::reorder
