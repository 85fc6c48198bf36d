// Which of a series' runs may be removed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// A run goes only if it is older than `before`, and not among the newest `keep_last` of its branch.
// Runs at a pinned commit always stay, and so does the newest passing run on the default branch,
// which the next upload will be compared with. Between a pinned commit and a run that stays, so do
// the runs with an unresolved regression, or that run would be blamed instead.
//
// `runs` are all of the series, branch by branch and the newest first. They need only their id,
// branch, commit, time and verdict.
std::vector<RunId> ExpiredAmong(RunRepository& repository, SeriesId series,
                                const std::vector<Run>& runs, std::optional<Timestamp> before,
                                std::uint64_t keep_last);

}  // namespace memreuse::history
