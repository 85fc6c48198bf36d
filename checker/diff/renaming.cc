// Recognises a graph that was only renamed, which the general search may miss among equal layers.
#include <algorithm>
#include <utility>

#include "checker/diff/labelled_graph.h"
#include "checker/diff/matching.h"

namespace memreuse::diff {
namespace {

// Pairs two tensors, and then what they are aliases of.
void PairWithBases(const Graph& old_graph, TensorId a, const Graph& new_graph, TensorId b,
                   Pairing& tensors) {
  while (tensors.Pair(a, b) && old_graph.tensors[a].alias && new_graph.tensors[b].alias) {
    a = old_graph.tensors[a].alias->of;
    b = new_graph.tensors[b].alias->of;
  }
}

// The tensors that no kernel names, by all that tells them apart.
template <typename IsPaired>
std::vector<std::pair<Hash, TensorId>> Unnamed(const CheckedPlan& plan, IsPaired is_paired) {
  std::vector<std::pair<Hash, TensorId>> keyed;
  const std::vector<Tensor>& tensors = plan.document().graph.tensors;
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (is_paired(id)) continue;
    const Address address = plan.layout().AddressOf(id).value_or(Address{});
    keyed.emplace_back(Mix(HashOwnKeys(tensors[id]), plan.analysis().IsGraphOutput(id),
                           address.arena, address.offset),
                       id);
  }
  std::ranges::sort(keyed);
  return keyed;
}

}  // namespace

std::optional<Matching> MatchRenamed(const CheckedPlan& old_plan, const CheckedPlan& new_plan) {
  const Graph& old_graph = old_plan.document().graph;
  const Graph& new_graph = new_plan.document().graph;
  const std::size_t kernels = old_graph.kernels.size();
  const std::size_t tensors = old_graph.tensors.size();
  if (kernels != new_graph.kernels.size() || tensors != new_graph.tensors.size())
    return std::nullopt;
  Matching matching{.kernels = Pairing(kernels, kernels), .tensors = Pairing(tensors, tensors)};
  for (KernelId step = 0; step < kernels; ++step) {
    const Kernel& before = old_graph.kernels[step];
    const Kernel& after = new_graph.kernels[step];
    if (before.op != after.op) return std::nullopt;
    matching.kernels.Pair(step, step);
    matching.kernels_in_order.emplace_back(step, step);
    for (const auto list : {&Kernel::inputs, &Kernel::outputs, &Kernel::workspaces}) {
      if ((before.*list).size() != (after.*list).size()) return std::nullopt;
      for (std::size_t i = 0; i < (before.*list).size(); ++i)
        PairWithBases(old_graph, (before.*list)[i], new_graph, (after.*list)[i], matching.tensors);
    }
  }
  const auto olds = Unnamed(old_plan, [&](TensorId id) { return matching.tensors.HasOld(id); });
  const auto news = Unnamed(new_plan, [&](TensorId id) { return matching.tensors.HasNew(id); });
  for (std::size_t i = 0; i < olds.size(); ++i)
    matching.tensors.Pair(olds[i].second, news[i].second);
  if (SameGraph(old_graph, new_graph, matching)) return matching;

  // The plan may have changed too, so that addresses tell nothing: try the listed order.
  matching.tensors = Pairing(tensors, tensors);
  for (TensorId id = 0; id < tensors; ++id) matching.tensors.Pair(id, id);
  if (SameGraph(old_graph, new_graph, matching)) return matching;
  return std::nullopt;
}

}  // namespace memreuse::diff
