#include <algorithm>
#include <map>
#include <numeric>

#include "checker/planners/graph_engine/blocks.h"

namespace memreuse::ge {
namespace {

// The blocks of each group move to the end, between guards.
std::vector<BlockId> OrderBlocks(BlockList& list) {
  std::vector<std::size_t> rank(list.blocks.size());
  std::size_t moved = 0;
  for (const std::vector<BlockId>& group : list.groups) {
    for (const BlockId id : group) rank[id] = ++moved;
    list.blocks[group.front()].lead_guard = true;
    list.blocks[group.back()].trail_guard = true;
  }
  std::vector<BlockId> order(list.blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](BlockId id) { return rank[id]; });
  return order;
}

class BlockPlacer {
 public:
  BlockPlacer(const NodeGraph& graph, const std::vector<Block>& blocks, BlockLayout& layout)
      : graph_(graph),
        blocks_(blocks),
        layout_(layout),
        extents_(blocks.size()),
        offsets_(blocks.size()) {}

  // Whether it is in use only while its batch runs, so that other batches may lie over it.
  bool IsPrivate(BlockId id) const {
    const Block& block = blocks_[id];
    const auto foreign = [&](const Occupant& t) {
      return graph_.nodes[t.node].batch != block.batch;
    };
    const auto outlives = [&](const Occupant& t) {
      return graph_.buffers[t.buffer].outlives_batch;
    };
    if (!block.reusable || block.batch == 0 || std::ranges::any_of(block.occupants, foreign))
      return false;
    return std::ranges::none_of(Family(id), [&](BlockId member) {
      return std::ranges::any_of(blocks_[member].occupants, outlives);
    });
  }

  void Place(BlockId id, Bytes& cursor) {
    const std::vector<BlockId> family = Family(id);
    for (std::size_t i = family.size(); i-- > 0;) {
      const Block& block = blocks_[family[i]];
      Bytes children = 0;
      for (const BlockId child : block.children) children += extents_[child];
      extents_[family[i]] =
          Up(std::max(block.largest, children)) + (block.trail_guard ? kGrain : 0);
    }
    offsets_[id] = cursor + (blocks_[id].lead_guard ? kGrain : 0);
    cursor = offsets_[id] + extents_[id];
    for (const BlockId member : family) {
      Bytes offset = offsets_[member];
      for (const Occupant& occupant : blocks_[member].occupants)
        layout_.offsets[occupant.buffer] = offset;
      for (const BlockId child : blocks_[member].children) {
        offsets_[child] = offset;
        offset += extents_[child];
      }
    }
    Bytes& total = layout_.totals[blocks_[id].space];
    total = std::max(total, cursor);
  }

 private:
  // The block and all that is nested in it, hosts first.
  std::vector<BlockId> Family(BlockId id) const {
    std::vector<BlockId> family = {id};
    for (std::size_t i = 0; i < family.size(); ++i) {
      const std::vector<BlockId>& children = blocks_[family[i]].children;
      family.insert(family.end(), children.begin(), children.end());
    }
    return family;
  }

  const NodeGraph& graph_;
  const std::vector<Block>& blocks_;
  BlockLayout& layout_;
  std::vector<Bytes> extents_;
  std::vector<Bytes> offsets_;
};

}  // namespace

Bytes BlockLayout::Sum() const { return std::accumulate(totals.begin(), totals.end(), Bytes{0}); }

BlockLayout LayOutBlocks(const NodeGraph& graph, std::span<const Bytes> ceilings) {
  BlockLayout layout;
  layout.offsets.resize(graph.buffers.size());
  layout.totals.resize(graph.space_count);
  BlockList list = RecycleBlocks(graph, ceilings);
  if (ceilings.size() > 1) layout.exhaustive = NestBlocks(graph, list.blocks);

  BlockPlacer placer(graph, list.blocks, layout);
  std::vector<Bytes> cursors(graph.space_count);
  std::map<std::pair<Batch, ArenaId>, std::vector<BlockId>> private_blocks;
  for (const BlockId id : OrderBlocks(list)) {
    const Block& block = list.blocks[id];
    if (block.nested || block.external) continue;
    if (placer.IsPrivate(id)) {
      private_blocks[{block.batch, block.space}].push_back(id);
    } else {
      placer.Place(id, cursors[block.space]);
    }
  }
  for (const auto& [key, ids] : private_blocks) {
    Bytes cursor = cursors[key.second];
    for (const BlockId id : ids) placer.Place(id, cursor);
  }
  return layout;
}

}  // namespace memreuse::ge
