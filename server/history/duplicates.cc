#include "server/history/duplicates.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace memreuse::history {
namespace {

// Equal for regressions of one commit and series that say the same.
auto Claim(const Regression& regression) {
  return std::tuple(regression.kind, regression.arena, regression.size, regression.delta_bytes);
}

std::vector<StoredRegression> ByPreference(RunRepository& repository, SeriesId series,
                                           const std::string& commit) {
  std::vector<StoredRegression> all = repository.RegressionsAt(series, commit);
  const std::string& main = repository.DefaultBranch();
  std::ranges::sort(all, {}, [&](const StoredRegression& stored) {
    return std::tuple(stored.branch != main, stored.branch, -stored.run);
  });
  return all;
}

}  // namespace

void MarkDuplicates(RunRepository& repository, SeriesId series, const std::string& commit) {
  std::map<decltype(Claim({})), std::set<std::string>> branches;
  for (const StoredRegression& stored : ByPreference(repository, series, commit)) {
    std::set<std::string>& seen = branches[Claim(stored.regression)];
    Duplicate duplicate = seen.empty() ? Duplicate::kNo : Duplicate::kOfOtherBranch;
    if (!seen.insert(stored.branch).second) duplicate = Duplicate::kOfOwnBranch;
    if (duplicate != stored.duplicate) repository.SetDuplicate(stored, duplicate);
  }
}

std::vector<std::string> BranchesShowing(RunRepository& repository,
                                         const StoredRegression& stored) {
  if (stored.commit.empty()) return {stored.branch};
  std::vector<std::string> branches;
  for (const StoredRegression& other : ByPreference(repository, stored.series, stored.commit)) {
    if (other.duplicate != Duplicate::kOfOwnBranch &&
        Claim(other.regression) == Claim(stored.regression)) {
      branches.push_back(other.branch);
    }
  }
  return branches;
}

}  // namespace memreuse::history
