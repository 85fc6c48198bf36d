#include "checker/diff/node_matcher.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <queue>
#include <utility>
#include <vector>

namespace memreuse::diff {
namespace {

// Which nodes with one key are paired, in their order.
enum class Groups : std::uint8_t {
  kSingle,    // Only if each side has one.
  kBalanced,  // Only if both sides have as many.
  kAny,
};

using KeyedNodes = std::vector<std::pair<Hash, NodeId>>;

std::string_view Stem(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

class NodeMatcher {
 public:
  NodeMatcher(const LabelledGraph& old_graph, const LabelledGraph& new_graph)
      : old_(old_graph), new_(new_graph), pairs_(old_.size(), new_.size()) {}

  Pairing Run(Seed seed) && {
    if (seed == Seed::kNames || seed == Seed::kStems) PairByName(Stem);
    if (seed == Seed::kNames) PairByName([](std::string_view name) { return name; });
    if (seed == Seed::kOrder) AlignGaps(Signature::kLoose);

    PairBy(Signature::kAncestors, Groups::kSingle);
    PairBy(Signature::kDescendants, Groups::kSingle);
    Spread({Signature::kNeighbours, Signature::kExact}, Groups::kBalanced);
    for (const Signature signature : {Signature::kNeighbours, Signature::kExact}) {
      if (PairBy(signature, Groups::kSingle)) {
        Spread({Signature::kNeighbours, Signature::kExact}, Groups::kBalanced);
      }
    }
    if (HasKernels()) {
      PairBy(Signature::kLooseAncestors, Groups::kSingle, Nodes::kKernels);
      PairBy(Signature::kLooseDescendants, Groups::kSingle, Nodes::kKernels);
      Spread({Signature::kExact, Signature::kLoose}, Groups::kBalanced);
    }
    // Bare lifetimes are all loosely alike, so where names are trusted, another name and another
    // size make another tensor.
    AlignGaps(HasKernels() || seed != Seed::kNames ? Signature::kLoose : Signature::kExact);
    Spread({Signature::kExact, Signature::kLoose}, Groups::kAny);
    if (HasKernels()) PairBy(Signature::kExact, Groups::kAny, Nodes::kSources);
    return std::move(pairs_);
  }

 private:
  enum class Nodes : std::uint8_t { kAll, kSources, kKernels };

  bool HasKernels() const { return !old_.graph().kernels.empty() || !new_.graph().kernels.empty(); }
  bool Done() const { return pairs_.added_count() == 0 || pairs_.removed_count() == 0; }
  bool IsFree(const LabelledGraph& side, NodeId node) const {
    return &side == &old_ ? !pairs_.HasOld(node) : !pairs_.HasNew(node);
  }

  bool Pair(NodeId old_node, NodeId new_node) {
    const bool same_sort = (old_node < old_.first_kernel()) == (new_node < new_.first_kernel());
    if (!same_sort || !pairs_.Pair(old_node, new_node)) return false;
    if (spreading_) frontier_.push(old_node);
    return true;
  }

  bool PairGroups(KeyedNodes olds, KeyedNodes news, Groups groups) {
    if (olds.empty() || news.empty()) return false;
    std::sort(olds.begin(), olds.end());
    std::sort(news.begin(), news.end());
    bool paired = false;
    auto b = news.begin();
    for (auto a = olds.begin(); a != olds.end();) {
      const Hash key = a->first;
      const auto other_key = [key](const auto& entry) { return entry.first != key; };
      while (b != news.end() && b->first < key) ++b;
      const auto a_end = std::find_if(a, olds.end(), other_key);
      const auto b_end = std::find_if(b, news.end(), other_key);
      const bool balanced = a_end - a == b_end - b;
      if (groups == Groups::kAny || (balanced && (groups == Groups::kBalanced || a_end - a == 1))) {
        for (; a != a_end && b != b_end; ++a, ++b) paired |= Pair(a->second, b->second);
      }
      a = a_end;
      b = b_end;
    }
    return paired;
  }

  template <typename Key>
  bool PairByKey(Key key, Groups groups, Nodes nodes) {
    if (Done()) return false;
    const auto list = [&](const LabelledGraph& side) {
      KeyedNodes keyed;
      const NodeId end = nodes == Nodes::kSources ? side.first_kernel() : side.size();
      for (NodeId node = nodes == Nodes::kKernels ? side.first_kernel() : 0; node < end; ++node) {
        if (IsFree(side, node)) keyed.emplace_back(key(side, node), node);
      }
      return keyed;
    };
    return PairGroups(list(old_), list(new_), groups);
  }

  bool PairBy(Signature signature, Groups groups, Nodes nodes = Nodes::kAll) {
    const auto key = [signature](const LabelledGraph& side, NodeId node) {
      return side.Of(signature, node);
    };
    return PairByKey(key, groups, nodes);
  }

  void PairByName(std::string_view (*part)(std::string_view)) {
    const auto key = [part](const LabelledGraph& side, NodeId node) {
      return Mix(HashText(part(side.NameOf(node))), side.Of(Signature::kLoose, node));
    };
    PairByKey(key, Groups::kSingle, Nodes::kAll);
  }

  KeyedNodes FreeNeighbours(const LabelledGraph& side, std::span<const Edge> edges,
                            Signature signature) const {
    KeyedNodes keyed;
    for (const Edge& edge : edges) {
      if (IsFree(side, edge.node)) {
        keyed.emplace_back(Mix(side.Of(signature, edge.node), edge.port), edge.node);
      }
    }
    return keyed;
  }

  // Always goes on from the earliest node. Among identical layers one front then decides which is
  // the new one, where fronts from both ends would disagree between a forward and a backward pass.
  void Spread(std::initializer_list<Signature> signatures, Groups groups) {
    if (Done()) return;
    const auto is_free = [this](const Edge& edge) { return IsFree(old_, edge.node); };
    for (NodeId node = 0; node < old_.size(); ++node) {
      if (pairs_.HasOld(node) && (std::ranges::any_of(old_.InEdges(node), is_free) ||
                                  std::ranges::any_of(old_.OutEdges(node), is_free))) {
        frontier_.push(node);
      }
    }
    spreading_ = true;
    while (!frontier_.empty()) {
      const NodeId a = frontier_.top();
      const NodeId b = pairs_.NewOf(a);
      frontier_.pop();
      for (const Signature signature : signatures) {
        PairGroups(FreeNeighbours(old_, old_.InEdges(a), signature),
                   FreeNeighbours(new_, new_.InEdges(b), signature), groups);
        PairGroups(FreeNeighbours(old_, old_.OutEdges(a), signature),
                   FreeNeighbours(new_, new_.OutEdges(b), signature), groups);
      }
    }
    spreading_ = false;
  }

  // Lines up what is left between each two pairs that kept their order: kernels, or where there are
  // none, tensors by their lives.
  void AlignGaps(Signature loose) {
    if (Done()) return;
    IndexPair from;
    if (HasKernels()) from = {old_.first_kernel(), new_.first_kernel()};
    std::vector<IndexPair> fences = pairs_.InOrder(from.first);
    fences.emplace_back(old_.size(), new_.size());
    for (const IndexPair& to : fences) {
      if (from.first < to.first && from.second < to.second) AlignGap(from, to, loose);
      from = {to.first + 1, to.second + 1};
    }
  }

  void AlignGap(IndexPair from, IndexPair to, Signature loose) {
    const auto list = [&](const LabelledGraph& side, std::size_t first, std::size_t end) {
      std::pair<std::vector<NodeId>, std::vector<Label>> free;
      for (auto node = static_cast<NodeId>(first); node < end; ++node) {
        if (!IsFree(side, node)) continue;
        free.first.push_back(node);
        free.second.push_back({side.Of(Signature::kExact, node), side.Of(loose, node)});
      }
      return free;
    };
    const auto [olds, old_labels] = list(old_, from.first, to.first);
    const auto [news, new_labels] = list(new_, from.second, to.second);
    for (const auto& [a, b] : Align(old_labels, new_labels)) Pair(olds[a], news[b]);
  }

  const LabelledGraph& old_;
  const LabelledGraph& new_;
  Pairing pairs_;
  bool spreading_ = false;
  std::priority_queue<NodeId, std::vector<NodeId>, std::greater<>> frontier_;
};

}  // namespace

Pairing MatchNodes(const LabelledGraph& old_graph, const LabelledGraph& new_graph, Seed seed) {
  return NodeMatcher(old_graph, new_graph).Run(seed);
}

}  // namespace memreuse::diff
