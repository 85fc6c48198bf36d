#include "checker/diff/matching.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unordered_map>

#include "checker/diff/labelled_graph.h"
#include "checker/diff/node_matcher.h"

namespace memreuse::diff {
namespace {

// A resized tensor, a rewired operand and a reordered kernel each cost one.
constexpr std::uint64_t kUnpairedCost = 2;

void PairLists(const Graph& old_graph, const std::vector<TensorId>& olds, const Graph& new_graph,
               const std::vector<TensorId>& news, Pairing& tensors) {
  if (olds.size() == news.size()) {
    for (std::size_t i = 0; i < olds.size(); ++i) tensors.Pair(olds[i], news[i]);
    return;
  }
  const auto labels = [](const Graph& graph, const std::vector<TensorId>& list) {
    std::vector<Label> sizes;
    sizes.reserve(list.size());
    for (const TensorId tensor : list) sizes.push_back({.exact = graph.tensors[tensor].size});
    return sizes;
  };
  for (const auto& [a, b] : Align(labels(old_graph, olds), labels(new_graph, news))) {
    tensors.Pair(olds[a], news[b]);
  }
}

// A tensor that kept its name and size while its producer was replaced.
void PairLeftoversByName(const Graph& old_graph, const Graph& new_graph, Pairing& tensors) {
  std::unordered_map<std::string_view, TensorId> removed;
  for (TensorId a = 0; a < old_graph.tensors.size(); ++a) {
    if (!tensors.HasOld(a)) removed.emplace(old_graph.tensors[a].id, a);
  }
  for (TensorId b = 0; b < new_graph.tensors.size(); ++b) {
    if (tensors.HasNew(b)) continue;
    const auto found = removed.find(new_graph.tensors[b].id);
    if (found != removed.end() &&
        old_graph.tensors[found->second].size == new_graph.tensors[b].size) {
      tensors.Pair(found->second, b);
    }
  }
}

Matching MatchFromSeed(Seed seed, const LabelledGraph& olds, const LabelledGraph& news) {
  const Graph& old_graph = olds.graph();
  const Graph& new_graph = news.graph();
  const Pairing nodes = MatchNodes(olds, news, seed);
  Matching matching{.kernels = Pairing(old_graph.kernels.size(), new_graph.kernels.size()),
                    .tensors = Pairing(old_graph.tensors.size(), new_graph.tensors.size())};
  for (NodeId node = 0; node < olds.size(); ++node) {
    if (!nodes.HasOld(node)) continue;
    if (node < olds.first_kernel()) {
      matching.tensors.Pair(olds.SourceAt(node), news.SourceAt(nodes.NewOf(node)));
      continue;
    }
    const KernelId a = node - olds.first_kernel();
    const KernelId b = nodes.NewOf(node) - news.first_kernel();
    matching.kernels.Pair(a, b);
    for (const auto list : {&Kernel::outputs, &Kernel::workspaces}) {
      PairLists(old_graph, old_graph.kernels[a].*list, new_graph, new_graph.kernels[b].*list,
                matching.tensors);
    }
  }
  if (seed == Seed::kNames) PairLeftoversByName(old_graph, new_graph, matching.tensors);
  matching.kernels_in_order = matching.kernels.InOrder();
  return matching;
}

// Operands that now come from elsewhere. One that comes from an added tensor, or came from a
// removed one, is part of that change.
std::uint64_t RewiredOperands(const Kernel& a, const Kernel& b, const Pairing& tensors) {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < std::min(a.inputs.size(), b.inputs.size()); ++i) {
    count += tensors.HasOld(a.inputs[i]) && tensors.HasNew(b.inputs[i]) &&
             tensors.NewOf(a.inputs[i]) != b.inputs[i];
  }
  return count;
}

// With no kernels to vouch for a pair, one that shares neither name nor size is no better than a
// removal and an addition.
std::uint64_t BareTensorCost(const Tensor& a, const Tensor& b) {
  if (a.size != b.size && a.id != b.id) return 2 * kUnpairedCost;
  const StepRange old_span = DeclaredSpan(a);
  const StepRange new_span = DeclaredSpan(b);
  return (a.size != b.size) + (old_span.end - old_span.first != new_span.end - new_span.first);
}

std::uint64_t CostOf(const Matching& matching, const Graph& old_graph, const Graph& new_graph) {
  const auto& [kernels, tensors, in_order] = matching;
  std::uint64_t cost = kUnpairedCost * (kernels.added_count() + kernels.removed_count() +
                                        tensors.added_count() + tensors.removed_count());
  cost += kernels.size() - in_order.size();
  for (KernelId a = 0; a < old_graph.kernels.size(); ++a) {
    if (!kernels.HasOld(a)) continue;
    cost += RewiredOperands(old_graph.kernels[a], new_graph.kernels[kernels.NewOf(a)], tensors);
  }
  for (TensorId a = 0; a < old_graph.tensors.size(); ++a) {
    if (!tensors.HasOld(a)) continue;
    const Tensor& before = old_graph.tensors[a];
    const Tensor& after = new_graph.tensors[tensors.NewOf(a)];
    cost += old_graph.kernels.empty() ? BareTensorCost(before, after) : before.size != after.size;
  }
  return cost;
}

// No matching costs less: the counts force some additions or removals, and the sizes some resizing.
std::uint64_t LeastCost(const Graph& old_graph, const Graph& new_graph) {
  const auto sizes = [](const Graph& graph) {
    std::vector<Bytes> all;
    all.reserve(graph.tensors.size());
    for (const Tensor& tensor : graph.tensors) all.push_back(tensor.size);
    std::sort(all.begin(), all.end());
    return all;
  };
  const auto gap = [](std::size_t a, std::size_t b) { return std::max(a, b) - std::min(a, b); };
  const std::vector<Bytes> olds = sizes(old_graph);
  const std::vector<Bytes> news = sizes(new_graph);
  std::vector<Bytes> kept;
  std::ranges::set_intersection(olds, news, std::back_inserter(kept));
  return kUnpairedCost * (gap(old_graph.kernels.size(), new_graph.kernels.size()) +
                          gap(olds.size(), news.size())) +
         std::min(olds.size(), news.size()) - kept.size();
}

}  // namespace

Matching MatchGraphs(const Analysis& old_analysis, const Analysis& new_analysis) {
  const LabelledGraph olds(old_analysis);
  const LabelledGraph news(new_analysis);
  const std::uint64_t least = LeastCost(olds.graph(), news.graph());
  Matching best = MatchFromSeed(Seed::kNames, olds, news);
  std::uint64_t best_cost = CostOf(best, olds.graph(), news.graph());
  for (const Seed seed : {Seed::kStems, Seed::kStructure, Seed::kOrder}) {
    if (best_cost <= least) break;
    Matching matching = MatchFromSeed(seed, olds, news);
    const std::uint64_t cost = CostOf(matching, olds.graph(), news.graph());
    if (cost < best_cost) {
      best = std::move(matching);
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace memreuse::diff
