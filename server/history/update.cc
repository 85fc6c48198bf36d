#include "server/history/update.h"

#include <algorithm>
#include <utility>

#include "server/history/baseline.h"
#include "server/history/coverage.h"
#include "server/history/duplicates.h"
#include "server/history/lineage.h"
#include "server/history/order.h"
#include "server/history/resolution.h"

namespace memreuse::history {
namespace {

bool RepeatsPrevious(const Run& run, const ReferenceRuns& references) {
  if (!run.passed || !references.baseline || run.links.previous != run.links.baseline) return false;
  const Run& before = *references.baseline;
  return before.branch == run.branch && !references.reread && !references.baseline_reread &&
         std::equal(run.arenas.begin(), run.arenas.end(), before.arenas.begin(),
                    before.arenas.end(), [](const ArenaSize& a, const ArenaSize& b) {
                      return a.id == b.id && a.name == b.name && a.size == b.size;
                    });
}

// Stores the run's links, and the regressions that follow from them as not resolved.
void EvaluateRun(RunRepository& repository, const Run& run) {
  const Limits limits = repository.LimitsOf(run.series);
  const ReferenceRuns references = LoadReferenceRuns(repository, run, limits);
  repository.SetLinks(run.id, run.links, !RepeatsPrevious(run, references));
  repository.SetRegressions(run, Compare(run, references, limits).regressions);
}

// Chooses the links of these runs again. All links are settled before resolutions are looked for,
// since that search follows them.
void RelinkRuns(RunRepository& repository, const std::vector<RunId>& ids,
                std::optional<RunId> inserted = std::nullopt) {
  std::vector<Run> changed;
  std::vector<Run> joined;
  for (const RunId id : ids) {
    Run run = repository.LoadRun(id);
    const Links old = std::exchange(run.links, FindLinks(repository, run));
    if (run.links == old && id != inserted) continue;
    EvaluateRun(repository, run);
    if (id != inserted && !old.previous && run.links.previous) joined.push_back(run);
    changed.push_back(std::move(run));
  }
  for (const Run& run : changed) {
    for (const StoredRegression& stored : repository.RegressionsOf(run.id))
      FindResolution(repository, stored);
    ResolveEarlier(repository, run);
  }
  for (const Run& run : joined) {
    FindResolutionsBefore(repository, run);
    UpdateCoverage(repository, run.series);
  }
}

// The runs of `stale` may have been evaluated again since it was read.
void FindResolutionsAgain(RunRepository& repository, const std::vector<StoredRegression>& stale) {
  for (const StoredRegression& was : stale) {
    for (const StoredRegression& stored : repository.RegressionsOf(was.run))
      FindResolution(repository, stored);
  }
}

// The last step of every update, since these follow from all the regressions of a commit or amount.
void UpdateListsAndCoverage(RunRepository& repository) {
  const RegressionChanges changes = repository.TakeChanges();
  for (const auto& [series, commit] : changes.commits) MarkDuplicates(repository, series, commit);
  for (const auto& [series, sizes] : changes.baseline_sizes) {
    UpdateCoverage(repository, series, sizes);
  }
}

// A first commit has no ancestors to send, so its baseline goes by time, and may be a descendant
// that the short lines of shallow clones had not yet joined to it. Only a near one can be as old.
std::vector<RunId> RunsAtFirstCommit(RunRepository& repository, const Run& run) {
  constexpr std::int64_t kSearched = 100;
  std::vector<RunId> ids;
  WalkAncestors(repository, run, [&](const Node& node, std::int64_t back) {
    if (node.parent) return back >= kSearched;
    for (const RunVerdict& first : repository.RunsAt(run.series, node.commit)) {
      if (!repository.LoadRun(first.id).parent) ids.push_back(first.id);
    }
    return true;
  });
  return ids;
}

bool IsPinned(RunRepository& repository, const Run& run) {
  return repository.LimitsOf(run.series).pinned_commit == run.commit;
}

}  // namespace

std::optional<NodeId> RecordAncestors(RunRepository& repository, const std::string& commit,
                                      const std::vector<std::string>& ancestors) {
  if (ancestors.empty()) return std::nullopt;
  std::vector<std::string> line = ancestors;
  if (!commit.empty()) line.insert(line.begin(), commit);
  const RecordedLine recorded = RecordLine(repository, line);
  OrderAfterLinking(repository, recorded.linked);
  for (const NodeId node : recorded.extended)
    RelinkRuns(repository, repository.RunsWithLineEnd(node));
  UpdateListsAndCoverage(repository);
  return commit.empty() ? recorded.head : repository.LoadNode(recorded.head).parent;
}

void UpdateAfterInsert(RunRepository& repository, RunId id) {
  const Run run = repository.LoadRun(id);
  std::vector<StoredRegression> resolved = repository.RegressionsResolvedBy(id);
  std::vector<RunId> ids = Dependents(repository, run);
  // Only a run that arrives after its descendants can join them to the first commit.
  if (!ids.empty()) {
    for (const RunId first : RunsAtFirstCommit(repository, run)) {
      ids.push_back(first);
      for (StoredRegression& stored : repository.RegressionsResolvedBy(first))
        resolved.push_back(std::move(stored));
    }
  }
  ids.insert(ids.begin(), id);
  RelinkRuns(repository, ids, id);
  // With its true ancestors, it may no longer come after what it seemed to resolve.
  FindResolutionsAgain(repository, resolved);
  if (IsPinned(repository, run))
    ReevaluateSeries(repository, run.series, /*default_branch_changed=*/false);
  UpdateListsAndCoverage(repository);
}

void EraseAndUpdate(RunRepository& repository, const std::set<RunId>& ids,
                    const std::function<void()>& erase) {
  std::set<RunId> dependents;
  std::vector<StoredRegression> resolved;
  std::set<SeriesId> unpinned;
  for (const RunId id : ids) {
    const Run run = repository.LoadRun(id);
    for (const RunId other : Dependents(repository, run)) {
      if (!ids.contains(other)) dependents.insert(other);
    }
    for (StoredRegression& stored : repository.RegressionsResolvedBy(id))
      resolved.push_back(std::move(stored));
    if (IsPinned(repository, run)) unpinned.insert(run.series);
    ExpireAcceptancesOf(repository, run);
  }
  for (const RunId id : ids) repository.SetRegressions(repository.LoadRun(id), {});
  erase();
  RelinkRuns(repository, {dependents.begin(), dependents.end()});
  FindResolutionsAgain(repository, resolved);
  for (const SeriesId series : unpinned) {
    ReevaluateSeries(repository, series, /*default_branch_changed=*/false);
  }
  UpdateListsAndCoverage(repository);
}

void ReevaluateSeries(RunRepository& repository, SeriesId series, bool default_branch_changed) {
  if (default_branch_changed) {
    for (const RunId id : repository.RunsOrderedByTime(series)) {
      Run run = repository.LoadRun(id);
      if (std::exchange(run.links, FindLinks(repository, run)) != run.links)
        EvaluateRun(repository, run);
    }
  }
  const std::vector<RunId> notable = repository.NotableRuns(series);
  for (const RunId id : notable) EvaluateRun(repository, repository.LoadRun(id));
  for (const RunId id : notable) ResolveEarlier(repository, repository.LoadRun(id));
  UpdateListsAndCoverage(repository);
}

}  // namespace memreuse::history
