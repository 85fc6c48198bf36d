#include "server/history/retention.h"

#include <algorithm>
#include <string>
#include <utility>

#include "server/history/baseline.h"

namespace memreuse::history {
namespace {

bool HasUnresolvedRegressionSincePin(RunRepository& repository, RunId id, const Limits& limits) {
  if (!limits.pinned_commit) return false;
  const std::vector<StoredRegression> regressions = repository.RegressionsOf(id);
  return std::any_of(regressions.begin(), regressions.end(),
                     [](const StoredRegression& stored) { return !stored.resolved_by; }) &&
         LoadReferenceRuns(repository, repository.LoadRun(id), limits).pinned.has_value();
}

}  // namespace

std::vector<RunId> ExpiredAmong(RunRepository& repository, SeriesId series,
                                const std::vector<Run>& runs, std::optional<Timestamp> before,
                                std::uint64_t keep_last) {
  const Limits limits = repository.LimitsOf(series);
  std::vector<RunId> expired;
  std::string branch;
  std::uint64_t newer = 0;
  bool baseline_kept = false;
  bool newer_kept = false;
  for (const Run& run : runs) {
    if (std::exchange(branch, run.branch) != run.branch) {
      newer = 0;
      newer_kept = false;
    }
    const bool recent = newer++ < keep_last || (before && run.time >= *before);
    const bool next_baseline =
        run.passed && branch == repository.DefaultBranch() && !std::exchange(baseline_kept, true);
    if (recent || next_baseline || limits.pinned_commit == run.commit) {
      newer_kept = true;
    } else if (!newer_kept || !HasUnresolvedRegressionSincePin(repository, run.id, limits)) {
      expired.push_back(run.id);
    }
  }
  return expired;
}

}  // namespace memreuse::history
