// One commit may be uploaded on a queue branch, on main and on a tag, and again by a re-run. Each
// of those runs has its own regressions, and lists show one of each set that says the same.
#pragma once

#include <string>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// A branch shows its last upload's. The project shows the default branch's, else that of the first
// branch by name, so that the order of uploads does not count.
void MarkDuplicates(RunRepository& repository, SeriesId series, const std::string& commit);

// Every branch on which its commit has this regression, in that order.
std::vector<std::string> BranchesShowing(RunRepository& repository, const StoredRegression& stored);

}  // namespace memreuse::history
