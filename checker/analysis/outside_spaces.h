// Storages outside the plan that lie on each other all the same, because a `same_address` group
// ties them.
#pragma once

#include <unordered_map>

#include "checker/model/document.h"

namespace memreuse {

class Layout;

struct OutsidePlace {
  TensorId space = 0;  // One anchor stands for all that are tied together.
  Bytes offset = 0;
};

// For each anchor that is so tied, where it starts. Of ties that contradict each other, one holds,
// and the rules report the others.
std::unordered_map<TensorId, OutsidePlace> TieOutsideAnchors(const Graph& graph,
                                                             const Layout& layout);

}  // namespace memreuse
