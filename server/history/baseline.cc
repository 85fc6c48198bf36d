#include "server/history/baseline.h"

#include <set>

#include "server/history/lineage.h"

namespace memreuse::history {
namespace {

std::optional<RunId> PickRun(const std::vector<RunVerdict>& runs, const std::string& branch,
                             bool passing, RunId except = 0) {
  std::optional<RunId> elsewhere;
  for (const RunVerdict& run : runs) {
    if (run.id == except || (passing && !run.passed)) continue;
    if (run.branch == branch) return run.id;
    if (!elsewhere) elsewhere = run.id;
  }
  return elsewhere;
}

Links LinksByAncestry(RunRepository& repository, const Run& run) {
  Links links{.reason = Reason::kAncestor};
  WalkAncestors(repository, run, [&](const Node& node, std::int64_t back) {
    const std::vector<RunVerdict> runs = repository.RunsAt(run.series, node.commit);
    if (!links.previous) links.previous = PickRun(runs, run.branch, /*passing=*/false);
    links.baseline = PickRun(runs, run.branch, /*passing=*/true);
    if (links.baseline) {
      links.commits_back = back;
    } else if (!node.parent) {
      links.line_end = node.id;
    }
    return links.baseline.has_value();
  });
  return links;
}

// The commits that other uploads have shown to come after this one, whatever their times say.
std::set<std::string> KnownDescendants(RunRepository& repository, const std::string& commit) {
  std::set<std::string> commits;
  std::set<NodeId> seen;
  std::vector<Node> open = repository.NodesOf(commit);
  while (!open.empty() && std::ssize(seen) < kMaxWalk) {
    const NodeId node = open.back().id;
    open.pop_back();
    if (!seen.insert(node).second) continue;
    for (Node& child : repository.ChildrenOf(node)) {
      commits.insert(child.commit);
      open.push_back(std::move(child));
    }
  }
  return commits;
}

Links LinksByTime(RunRepository& repository, const Run& run) {
  const std::set<std::string> descendants = KnownDescendants(repository, run.commit);
  const auto latest = [&](const std::string& branch, bool passing) {
    std::optional<RunId> id = repository.LatestBefore(run, branch, passing);
    while (id && !descendants.empty()) {
      Run passed_over = repository.LoadRun(*id);
      if (!descendants.contains(passed_over.commit)) break;
      passed_over.commit = run.commit;
      id = repository.LatestBefore(passed_over, branch, passing);
    }
    return id;
  };
  Links links{.baseline = latest(run.branch, /*passing=*/true),
              .previous = latest(run.branch, /*passing=*/false),
              .reason = Reason::kBranch};
  const std::string& fallback = repository.DefaultBranch();
  if (links.baseline || run.branch == fallback) return links;
  links.reason = Reason::kDefaultBranch;
  links.baseline = latest(fallback, /*passing=*/true);
  if (!links.previous) links.previous = latest(fallback, /*passing=*/false);
  return links;
}

Links LinksByOrder(RunRepository& repository, const Run& run) {
  return run.parent ? LinksByAncestry(repository, run) : LinksByTime(repository, run);
}

Links LinksByBase(RunRepository& repository, const Run& run) {
  const std::vector<RunVerdict> runs = repository.RunsAt(run.series, run.base);
  Links links{.baseline = PickRun(runs, run.branch, /*passing=*/true, run.id),
              .previous = PickRun(runs, run.branch, /*passing=*/false, run.id),
              .reason = Reason::kBase};
  if (!links.previous) {
    // A base without a run must not hide a break.
    const Links nearest = LinksByOrder(repository, run);
    links.previous = nearest.previous;
    links.line_end = nearest.line_end;
  }
  if (!links.baseline) return links;
  WalkAncestors(repository, run, [&](const Node& node, std::int64_t back) {
    if (node.commit == run.base) links.commits_back = back;
    return links.commits_back.has_value();
  });
  return links;
}

// A run with an earlier time still comes after the pinned run if it descends from it. Commit times
// are only slightly skewed, so a short walk is enough for those; an upload time needs a full one.
bool ComesAfterPin(RunRepository& repository, const Run& run, const Run& pinned) {
  if (pinned.time <= run.time) return true;
  constexpr std::int64_t kMaxSkewedCommits = 64;
  bool found = false;
  WalkAncestors(repository, run, [&](const Node& node, std::int64_t back) {
    found = node.commit == pinned.commit;
    return found || (pinned.time_given && back >= kMaxSkewedCommits);
  });
  return found;
}

// The runs at descendants of its commit, as far as the first passing one on each line.
void AddDescendants(RunRepository& repository, const Run& run, std::set<RunId>& found) {
  std::vector<Node> open = repository.NodesOf(run.commit);
  std::set<NodeId> seen;
  while (!open.empty()) {
    const NodeId node = open.back().id;
    open.pop_back();
    if (!seen.insert(node).second) continue;
    for (const RunId child : repository.RunsWithParent(run.series, node)) found.insert(child);
    for (Node& child : repository.ChildrenOf(node)) {
      if (!PickRun(repository.RunsAt(run.series, child.commit), "", /*passing=*/true)) {
        open.push_back(std::move(child));
      }
    }
  }
}

// Adds the later runs that may choose `run` as their baseline by time. The walk stops after passing
// runs of two different commits: a still later run skips only its own commit, so it picks one.
void AddLaterOnBranch(RunRepository& repository, const Run& run, std::set<RunId>& found) {
  std::optional<std::string> passing_commit;
  for (std::optional<RunId> next = repository.NextOnBranch(run); next;) {
    const Run later = repository.LoadRun(*next);
    if (!later.parent) found.insert(later.id);
    if (later.passed) {
      if (later.commit.empty() || (passing_commit && *passing_commit != later.commit)) return;
      passing_commit = later.commit;
    }
    next = repository.NextOnBranch(later);
  }
}

}  // namespace

Links FindLinks(RunRepository& repository, const Run& run) {
  return run.base.empty() ? LinksByOrder(repository, run) : LinksByBase(repository, run);
}

ReferenceRuns LoadReferenceRuns(RunRepository& repository, const Run& run, const Limits& limits) {
  ReferenceRuns references;
  const Links& links = run.links;
  if (links.baseline) references.baseline = repository.LoadRun(*links.baseline);
  if (links.previous) {
    references.previous = links.previous == links.baseline ? references.baseline
                                                           : repository.LoadRun(*links.previous);
  }
  if (!limits.pinned_commit || *limits.pinned_commit == run.commit) return references;
  const std::vector<RunVerdict> runs = repository.RunsAt(run.series, *limits.pinned_commit);
  if (const auto pinned = PickRun(runs, repository.DefaultBranch(), /*passing=*/true)) {
    references.pinned = repository.LoadRun(*pinned);
    if (!ComesAfterPin(repository, run, *references.pinned)) references.pinned.reset();
  }
  return references;
}

std::vector<RunId> Dependents(RunRepository& repository, const Run& run) {
  std::set<RunId> found;
  if (!run.commit.empty()) {
    for (const RunId id : repository.RunsWithBase(run.series, run.commit)) found.insert(id);
    AddDescendants(repository, run, found);
  }
  AddLaterOnBranch(repository, run, found);
  // Runs that link to it from further away: they skipped their descendants, or a base with no run.
  for (const RunId id : repository.RunsWithBaselineByTime(run.id)) found.insert(id);
  for (const RunId id : repository.RunsWithPrevious(run.id)) found.insert(id);
  if (run.branch == repository.DefaultBranch()) {
    for (const RunId id : repository.DefaultBranchFallbacksAfter(run)) found.insert(id);
  }
  found.erase(run.id);
  return {found.begin(), found.end()};
}

}  // namespace memreuse::history
