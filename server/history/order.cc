#include "server/history/order.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "server/history/lineage.h"

namespace memreuse::history {
namespace {

// The least corrected time that a commit with this parent may have. None if any will do.
std::optional<Timestamp> LeastAfter(RunRepository& repository, const std::string& commit,
                                    std::optional<NodeId> parent) {
  std::optional<TimeRange> nearest;
  WalkAncestors(repository, {.commit = commit, .parent = parent},
                [&](const Node& node, std::int64_t) {
                  nearest = repository.CorrectedTimesAt(node.commit);
                  return nearest.has_value();
                });
  return nearest ? std::optional(nearest->latest + 1) : std::nullopt;
}

// Raises the commit's runs to `least`, and its descendants' as far as that makes it necessary. It
// stops at runs that are late enough already, unless their commit is `unordered`.
void RaiseFrom(RunRepository& repository, const std::string& first, std::optional<Timestamp> least,
               const std::function<bool(const std::string&)>& unordered) {
  std::vector<std::pair<std::string, std::optional<Timestamp>>> open = {{first, least}};
  std::set<std::string> seen;
  while (!open.empty()) {
    auto [commit, bound] = std::move(open.back());
    open.pop_back();
    if (!seen.insert(commit).second) continue;
    const bool go_on = unordered(commit);
    if (const std::optional<TimeRange> times = repository.CorrectedTimesAt(commit)) {
      const bool early = bound && times->earliest < *bound;
      if (!early && !go_on) continue;
      if (early) repository.RaiseCorrectedTimes(commit, *bound);
      bound = std::max(times->latest, bound.value_or(times->latest)) + 1;
    }
    for (const Node& node : repository.NodesOf(commit)) {
      for (Node& child : repository.ChildrenOf(node.id)) {
        open.emplace_back(std::move(child.commit), bound);
      }
    }
  }
}

// An upload's time says little of a commit that arrives after its descendants. Putting it just
// before them moves no other run, even if a whole history is uploaded backwards.
Timestamp BeforeDescendants(RunRepository& repository, const Run& run) {
  Timestamp time = run.time;
  WalkDescendants(repository, run.commit, [&](const std::string& commit) {
    const std::optional<TimeRange> times = repository.CorrectedTimesAt(commit);
    if (times) time = std::min(time, times->earliest - 1);
    return !times;
  });
  return time;
}

}  // namespace

Timestamp PlaceInOrder(RunRepository& repository, const Run& run) {
  const std::vector<Node> nodes = repository.NodesOf(run.commit);
  if (nodes.empty()) {
    return std::max(run.time, LeastAfter(repository, run.commit, run.parent).value_or(run.time));
  }
  if (const auto known = repository.AnyCorrectedTimeAt(run.commit)) return *known;
  Timestamp time = run.time_given ? run.time : BeforeDescendants(repository, run);
  for (const Node& node : nodes) {
    time = std::max(time, LeastAfter(repository, run.commit, node.parent).value_or(time));
  }
  RaiseFrom(repository, run.commit, time + 1, [](const std::string&) { return false; });
  return time;
}

void OrderAfterLinking(RunRepository& repository, const std::vector<NodeId>& linked) {
  std::vector<Node> nodes;
  std::set<std::string> unordered;
  for (const NodeId id : linked) {
    unordered.insert(nodes.emplace_back(repository.LoadNode(id)).commit);
  }
  std::reverse(nodes.begin(), nodes.end());
  for (const Node& node : nodes) {
    if (!unordered.contains(node.commit)) continue;
    RaiseFrom(repository, node.commit, LeastAfter(repository, node.commit, node.parent),
              [&](const std::string& commit) { return unordered.erase(commit) > 0; });
  }
}

void OrderFromRoot(RunRepository& repository, const std::string& commit) {
  RaiseFrom(repository, commit, std::nullopt, [](const std::string&) { return true; });
}

}  // namespace memreuse::history
