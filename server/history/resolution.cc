#include "server/history/resolution.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "server/history/lineage.h"

namespace memreuse::history {
namespace {

// A branch's line may pass through commits that were only uploaded under another branch's name.
// After this many in a row it is taken to have left the branch.
constexpr int kMaxForeignRuns = 64;

// A commit can have several runs. A later run links to one of them, but is the successor of all.
std::vector<RunVerdict> RunsAtCommitOf(RunRepository& repository, const Run& run) {
  if (run.commit.empty()) return {{run.id, run.branch, run.passed}};
  return repository.RunsAt(run.series, run.commit);
}

// Calls `visit(earlier, regressions)` for each run before `run`, with the regressions at its commit
// on the branch of `run`, until it returns true.
void WalkEarlierRuns(
    RunRepository& repository, const Run& run,
    const std::function<bool(const Run&, const std::vector<StoredRegression>&)>& visit) {
  std::unordered_set<RunId> seen = {run.id};
  std::optional<RunId> next = run.links.previous;
  int foreign = 0;
  while (next && foreign < kMaxForeignRuns && std::ssize(seen) < kMaxWalk &&
         seen.insert(*next).second) {
    const Run earlier = repository.LoadRun(*next);
    std::vector<StoredRegression> regressions;
    for (const RunVerdict& sibling : RunsAtCommitOf(repository, earlier)) {
      if (sibling.branch != run.branch || sibling.id == run.id) continue;
      for (StoredRegression& stored : repository.RegressionsOf(sibling.id))
        regressions.push_back(std::move(stored));
    }
    if (visit(earlier, regressions)) return;
    foreign = earlier.branch == run.branch ? 0 : foreign + 1;
    next = earlier.links.previous;
  }
}

}  // namespace

void ResolveEarlier(RunRepository& repository, const Run& run) {
  if (!run.passed) return;
  // The minimum size of each arena over the passing runs visited so far. If this resolves a
  // regression, then one of those runs did so before `run`.
  std::optional<Run> between;
  WalkEarlierRuns(repository, run,
                  [&](const Run& earlier, const std::vector<StoredRegression>& regressions) {
                    for (const StoredRegression& stored : regressions) {
                      if (stored.regression.ResolvedBy(run) &&
                          !(between && stored.regression.ResolvedBy(*between))) {
                        repository.SetResolvedBy(stored, run.id);
                      }
                    }
                    if (!earlier.passed || earlier.branch != run.branch) return false;
                    if (!between) between = earlier;
                    bool smallest_somewhere = false;
                    for (ArenaSize& arena : between->arenas) {
                      arena.size = std::min(arena.size, earlier.SizeOf(arena.id));
                      smallest_somewhere |= run.SizeOf(arena.id) < arena.size;
                    }
                    return !smallest_somewhere;
                  });
}

void FindResolution(RunRepository& repository, const StoredRegression& stored) {
  const Run culprit = repository.LoadRun(stored.run);
  std::deque<std::pair<RunId, int>> open;  // Each with its count of consecutive foreign runs.
  std::unordered_set<RunId> seen;
  for (const RunVerdict& sibling : RunsAtCommitOf(repository, culprit)) {
    open.emplace_back(sibling.id, 0);
    seen.insert(sibling.id);
  }
  for (; !open.empty() && std::ssize(seen) < kMaxWalk; open.pop_front()) {
    for (const RunId id : repository.RunsWithPrevious(open.front().first)) {
      if (!seen.insert(id).second) continue;
      const Run later = repository.LoadRun(id);
      const int foreign = later.branch == culprit.branch ? 0 : open.front().second + 1;
      if (foreign == 0 && stored.regression.ResolvedBy(later))
        return repository.SetResolvedBy(stored, id);
      if (foreign < kMaxForeignRuns) open.emplace_back(id, foreign);
    }
  }
  if (stored.resolved_by) repository.SetResolvedBy(stored, std::nullopt);
}

void FindResolutionsBefore(RunRepository& repository, const Run& run) {
  WalkEarlierRuns(repository, run,
                  [&](const Run&, const std::vector<StoredRegression>& regressions) {
                    for (const StoredRegression& stored : regressions) {
                      if (!stored.resolved_by) FindResolution(repository, stored);
                    }
                    return false;
                  });
}

}  // namespace memreuse::history
