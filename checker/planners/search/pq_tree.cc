#include "checker/planners/search/pq_tree.h"

#include <algorithm>
#include <utility>

namespace memreuse::search {

// A subtree is full if all its labels are old, empty if none is, and otherwise partial. Only the
// smallest subtree that has all the old labels changes.
class PqTree::Replacer {
 public:
  Replacer(const PqTree& tree, std::span<const int> old, std::span<const int> fresh)
      : tree_(tree), fresh_(fresh), before_(tree.nodes_.size() + 1) {
    for (int node = 0; node < tree.size(); ++node) {
      const int label = tree.nodes_[node].label;
      const bool is_old = std::ranges::find(old, label) != old.end();
      before_[node + 1] = {before_[node].old + (is_old ? 1 : 0),
                           before_[node].kept + (label >= 0 && !is_old ? 1 : 0)};
    }
  }

  std::optional<PqTree> Write() && {
    int root = tree_.size() - 1;
    while (OldIn(root) < before_.back().old) --root;
    out_.reserve(tree_.nodes_.size() + fresh_.size() + 3);
    out_.assign(tree_.nodes_.begin(), tree_.nodes_.begin() + root);
    if (Full(root)) {
      WriteFresh();
    } else if (!(tree_.nodes_[root].label == kP ? WriteRootP(root) : WriteRootQ(root))) {
      return std::nullopt;
    }
    const int growth = static_cast<int>(out_.size()) - tree_.After(root);
    for (int node = 0; node < root; ++node) {
      if (tree_.After(node) > root) out_[node].size += growth;
    }
    Copy(tree_.After(root), tree_.size());
    PqTree result;
    result.nodes_ = std::move(out_);
    return result;
  }

 private:
  struct Counts {
    int old = 0;
    int kept = 0;
  };

  int OldIn(int node) const { return before_[tree_.After(node)].old - before_[node].old; }
  bool Empty(int node) const { return OldIn(node) == 0; }
  bool Full(int node) const { return before_[tree_.After(node)].kept == before_[node].kept; }
  bool Partial(int node) const { return !Empty(node) && !Full(node); }

  void Copy(int first, int end) {
    out_.insert(out_.end(), tree_.nodes_.begin() + first, tree_.nodes_.begin() + end);
  }
  int Open(int kind) {
    out_.push_back({kind});
    return static_cast<int>(out_.size()) - 1;
  }
  // A node needs two children, and a Q-node three.
  void Close(int node) {
    const int end = static_cast<int>(out_.size());
    int children = 0;
    for (int child = node + 1; child < end; child += out_[child].size) ++children;
    out_[node].size = end - node;
    if (children == 2) out_[node].label = kP;
    if (children < 2) out_.erase(out_.begin() + node);
  }
  // Reverses the order of the subtrees written since `first`.
  void Reverse(int first) {
    const auto begin = out_.begin() + first;
    for (auto subtree = begin; subtree != out_.end();) {
      const auto next = subtree + subtree->size;
      std::reverse(subtree, next);
      subtree = next;
    }
    std::reverse(begin, out_.end());
  }

  void WriteFresh() {
    const int node = Open(kP);
    for (const int label : fresh_) out_.push_back({label});
    Close(node);
  }

  // Writes the empty children, and returns the first two partial ones, or 0 for each that is
  // missing. None if there are more than `most`.
  std::optional<std::pair<int, int>> WriteEmptyChildren(int node, int most) {
    std::pair<int, int> partial;
    for (int child = node + 1; child < tree_.After(node); child = tree_.After(child)) {
      if (Empty(child)) Copy(child, tree_.After(child));
      if (!Partial(child)) continue;
      if (most-- == 0) return std::nullopt;
      (partial.first == 0 ? partial.first : partial.second) = child;
    }
    return partial;
  }

  // The first and last child that are not empty. None unless all between them are full.
  std::optional<std::pair<int, int>> OldChildren(int node) const {
    int first = node + 1;
    while (Empty(first)) first = tree_.After(first);
    int last = first;
    while (before_[tree_.After(last)].old < before_[tree_.After(node)].old) {
      if (last != first && !Full(last)) return std::nullopt;
      last = tree_.After(last);
    }
    return std::pair(first, last);
  }

  // Turns a subtree so that its old labels come last, and writes what is before them as a row of
  // subtrees. Returns false if they cannot come last.
  bool WriteBefore(int node) {
    if (Full(node)) return true;
    if (tree_.nodes_[node].label == kP) {
      const int empty = Open(kP);
      const auto partial = WriteEmptyChildren(node, 1);
      if (!partial) return false;
      Close(empty);
      return partial->first == 0 || WriteBefore(partial->first);
    }
    const auto old = OldChildren(node);
    if (!old) return false;
    const auto [first, last] = *old;
    if (tree_.After(last) == tree_.After(node) && (first == last || Full(last))) {
      Copy(node + 1, first);
      return WriteBefore(first);
    }
    if (first != node + 1 || (first != last && !Full(first))) return false;
    const int row = static_cast<int>(out_.size());
    Copy(tree_.After(last), tree_.After(node));
    Reverse(row);
    return WriteBefore(last);
  }

  // The fresh labels between what is kept of two subtrees. 0 stands for no subtree.
  bool WriteBetween(int left, int right) {
    if (left != 0 && !WriteBefore(left)) return false;
    WriteFresh();
    const int row = static_cast<int>(out_.size());
    if (right != 0 && !WriteBefore(right)) return false;
    Reverse(row);
    return true;
  }

  bool WriteRootP(int root) {
    const int outer = Open(kP);
    const auto partial = WriteEmptyChildren(root, 2);
    const int inner = Open(kQ);
    if (!partial || !WriteBetween(partial->first, partial->second)) return false;
    Close(inner);
    Close(outer);
    return true;
  }

  bool WriteRootQ(int root) {
    const auto old = OldChildren(root);
    if (!old) return false;
    const int node = Open(kQ);
    Copy(root + 1, old->first);
    if (!WriteBetween(old->first, old->second)) return false;
    Copy(tree_.After(old->second), tree_.After(root));
    Close(node);
    return true;
  }

  const PqTree& tree_;
  std::span<const int> fresh_;
  std::vector<Counts> before_;  // The labels before each node.
  std::vector<Node> out_;
};

PqTree::PqTree(std::span<const int> labels) {
  if (labels.size() > 1) nodes_.push_back({kP, static_cast<int>(labels.size()) + 1});
  for (const int label : labels) nodes_.push_back({label});
}

std::optional<PqTree> PqTree::Replace(std::span<const int> old, std::span<const int> fresh) const {
  return Replacer(*this, old, fresh).Write();
}

std::vector<int> PqTree::SortedBy(std::span<const Height> keys) const { return SortedBy(keys, 0); }

std::vector<int> PqTree::SortedBy(std::span<const Height> keys, int node) const {
  if (nodes_[node].label >= 0) return {nodes_[node].label};
  std::vector<std::vector<int>> children;
  for (int child = node + 1; child < After(node); child = After(child))
    children.push_back(SortedBy(keys, child));
  const auto range = [&](const std::vector<int>& labels) {
    return std::pair(keys[labels.front()], keys[labels.back()]);
  };
  if (nodes_[node].label == kP) {
    std::ranges::stable_sort(children, {}, range);
  } else if (range(children.back()) < range(children.front())) {
    std::ranges::reverse(children);
  }
  std::vector<int> labels;
  for (const std::vector<int>& child : children)
    labels.insert(labels.end(), child.begin(), child.end());
  return labels;
}

std::int64_t PqTree::Freedom() const {
  std::int64_t freedom = 0;
  for (int node = 0; node < size(); ++node) {
    if (nodes_[node].label == kQ) freedom += ScaledLog(2);
    if (nodes_[node].label != kP) continue;
    int children = 0;
    for (int child = node + 1; child < After(node); child = After(child))
      freedom += ScaledLog(++children);
  }
  return freedom;
}

// It sums over a P-node's children, and over a Q-node's pairs of neighbours.
std::uint64_t PqTree::HashOf(int node) const {
  auto sum = static_cast<std::uint64_t>(nodes_[node].label);
  std::uint64_t previous = 0;
  for (int child = node + 1; child < After(node); child = After(child)) {
    const std::uint64_t hash = HashOf(child);
    sum += nodes_[node].label == kP ? hash : hash * previous;
    previous = hash;
  }
  return Random(sum).Next();
}

}  // namespace memreuse::search
