// Incremental updates of the runs' links and regressions, as runs are added and removed in any
// order. Each change updates only the runs that it affects, so a query is just an index search.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// Records a commit's ancestors, and updates the runs that thereby gain ancestors. Returns
// the parent's node, if there are any ancestors.
std::optional<NodeId> RecordAncestors(RunRepository& repository, const std::string& commit,
                                      const std::vector<std::string>& ancestors);

// After a run has been stored, or has been given other ancestors or another base.
void UpdateAfterInsert(RunRepository& repository, RunId id);

// Calls `erase`, which removes the runs and their regressions, and updates the runs that remain.
void EraseAndUpdate(RunRepository& repository, const std::set<RunId>& ids,
                    const std::function<void()>& erase);

// After a change to the series' limits, or to the default branch.
void ReevaluateSeries(RunRepository& repository, SeriesId series, bool default_branch_changed);

}  // namespace memreuse::history
