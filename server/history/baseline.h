// Chooses a run's baseline, and finds the runs whose baseline may change because of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// Chooses from the runs now stored. Of several at one commit, one on the run's own branch is
// preferred, then the last uploaded.
Links FindLinks(RunRepository& repository, const Run& run);

// The runs that the run's links and the pinned commit name, with figures that can be compared.
ReferenceRuns LoadReferenceRuns(RunRepository& repository, const Run& run, const Limits& limits);

// Every other run whose links may depend on whether this one is stored. For the newest commit of a
// line there are none, and finding that out takes a few look-ups.
std::vector<RunId> Dependents(RunRepository& repository, const Run& run);

}  // namespace memreuse::history
