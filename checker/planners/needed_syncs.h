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
// again too early. In a loop without a barrier, that includes a storage's own next value.
std::vector<Sync> NeededSyncs(const Analysis& analysis, std::span<const Group> groups);

}  // namespace memreuse
