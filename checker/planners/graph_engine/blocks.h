// GraphEngine's block planner, in its three phases: recycle freed blocks within a stream, nest
// blocks whose lifetimes do not meet, and lay the blocks end to end.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/planners/graph_engine/node_graph.h"

namespace memreuse::ge {

using BlockId = std::uint32_t;

inline constexpr NodeId kForever = UINT32_MAX;

struct Occupant {
  BufferId buffer = 0;
  NodeId node = 0;
  NodeId begin = 0;  // Before `node` if the buffer is the start of a packed group.
  NodeId end = kForever;
};

struct Block {
  Bytes grade = 0;
  Bytes largest = 0;  // Of its occupants' sizes.
  Bytes largest_raw = 0;
  std::uint32_t stream = 0;
  ArenaId space = 0;
  Batch batch = 0;
  bool reusable = false;
  bool local = true;  // Only its own stream touches it.
  bool contiguous = false;
  bool external = false;  // The caller may supply it.
  bool tainted = false;   // It holds something that is never to be recycled.
  bool nested = false;
  bool lead_guard = false;
  bool trail_guard = false;
  std::vector<Occupant> occupants;
  std::vector<BufferId> requests;     // The occupants that are no aliases; each precedes the next.
  std::vector<std::uint64_t> scopes;  // Rising.
  std::vector<BlockId> children;      // Side by side within it.
};

struct BlockList {
  std::vector<Block> blocks;
  std::vector<std::vector<BlockId>> groups;  // The inputs of a padded reader, by slot.
};

// A request passes over at most 512 free blocks of its class before it makes a new one.
BlockList RecycleBlocks(const NodeGraph& graph, std::span<const Bytes> ceilings);

// Upstream tries every pair. So does this up to 16,384 blocks; beyond that, it tries each against
// only so many of the following as keep the cost the same, and returns false.
bool NestBlocks(const NodeGraph& graph, std::vector<Block>& blocks);

struct BlockLayout {
  std::vector<std::optional<Bytes>> offsets;  // By buffer. None without a block, or if external.
  std::vector<Bytes> totals;                  // By space.
  bool exhaustive = true;                     // As NestBlocks() returns.

  Bytes Sum() const;
};

// All three phases. Nesting needs more than one ceiling.
BlockLayout LayOutBlocks(const NodeGraph& graph, std::span<const Bytes> ceilings);

}  // namespace memreuse::ge
