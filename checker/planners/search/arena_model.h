// One arena's share of a Problem, and two ways to see it as plain boxes:
//   - hulls claim at least what the groups need, so any packing of them is a safe plan;
//   - cores claim only what no plan can deny, whatever its syncs, its padding and its use of
//     in-place permissions, so what they cannot fit in, no plan can.
// For plain lifetimes on one stream the two are the same.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/analysis/in_place.h"
#include "checker/planners/problem.h"
#include "checker/planners/search/boxes.h"
#include "checker/planners/search/bundles.h"
#include "checker/planners/search/separations.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

// What all the arenas' models share.
struct GraphFacts {
  explicit GraphFacts(const Problem& of);

  const Problem& problem;
  Separations separations;
  std::vector<std::vector<GroupId>> groups;          // By arena.
  std::vector<std::vector<InPlaceOption>> in_place;  // By arena.
  std::vector<int> block_of;       // By group: its place among its arena's blocks, or -1.
  std::vector<bool> overwritable;  // By tensor: some output may run in place on it.
  std::vector<bool> contiguous;    // By arena: it holds a contiguous list.
  bool unproven = false;           // There are in-place permissions that the planner does not take.
};

// May be used from many threads.
class ArenaModel {
 public:
  ArenaModel(const GraphFacts& facts, ArenaId arena);

  const GraphFacts& facts() const { return facts_; }
  // The blocks are the groups that are ever needed. The others go to their lowest offset.
  int count() const { return static_cast<int>(blocks_.size()); }
  GroupId IdOf(int block) const { return blocks_[block]; }
  const Group& group(int block) const { return facts_.problem.groups()[blocks_[block]]; }
  const Box& hull(int block) const { return hulls_[block]; }

  // The blocks' hulls, some of those that can run in place tied to their inputs: all that crowd a
  // step beyond `target`, and `percent` in a hundred of the rest.
  Bundles TieHulls(Height target, unsigned percent, Random& random, WorkBudget& budget) const;

  const std::vector<Box>& core_boxes() const { return core_boxes_; }
  const Boxes& cores() const { return *cores_; }
  TensorId StorageOfCore(int core) const { return core_storages_[core]; }
  // Whether the cores are the hulls, block for block.
  bool plain() const { return plain_; }

  // The least size of the arena in this planner's plans, and in any, whatever the lifetimes.
  Height own_floor() const { return own_floor_; }
  Height floor() const { return floor_; }
  const std::vector<TensorId>& floor_tensors() const { return floor_tensors_; }
  // Whichever storage lies on top, the arena must reach this far past it. The search's heights, and
  // the floors above, leave that out.
  Height least_over_read() const { return least_over_read_; }
  // The size of the arena for a packing of the blocks, with every over-read.
  Height SizeOf(const Packing& packing) const;
  // What the block needs between its offset and the search's height.
  Height HeadroomOf(int block) const {
    return hulls_[block].size + static_cast<Height>(group(block).over_read) - least_over_read_;
  }
  // What a plan might do that this planner does not, such as "more syncs"; often nothing.
  std::vector<std::string> UnusedTechniques() const;

 private:
  void FindLeastOverRead();
  void RaiseFloor(const Group& group);
  void AddCores(const Group& group, const Member& member);
  std::vector<Height> HullLoadsAt(std::span<const InPlaceOption> options) const;

  const GraphFacts& facts_;
  ArenaId arena_;
  std::vector<GroupId> blocks_;
  std::vector<Box> hulls_;
  std::vector<Height> in_place_loads_;  // By option: the bytes of all hulls at its step.
  std::vector<Box> core_boxes_;
  std::vector<TensorId> core_storages_;
  std::optional<Boxes> cores_;
  bool plain_ = false;
  std::vector<GroupId> over_reading_;
  Height least_over_read_ = 0;
  Height own_floor_ = 0;
  Height floor_ = 0;
  std::vector<TensorId> floor_tensors_;
};

}  // namespace memreuse::search
