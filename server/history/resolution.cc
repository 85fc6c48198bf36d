#include "server/history/resolution.h"

#include <algorithm>
#include <deque>
#include <unordered_set>
#include <utility>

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
    repository.ExpectEarlierRuns(*next, StepsToExpect(std::ssize(seen) - 1));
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

// The arena with this id in `run`, as large as it is in `other`.
Bytes SizeIn(const Run& other, const Run& run, const std::string& id) {
  if (const ArenaSize* arena = run.FindArena(id)) return ArenaPairs(run, other).PartnerSize(*arena);
  const ArenaSize* namesake = other.FindArena(id);
  return namesake != nullptr ? namesake->size : 0;
}

// Whether `later` passes and is back within the allowed size, with both counted by one reader.
bool Resolves(RunRepository& repository, const StoredRegression& stored, const Run& later) {
  const Regression& regression = stored.regression;
  if (!later.passed || regression.kind == RegressionKind::kBroke) return later.passed;
  const int reader = std::max(regression.reader, later.reader);
  const std::optional<Run> now = repository.AsReadBy(later, reader);
  if (!now) return false;
  Run culprit = repository.LoadRun(stored.run);
  culprit = repository.AsReadBy(culprit, reader).value_or(culprit);
  Bytes allowed = regression.allowed;
  if (regression.kind == RegressionKind::kGrew && regression.reader != reader) {
    const auto before = repository.AsReadBy(repository.LoadRun(regression.against.value()), reader);
    if (!before) return false;
    allowed = SizeIn(*before, culprit, regression.arena);
    allowed += repository.LimitsOf(stored.series).Tolerance(allowed);
  }
  return SizeIn(*now, culprit, regression.arena) <= allowed;
}

// Such a regression needs no second look, which would mean reading inputs again.
bool ResolvedBeforeUpgrade(RunRepository& repository, const StoredRegression& stored, int reader) {
  return stored.resolved_by && stored.regression.reader < reader &&
         repository.FindPlace(*stored.resolved_by) &&
         repository.LoadRun(*stored.resolved_by).reader < reader;
}

// The least size of each arena over some passing runs.
class SmallestSizes {
 public:
  const std::optional<Run>& sizes() const { return sizes_; }

  // Of the runs that another reader counted, only the first is read again and counts.
  void Include(RunRepository& repository, const Run& run, int reader) {
    if (run.reader != reader && std::exchange(tried_other_reader_, true)) return;
    const std::optional<Run> read = repository.AsReadBy(run, reader);
    if (!read) return;
    if (!sizes_) sizes_ = read;
    sizes_->passed = true;
    const ArenaPairs pairs(*sizes_, *read);
    for (ArenaSize& arena : sizes_->arenas) {
      arena.size = std::min(arena.size, pairs.PartnerSize(arena));
    }
  }

  bool NowhereAbove(const Run& run) const {
    if (!sizes_) return false;
    const ArenaPairs pairs(*sizes_, run);
    return std::ranges::all_of(sizes_->arenas, [&](const ArenaSize& arena) {
      return arena.size <= pairs.PartnerSize(arena);
    });
  }

 private:
  std::optional<Run> sizes_;
  bool tried_other_reader_ = false;
};

}  // namespace

void ResolveEarlier(RunRepository& repository, const Run& run) {
  if (!run.passed) return;
  // If these sizes resolve a regression, then one of the runs visited did so before `run`.
  SmallestSizes between;
  WalkEarlierRuns(repository, run,
                  [&](const Run& earlier, const std::vector<StoredRegression>& regressions) {
                    for (const StoredRegression& stored : regressions) {
                      if (!ResolvedBeforeUpgrade(repository, stored, run.reader) &&
                          Resolves(repository, stored, run) &&
                          !(between.sizes() && Resolves(repository, stored, *between.sizes()))) {
                        repository.SetResolvedBy(stored, run.id);
                      }
                    }
                    if (!earlier.passed || earlier.branch != run.branch) return false;
                    between.Include(repository, earlier, run.reader);
                    return between.NowhereAbove(run);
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
      if (foreign == 0 && Resolves(repository, stored, later))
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
