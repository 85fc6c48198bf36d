// The regions of a graph as a tree, and the blocks that their barriers cut the kernels into. A
// barrier waits for all streams, so only kernels of one block can run at the same time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

using RegionId = std::uint32_t;  // Into Graph::regions.
using BodyId = std::uint32_t;

// Kernels that run in sequence: the whole graph, a loop's body or a branch's arm.
struct Body {
  KernelId first = 0;
  KernelId end = 0;
  BodyId parent = 0;    // The top body is its own parent.
  RegionId region = 0;  // Means nothing for the top body.
  std::uint32_t depth = 0;
  bool barrier = true;  // At its edges.
};

class ControlFlow {
 public:
  static constexpr BodyId kTop = 0;

  // Throws InputError if the regions do not nest.
  explicit ControlFlow(const Graph& graph);

  const Body& body(BodyId id) const { return bodies_[id]; }
  BodyId BodyOf(KernelId kernel) const { return pieces_[piece_of_[kernel]].body; }  // Innermost.
  BodyId LoopBody(RegionId loop) const { return first_body_[loop]; }
  bool IsLoop(BodyId id) const { return is_loop_[id]; }
  BodyId CommonBody(BodyId a, BodyId b) const;

  // The first kernel of its block, which also names the block.
  KernelId BlockStart(KernelId kernel) const { return pieces_[piece_of_[kernel]].block_start; }
  // Whether a region with a barrier, inside `within`, starts or ends with this kernel.
  bool BarrierBefore(KernelId kernel, BodyId within = kTop) const;
  bool BarrierAfter(KernelId kernel, BodyId within = kTop) const;

  // Whether the two lie in different arms of one branch.
  bool Exclusive(KernelId a, KernelId b) const;
  // The innermost loop body that holds both.
  std::optional<BodyId> CommonLoop(KernelId a, KernelId b) const;

 private:
  // Consecutive kernels of one body.
  struct Piece {
    KernelId block_start = 0;
    BodyId body = 0;
  };

  void BuildTree(const Graph& graph);
  void CutBlocks(KernelId kernel_count);

  std::vector<Body> bodies_;
  std::vector<bool> is_loop_;
  std::vector<BodyId> first_body_;
  std::vector<Piece> pieces_;
  std::vector<std::uint32_t> piece_of_;
};

}  // namespace memreuse
