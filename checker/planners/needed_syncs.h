// The ordering that a graph lacks, whatever offsets its tensors get.
#pragma once

#include <span>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/model/document.h"
#include "checker/planners/problem.h"

namespace memreuse {

// Syncs without events for: data edges that nothing backs; unordered accesses to the same bytes of
// one group or storage, of which one changes them; and event ids of the graph that are signalled
// again too early. `analysis` is of the document that has `plan`.
std::vector<Sync> NeededSyncs(const Analysis& analysis, const Plan& plan,
                              std::span<const Group> groups);

}  // namespace memreuse
