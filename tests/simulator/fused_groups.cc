#include "tests/simulator/fused_groups.h"

#include <algorithm>
#include <vector>

#include "tests/simulator/places.h"

namespace memreuse::simulator {
namespace {

// The storage and all that stands for it.
std::vector<TensorId> FamilyOf(const Document& document, TensorId storage) {
  std::vector<TensorId> family;
  for (TensorId id = 0; id < document.graph.tensors.size(); ++id) {
    if (Lists(Places(document).Lineage(id), storage)) family.push_back(id);
  }
  return family;
}

bool NeedsAnAddress(const Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  if (tensor.choice || tensor.external || tensor.MustSurvive() || Lists(graph.outputs, id))
    return true;
  for (const auto* lists : {&graph.contiguous, &graph.same_address}) {
    if (std::ranges::any_of(*lists, [&](const auto& list) { return Lists(list, id); })) return true;
  }
  for (const Region& region : graph.regions) {
    for (const Carry& carry : region.carries) {
      if (carry.from == id || carry.to == id) return true;
    }
  }
  return false;
}

bool StaysInside(const Graph& graph, const std::vector<TensorId>& family,
                 const std::vector<KernelId>& group) {
  bool read = false;
  for (const TensorId id : family) {
    const auto leaves = [&](StepRange steps) {
      return steps.first < steps.end &&
             (steps.first < group.front() || steps.end > group.back() + 1);
    };
    const auto& live = graph.tensors[id].live;
    if (NeedsAnAddress(graph, id) || (live && std::ranges::any_of(*live, leaves))) return false;
    for (KernelId at = 0; at < graph.kernels.size(); ++at) {
      const bool reads = Lists(graph.kernels[at].inputs, id);
      const bool makes = Lists(graph.kernels[at].outputs, id);
      if ((reads || makes) && !Lists(group, at)) return false;
      read |= reads;
    }
  }
  return read;
}

void LeaveUnstored(Document& document, TensorId id) {
  Tensor& tensor = document.graph.tensors[id];
  tensor.container = tensor.external = true;
  tensor.alignment = 1;
  tensor.live = {};
  tensor.zeroed = {};
  std::erase_if(*document.plan.placements, [&](const Placement& at) { return at.tensor == id; });
}

}  // namespace

const std::vector<KernelId>* FusedGroupOf(const Plan& plan, Step kernel) {
  for (const std::vector<KernelId>& group : plan.fused) {
    if (group.front() <= kernel && kernel <= group.back()) return &group;
  }
  return nullptr;
}

StepRange LaunchOf(const Plan& plan, Step kernel) {
  const std::vector<KernelId>* group = FusedGroupOf(plan, kernel);
  return group ? StepRange{group->front(), group->back() + 1} : StepRange{kernel, kernel + 1};
}

Document AsFused(Document document) {
  Graph& graph = document.graph;
  for (const std::vector<KernelId>& group : document.plan.fused) {
    for (const KernelId member : group) {
      for (const TensorId output : graph.kernels[member].outputs) {
        if (!graph.tensors[output].IsStorage()) continue;
        const std::vector<TensorId> family = FamilyOf(document, output);
        if (!StaysInside(graph, family, group)) continue;
        for (const TensorId id : family) LeaveUnstored(document, id);
      }
    }
  }
  return document;
}

}  // namespace memreuse::simulator
