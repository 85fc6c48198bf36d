// Tasks joined into blocks that run without a break, which loses no best order.
//
// A block with one successor joins it if waiting costs nothing: it never frees more than it takes,
// and its peak stands no higher above its end than the successor's does above its start. Mirrored,
// a block with one predecessor joins that if hurrying costs nothing. So in x -> expand (3 units) ->
// depthwise (3) -> project (1), `expand` waits for `depthwise`, and `project` follows at once.
#pragma once

#include <vector>

#include "checker/planners/reorder/task_graph.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::reorder {

using BlockId = std::uint32_t;

struct Block {
  struct Member {
    TaskId task = 0;
    std::vector<Use> last_uses;  // Those at which the buffer may die.
  };

  std::vector<Member> members;
  // Both are rising, and leave out what other edges imply.
  std::vector<BlockId> predecessors;
  std::vector<BlockId> successors;
};

struct BlockGraph {
  const TaskGraph* tasks = nullptr;
  std::vector<Block> blocks;                     // In an order in which they can run.
  std::vector<std::vector<BlockId>> last_users;  // By buffer, rising.

  // Counted from the block's start.
  template <typename Dies>
  Profile ProfileOf(BlockId block, Dies dies) const {
    Profile profile;
    for (const Block::Member& member : blocks[block].members)
      profile.Run(*tasks, tasks->tasks[member.task], member.last_uses, dies);
    return profile;
  }
};

// Joins fewer if the budget runs out. The graph must outlive the result.
BlockGraph Contract(const TaskGraph& graph, search::WorkBudget& budget);

}  // namespace memreuse::reorder
