// A graph without its names: labelled nodes and the edges between them, which is all that survives
// a compiler's renumbering.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/diff/alignment.h"
#include "checker/support/flat_lists.h"

namespace memreuse::diff {

using Hash = std::uint64_t;

// Folds `values` into one hash. Their order matters.
template <typename... Values>
Hash Mix(Values... values) {
  Hash hash = 0;
  const auto fold = [&hash](Hash value) {
    hash = (hash ^ value) * 0xBF58476D1CE4E5B9 + 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 29) * 0x94D049BB133111EB;
    hash ^= hash >> 32;
  };
  (fold(static_cast<Hash>(values)), ...);
  return hash;
}

inline Hash HashText(std::string_view text) { return std::hash<std::string_view>()(text); }

// First the sources, which are the tensors that no kernel makes; then the kernels, in order.
using NodeId = std::uint32_t;

struct Edge {
  NodeId node = 0;         // At the other end.
  std::uint32_t port = 0;  // Stands for which output feeds which operand.
};

// Hashes by which a node can be recognised in another graph. The exact ones cover operators and
// sizes, the loose ones only operators.
enum class Signature : std::uint8_t {
  kExact,
  kLoose,
  kNeighbours,  // With the nodes that feed it, and the next few that it feeds.
  kAncestors,   // With all that feeds it, directly or not.
  kLooseAncestors,
  kDescendants,  // With all that it feeds.
  kLooseDescendants,
};

class LabelledGraph {
 public:
  // `analysis` must outlive this. Takes linear time, apart from sorting the sources.
  explicit LabelledGraph(const Analysis& analysis);

  const Graph& graph() const { return graph_; }
  NodeId size() const { return first_kernel() + static_cast<NodeId>(graph_.kernels.size()); }
  NodeId first_kernel() const { return static_cast<NodeId>(sources_.size()); }
  TensorId SourceAt(NodeId node) const { return sources_[node]; }
  std::string_view NameOf(NodeId node) const;
  Hash Of(Signature signature, NodeId node) const {
    return signatures_[static_cast<int>(signature)][node];
  }
  std::span<const Edge> InEdges(NodeId node) const { return in_edges_[node]; }
  std::span<const Edge> OutEdges(NodeId node) const { return out_edges_[node]; }

 private:
  void ListSources(const Analysis& analysis);
  void AddEdges(const Analysis& analysis);
  void LabelNodes();
  std::vector<Hash> Ancestors(Signature label) const;
  std::vector<Hash> Descendants(Signature label) const;
  std::vector<Hash> Neighbours() const;
  Hash WithSuccessors(NodeId node, const std::vector<Hash>& hashes) const;

  const Graph& graph_;
  std::vector<TensorId> sources_;  // By declared life, else as listed.
  FlatLists<Edge> in_edges_;
  FlatLists<Edge> out_edges_;
  std::vector<std::vector<Hash>> signatures_;
};

// From the first declared step to the last; empty if there are none.
StepRange DeclaredSpan(const Tensor& tensor);

}  // namespace memreuse::diff
