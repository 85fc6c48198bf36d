#include "server/history/lineage.h"

#include <bit>
#include <cassert>
#include <unordered_set>
#include <utility>

namespace memreuse::history {
namespace {

// How far a stored line agrees with a sent one.
struct LineMatch {
  NodeId first = 0;
  NodeId last = 0;
  std::size_t length = 0;
  bool contradicts = true;  // False: one of the two just ends.
};

LineMatch MatchFrom(RunRepository& repository, Node node, std::span<const std::string> line) {
  LineMatch match{.first = node.id, .last = node.id, .length = 1};
  for (; match.length < line.size() && node.parent; ++match.length) {
    node = repository.LoadNode(*node.parent);
    if (node.commit != line[match.length]) return match;
    match.last = node.id;
  }
  match.contradicts = false;
  return match;
}

LineMatch BestMatch(RunRepository& repository, std::span<const std::string> line) {
  LineMatch best{.length = 1};
  for (const Node& node : repository.NodesOf(line.front())) {
    const LineMatch match = MatchFrom(repository, node, line);
    if (!match.contradicts) return match;
    if (match.length > best.length) best = match;
  }
  return best;
}

}  // namespace

std::int64_t StepsToExpect(std::int64_t step) {
  constexpr std::int64_t kMost = 128;
  if (step % kMost == 0) return kMost;
  return std::has_single_bit(static_cast<std::uint64_t>(step)) ? step : 0;
}

RecordedLine RecordLine(RunRepository& repository, std::span<const std::string> line) {
  assert(!line.empty());
  RecordedLine recorded;
  std::optional<NodeId> tail;
  const auto append = [&](NodeId first, NodeId last) {
    if (tail) {
      repository.SetParent(*tail, first);
      recorded.linked.push_back(*tail);
    } else {
      recorded.head = first;
    }
    tail = last;
  };
  while (!line.empty()) {
    const LineMatch match = BestMatch(repository, line);
    if (match.contradicts) {
      for (const std::string& commit : line.first(match.length)) {
        const NodeId node = repository.AddNode(commit);
        append(node, node);
      }
    } else {
      append(match.first, match.last);
      if (match.length < line.size()) recorded.extended.push_back(match.last);
    }
    assert(match.length > 0 && match.length <= line.size());
    line = line.subspan(match.length);
  }
  return recorded;
}

void WalkAncestors(RunRepository& repository, const Run& run,
                   const std::function<bool(const Node&, std::int64_t)>& visit) {
  // Commit ids are opaque, so lines sent at different times can form a cycle.
  std::unordered_set<NodeId> seen;
  std::optional<NodeId> next = run.parent;
  for (std::int64_t back = 1; next && back <= kMaxWalk && seen.insert(*next).second; ++back) {
    const Node node = repository.LoadNode(*next);
    if (node.commit == run.commit || visit(node, back)) return;
    next = node.parent;
  }
}

void WalkDescendants(RunRepository& repository, const std::string& commit,
                     const std::function<bool(const std::string&)>& visit) {
  std::unordered_set<NodeId> seen;
  std::vector<Node> open = repository.NodesOf(commit);
  for (const Node& node : open) seen.insert(node.id);
  while (!open.empty() && std::ssize(seen) < kMaxWalk) {
    const NodeId node = open.back().id;
    open.pop_back();
    for (Node& child : repository.ChildrenOf(node)) {
      if (seen.insert(child.id).second && visit(child.commit)) open.push_back(std::move(child));
    }
  }
}

}  // namespace memreuse::history
