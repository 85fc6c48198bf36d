// Any Problem as a NodeGraph. What GraphEngine has no word for becomes something that it has: a
// rigid group is one buffer, and a lifetime that a loop or a declaration lengthens gets one more
// reader.
#pragma once

#include <optional>
#include <vector>

#include "checker/planners/graph_engine/node_graph.h"
#include "checker/planners/problem.h"

namespace memreuse::ge {

inline constexpr ProblemOptions kProblemOptions = {.pad = Up};

// Whether every multiple of 512 is an offset that the group may have.
inline bool SuitsAnyBlock(const Group& group) {
  return kGrain % group.alignment == 0 && group.phase == 0;
}

// Per kernel: the outermost arm of a branch that it lies in, numbered from 1 in the listed order.
std::vector<Batch> BatchesOf(const Analysis& analysis);

struct Translation {
  NodeGraph graph;  // It refers to the problem.
  // Per group: one buffer for all of it, or one for each member if they are a kernel's contiguous
  // inputs. None if it is never needed.
  std::vector<std::vector<BufferId>> buffers;
};

// `problem` was built with kProblemOptions. Without `pools`, a fill is an ordinary kernel.
Translation Translate(const Problem& problem, bool pools);

}  // namespace memreuse::ge
