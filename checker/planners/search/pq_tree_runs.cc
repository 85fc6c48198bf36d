#include <algorithm>
#include <array>
#include <utility>

#include "checker/planners/search/pq_tree.h"

namespace memreuse::search {

// It grows runs from the label's leaf up to the root. A side of a run is open as long as it reaches
// the edge of the subtree seen so far. A subtree is whole if all its labels may be in a run.
class PqTree::RunFinder {
 public:
  RunFinder(const PqTree& tree, std::span<const Role> roles, WorkBudget& budget)
      : tree_(tree), budget_(budget), subtrees_(tree.nodes_.size()) {
    for (int node = tree.size() - 1; node >= 0; --node) {
      Subtree& own = subtrees_[node];
      if (const int label = tree.nodes_[node].label; label >= 0)
        own = {roles[label].bit, roles[label].bit != 0, roles[label].ends, roles[label].ends};
      for (int child = node + 1; child < tree.After(node); child = tree.After(child)) {
        const Subtree& part = subtrees_[child];
        own = {own.bits | part.bits, own.whole && part.whole, own.any_ends || part.any_ends,
               own.all_end && part.all_end};
      }
    }
    budget.Spend(100 + 5 * subtrees_.size());
  }

  std::vector<Run> Find(int label) {
    const auto leaf = std::ranges::find(tree_.nodes_, label, &Node::label) - tree_.nodes_.begin();
    Runs runs = GrowIn(0, static_cast<int>(leaf));
    Add(runs[0], runs[1], 0);
    Add(runs[0], runs[2], 0);
    return std::move(runs[0]);
  }

 private:
  using Runs = std::array<std::vector<Run>, 3>;  // By the number of open sides.
  struct Subtree {
    Run bits = 0;
    bool whole = true;
    bool any_ends = false;
    bool all_end = true;
  };
  // What a row of subtrees can add to a run beside it.
  struct Reach {
    std::vector<Run> ended;
    std::optional<Run> through;
  };

  // Adds each of `runs`, with `more` in it, to the sorted set `to`. The two may be the same.
  void Add(std::vector<Run>& to, const std::vector<Run>& runs, Run more) {
    const std::size_t count = std::min(runs.size(), kMaxRuns - to.size());
    if (count == 0) return;
    for (std::size_t i = 0; i < count; ++i) to.push_back(runs[i] | more);
    budget_.Spend(20 + 15 * to.size());
    std::ranges::sort(to);
    to.erase(std::unique(to.begin(), to.end()), to.end());
  }

  Runs GrowIn(int node, int leaf) {
    if (subtrees_[node].whole && (node == leaf || !subtrees_[node].any_ends))
      return {{{}, {}, {subtrees_[node].bits}}};
    int inner = node + 1;
    while (tree_.After(inner) <= leaf) inner = tree_.After(inner);
    Runs runs = GrowIn(inner, leaf);
    if (runs[1].empty() && runs[2].empty()) return runs;
    if (tree_.nodes_[node].label == kP) {
      GrowAmong(node, inner, runs);
      runs[2].assign(subtrees_[node].whole ? 1 : 0, subtrees_[node].bits);
      return runs;
    }
    std::vector<int> before = Siblings(node + 1, inner);
    std::ranges::reverse(before);
    const Reach left = ReachOf(before);
    const Reach right = ReachOf(Siblings(tree_.After(inner), tree_.After(node)));
    Runs grown = {std::move(runs[0]), {}, {}};
    Grow(runs[1], left, grown[0], grown[1]);
    Grow(runs[1], right, grown[0], grown[1]);
    Runs leftwards;
    Grow(runs[2], left, leftwards[1], leftwards[2]);
    Grow(leftwards[1], right, grown[0], grown[1]);
    Grow(leftwards[2], right, grown[1], grown[2]);
    return grown;
  }

  void Grow(const std::vector<Run>& runs, const Reach& reach, std::vector<Run>& ended,
            std::vector<Run>& through) {
    for (const Run more : reach.ended) Add(ended, runs, more);
    if (reach.through) Add(through, runs, *reach.through);
  }

  // Each other child of a P-node may end a side, join the run whole, or stay away.
  void GrowAmong(int node, int inner, Runs& runs) {
    const std::vector<Run> ended_before = std::exchange(runs[0], {});
    for (int child = node + 1; child < tree_.After(node); child = tree_.After(child)) {
      if (child == inner) continue;
      const std::vector<Run> ends = EndsOf(child);
      for (const int open : {0, 1, 2}) {
        if (subtrees_[child].whole) Add(runs[open], runs[open], subtrees_[child].bits);
        if (open == 2) break;
        for (const Run more : ends) Add(runs[open], runs[open + 1], more);
      }
    }
    Add(runs[0], ended_before, 0);
  }

  // The runs, empty ones too, that begin at an edge of the subtree and end within it.
  std::vector<Run> EndsOf(int node) {
    const Subtree& own = subtrees_[node];
    if (!own.any_ends) return {};
    if (tree_.nodes_[node].label >= 0 || (own.all_end && own.bits == 0)) return {0};
    if (tree_.nodes_[node].label == kP) {
      Runs runs = {{{}, {0}, {}}};
      GrowAmong(node, node, runs);
      return std::move(runs[0]);
    }
    std::vector<int> row = Siblings(node + 1, tree_.After(node));
    std::vector<Run> ends = ReachOf(row).ended;
    std::ranges::reverse(row);
    Add(ends, ReachOf(row).ended, 0);
    return ends;
  }

  Reach ReachOf(const std::vector<int>& row) {
    Reach reach;
    Run passed = 0;
    for (const int node : row) {
      Add(reach.ended, EndsOf(node), passed);
      if (!subtrees_[node].whole) return reach;
      passed |= subtrees_[node].bits;
    }
    reach.through = passed;
    return reach;
  }

  std::vector<int> Siblings(int first, int end) {
    std::vector<int> row;
    for (; first < end; first = tree_.After(first)) row.push_back(first);
    budget_.Spend(50 + 5 * row.size());
    return row;
  }

  const PqTree& tree_;
  WorkBudget& budget_;
  std::vector<Subtree> subtrees_;  // By node.
};

std::vector<PqTree::Run> PqTree::RunsWith(int label, std::span<const Role> roles,
                                          WorkBudget& budget) const {
  return RunFinder(*this, roles, budget).Find(label);
}

}  // namespace memreuse::search
