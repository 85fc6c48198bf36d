#include "checker/planners/reorder/blocks.h"

#include <bitset>
#include <optional>
#include <utility>

namespace memreuse::reorder {
namespace {

constexpr int kMaxRounds = 40;
constexpr std::size_t kChunk = 1024;
// Finding implied edges takes time in the square of the blocks, so it looks no further back.
constexpr std::size_t kMaxReach = 16 * kChunk;

// Drops from each list the blocks that precede another in it.
void DropImplied(BlockGraph& graph, search::WorkBudget& budget) {
  std::vector<Block>& blocks = graph.blocks;
  std::vector<std::vector<std::vector<BlockId>*>> ending_at(blocks.size());
  for (std::vector<BlockId>& users : graph.last_users) {
    if (users.size() > 1) ending_at[users.back()].push_back(&users);
  }
  std::vector<std::bitset<kChunk>> ancestors(std::min(blocks.size(), kMaxReach));
  for (std::size_t first = 0; first < blocks.size() && !budget.Exhausted(); first += kChunk) {
    const auto prune = [&](std::vector<BlockId>& list) {
      std::bitset<kChunk> implied;
      for (const BlockId id : list) {
        if (id >= first) implied |= ancestors[id - first];
      }
      budget.Spend(8 * (list.size() + 1));
      std::erase_if(list, [&](BlockId id) { return id - first < kChunk && implied[id - first]; });
      return implied;
    };
    for (std::size_t id = first; id < std::min(blocks.size(), first + kMaxReach); ++id) {
      ancestors[id - first] = prune(blocks[id].predecessors);
      for (const BlockId before : blocks[id].predecessors) {
        if (before - first < kChunk) ancestors[id - first].set(before - first);
      }
      for (std::vector<BlockId>* users : ending_at[id]) prune(*users);
    }
  }
}

// Fills in the successors, and leaves each buffer's use only with the members that may free it.
void Complete(BlockGraph& graph, search::WorkBudget& budget) {
  DropImplied(graph, budget);
  std::vector<BlockId> seen_in(graph.last_users.size(), ~BlockId{0});
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    Block& block = graph.blocks[id];
    for (const BlockId before : block.predecessors) graph.blocks[before].successors.push_back(id);
    for (std::size_t i = block.members.size(); i-- > 0;) {
      std::erase_if(block.members[i].last_uses, [&](const Use& use) {
        return std::exchange(seen_in[use.buffer], id) == id ||
               !std::ranges::binary_search(graph.last_users[use.buffer], id);
      });
    }
    budget.Spend(200 + 30 * block.members.size());
  }
}

// For each block, the one whose place it takes: itself, or the neighbour that it joins.
std::optional<std::vector<BlockId>> ChooseHosts(const BlockGraph& graph) {
  const auto freeing_most = [&](BlockId id) {
    return graph.ProfileOf(id, [](BufferId) { return true; });
  };
  const auto freeing_least = [&](BlockId id) {
    return graph.ProfileOf(id, [&](BufferId used) { return graph.last_users[used].size() == 1; });
  };
  const auto can_wait = [&](BlockId id, BlockId next) {
    const Profile own = freeing_most(id);
    return Load().Within(own.end) && (own.peak - own.end).Within(freeing_most(next).peak);
  };
  const auto can_hurry = [&](BlockId id, BlockId previous) {
    const Profile own = freeing_least(id);
    const Profile before = freeing_least(previous);
    return own.end.Within(Load()) && own.peak.Within(before.peak - before.end);
  };
  std::vector<BlockId> hosts(graph.blocks.size());
  std::vector<bool> taken(hosts.size());
  bool any = false;
  for (BlockId id = 0; id < hosts.size(); ++id) {
    hosts[id] = id;
    const auto join = [&](const std::vector<BlockId>& neighbours, const auto& allowed) {
      if (taken[id] || neighbours.size() != 1 || taken[neighbours[0]]) return;
      if (!allowed(id, neighbours[0])) return;
      hosts[id] = neighbours[0];
      any = taken[id] = taken[neighbours[0]] = true;
    };
    join(graph.blocks[id].predecessors, can_hurry);
    join(graph.blocks[id].successors, can_wait);
  }
  return any ? std::optional(std::move(hosts)) : std::nullopt;
}

void Join(const std::vector<BlockId>& hosts, BlockGraph& graph) {
  std::vector<BlockId> numbers(hosts.size());
  BlockId count = 0;
  for (BlockId id = 0; id < hosts.size(); ++id) {
    if (hosts[id] == id) numbers[id] = count++;
  }
  std::vector<Block> joined(count);
  for (BlockId id = 0; id < hosts.size(); ++id) {
    Block& into = joined[numbers[hosts[id]]];
    for (Block::Member& member : graph.blocks[id].members)
      into.members.push_back(std::move(member));
    for (const BlockId before : graph.blocks[id].predecessors) {
      if (hosts[before] != hosts[id]) into.predecessors.push_back(before);
    }
  }
  const auto renumber = [&](std::vector<BlockId>& list) {
    for (BlockId& id : list) id = numbers[hosts[id]];
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
  };
  for (Block& block : joined) renumber(block.predecessors);
  for (std::vector<BlockId>& users : graph.last_users) renumber(users);
  graph.blocks = std::move(joined);
}

}  // namespace

BlockGraph Contract(const TaskGraph& graph, search::WorkBudget& budget) {
  BlockGraph result{.tasks = &graph};
  for (TaskId id = 0; id < graph.tasks.size(); ++id) {
    result.blocks.push_back(
        {.members = {{id, graph.tasks[id].uses}}, .predecessors = graph.tasks[id].predecessors});
  }
  for (const Buffer& buffer : graph.buffers) result.last_users.push_back(buffer.users);
  Complete(result, budget);
  for (int round = 0; round < kMaxRounds && !budget.Exhausted(); ++round) {
    const std::optional<std::vector<BlockId>> hosts = ChooseHosts(result);
    if (!hosts) break;
    Join(*hosts, result);
    Complete(result, budget);
    // In a large graph, a round that joins few costs more than it saves.
    if (hosts->size() > kMaxReach && result.blocks.size() > hosts->size() / 10 * 9) break;
  }
  return result;
}

}  // namespace memreuse::reorder
