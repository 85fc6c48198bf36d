#include "server/history/baseline.h"

#include <set>
#include <utility>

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
    repository.ExpectRunsAlong(run.series, node.id, StepsToExpect(back));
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
  WalkDescendants(repository, commit, [&](const std::string& later) {
    commits.insert(later);
    return true;
  });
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

std::optional<Run> LoadPinned(RunRepository& repository, const Run& run, const Limits& limits) {
  if (!limits.pinned_commit || *limits.pinned_commit == run.commit) return std::nullopt;
  const std::vector<RunVerdict> runs = repository.RunsAt(run.series, *limits.pinned_commit);
  const std::optional<RunId> id = PickRun(runs, repository.DefaultBranch(), /*passing=*/true);
  if (!id) return std::nullopt;
  Run pinned = repository.LoadRun(*id);
  return ComesAfterPin(repository, run, pinned) ? std::optional(std::move(pinned)) : std::nullopt;
}

// Only what the comparison uses is read again: sizes for a passing run, and for a failing one the
// verdict before it. Sizes that cannot be had from one reader are not compared.
void UseOneReader(RunRepository& repository, const Run& run, ReferenceRuns& references) {
  if (!run.passed) {
    if (!references.previous) return;
    if (auto again = repository.AsReadBy(*references.previous, run.reader)) {
      references.previous = std::move(again);
    }
    return;
  }
  std::optional<Run>& baseline = references.baseline;
  if (baseline && baseline->reader > run.reader) {
    references.reread = repository.AsReadBy(run, baseline->reader);
    if (!references.reread) baseline.reset();
  } else if (baseline && baseline->reader < run.reader) {
    baseline = repository.AsReadBy(*baseline, run.reader);
    references.baseline_reread = baseline.has_value();
  }
  if (references.pinned) {
    references.pinned = repository.AsReadBy(*references.pinned, references.Comparable(run).reader);
  }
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
  references.pinned = LoadPinned(repository, run, limits);
  UseOneReader(repository, run, references);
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
