// The order of runs: a commit comes after its ancestors, and time decides the rest. Each run has a
// corrected time, like git's corrected commit date: its time, or just after its ancestors' if that
// is later. With commits a, b and c in a line at the times 5, 5 and 3, those are 5, 6 and 7.
#pragma once

#include <string>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// For a run that is about to be stored, whose ancestors are recorded. It makes room by moving the
// runs at descendants.
Timestamp PlaceInOrder(RunRepository& repository, const Run& run);

// After these nodes, nearest first, have been given a parent.
void OrderAfterLinking(RunRepository& repository, const std::vector<NodeId>& linked);

// For all that descends from a node without a parent, whatever its corrected times are.
void OrderFromRoot(RunRepository& repository, const std::string& commit);

}  // namespace memreuse::history
