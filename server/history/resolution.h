// Finds the run that resolves a regression: the first later run on its branch that passes and is
// back within the allowed size. The API and the database call a resolved regression "mended".
#pragma once

#include "server/history/repository.h"

namespace memreuse::history {

// Records the regressions that `run` is the first to resolve. The walk back stops once the runs in
// between are at least as small in every arena, since they have resolved whatever `run` could.
void ResolveEarlier(RunRepository& repository, const Run& run);

// Searches the later runs for the one that resolves `stored`, and records it or that there is none.
void FindResolution(RunRepository& repository, const StoredRegression& stored);

// FindResolution() for each unresolved regression before `run`, which has just got a previous run.
void FindResolutionsBefore(RunRepository& repository, const Run& run);

}  // namespace memreuse::history
