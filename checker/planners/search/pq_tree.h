// A set of orders of some labels, as a PQ-tree (Booth and Lueker, 1976). The labels are its leaves.
// The children of a P-node may come in any order, and those of a Q-node as listed or in reverse:
// P(a, Q(b, c, d)) stands for abcd, adcb, bcda and dcba.
//
// The tree is one flat array and never changes, as a search keeps many small ones side by side.
// Each operation takes time in its size, and in that of its result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

class PqTree {
 public:
  // A set of labels, as the bits of their roles.
  using Run = std::uint64_t;
  // What a label may be to a run of neighbours.
  struct Role {
    Run bit = 0;       // If it may be in the run.
    bool ends = true;  // Whether it may be just outside.
  };
  static constexpr std::size_t kMaxRuns = 4096;

  // Every order of `labels`, which are distinct, not negative, and at least one.
  explicit PqTree(std::span<const int> labels);

  // The orders in which the `old` labels are next to each other, with the `fresh` ones, in any
  // order, in their place. None if there is no such order. Neither list is empty.
  std::optional<PqTree> Replace(std::span<const int> old, std::span<const int> fresh) const;

  // The runs that include `label` in some order, and have on each side nothing or a label that
  // ends them. `roles` is by label. Some are left out if there are about kMaxRuns or more.
  std::vector<Run> RunsWith(int label, std::span<const Role> roles, WorkBudget& budget) const;

  // One of its orders in which `keys[label]` never falls. There must be one.
  std::vector<int> SortedBy(std::span<const Height> keys) const;

  int size() const { return static_cast<int>(nodes_.size()); }
  // The ScaledLog() of the number of its orders.
  std::int64_t Freedom() const;
  // The same for trees that have the same orders.
  std::uint64_t Hash() const { return HashOf(0); }

 private:
  static constexpr int kP = -1;
  static constexpr int kQ = -2;

  struct Node {
    int label = 0;  // Or kP or kQ.
    int size = 1;   // Of its subtree, which follows it.
  };
  class Replacer;
  class RunFinder;

  PqTree() = default;
  int After(int node) const { return node + nodes_[node].size; }
  std::uint64_t HashOf(int node) const;
  std::vector<int> SortedBy(std::span<const Height> keys, int node) const;

  std::vector<Node> nodes_;
};

}  // namespace memreuse::search
