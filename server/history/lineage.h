// First-parent lines, kept as linked nodes that uploads share: a commit costs one node however many
// ancestors and series it is sent with, and the short lines of shallow clones join up. Lines that
// contradict each other get nodes of their own, so no upload rewrites another's ancestry.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// How far any walk along ancestors or earlier runs goes.
inline constexpr std::int64_t kMaxWalk = 10'000;

// For how many steps a walk should say what it expects, on reaching step 1, 2 and so on. Most walks
// end at once, so it is 1, 2, 0, 4, 0, 0, 0, 8...
std::int64_t StepsToExpect(std::int64_t step);

struct RecordedLine {
  NodeId head = 0;
  std::vector<NodeId> extended;  // Nodes that had no known parent until now.
  std::vector<NodeId> linked;    // Those, and the new nodes that have a parent; nearest first.
};

// `line` is not empty, and nearest first.
RecordedLine RecordLine(RunRepository& repository, std::span<const std::string> line);

// Calls `visit(node, commits_back)` for each ancestor of the run, nearest first, until it returns
// true.
void WalkAncestors(RunRepository& repository, const Run& run,
                   const std::function<bool(const Node&, std::int64_t)>& visit);

// Calls `visit(commit)` for each commit that uploads have shown to descend from `commit`. It
// goes on past one only if that returns true.
void WalkDescendants(RunRepository& repository, const std::string& commit,
                     const std::function<bool(const std::string&)>& visit);

}  // namespace memreuse::history
