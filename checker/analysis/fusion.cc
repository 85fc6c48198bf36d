#include "checker/analysis/fusion.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "checker/analysis/analysis.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// Why `next` cannot follow `previous` in a group; empty if it can.
std::string_view FusionFault(const Graph& graph, const ControlFlow& flow, KernelId previous,
                             KernelId next) {
  if (graph.kernels[previous].stream != graph.kernels[next].stream)
    return "they are on different streams";
  if (flow.BodyOf(previous) != flow.BodyOf(next)) return "they are in different regions";
  return next == previous + 1 ? "" : "the graph does not list them one directly after the other";
}

// By tensor: whether anything but a kernel needs it.
std::vector<bool> NeededOutsideKernels(const Analysis& analysis) {
  const Graph& graph = analysis.graph();
  std::vector<bool> needed(graph.tensors.size());
  for (const auto* lists : {&graph.contiguous, &graph.same_address}) {
    for (const std::vector<TensorId>& list : *lists) {
      for (const TensorId id : list) needed[id] = true;
    }
  }
  for (const Region& region : graph.regions) {
    for (const Carry& carry : region.carries) needed[carry.from] = needed[carry.to] = true;
  }
  for (TensorId id = 0; id < needed.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (analysis.IsGraphOutput(id) || tensor.MustSurvive() || tensor.external) needed[id] = true;
    if (!tensor.choice) continue;
    for (const Binding& binding : *tensor.choice) needed[binding.of] = true;
  }
  return needed;
}

}  // namespace

Fusion::Fusion(const Graph& graph, const ControlFlow& flow, const Plan& plan) {
  for (std::size_t index = 0; index < plan.fused.size(); ++index) {
    const std::vector<KernelId>& members = plan.fused[index];
    groups_.resize(graph.kernels.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      const std::string name = Quote(graph.kernels[members[i]].id);
      const auto place = [&] { return fmt::format("/plan/fused/{}/{}", index, i); };
      if (IsFused(members[i])) throw InputError(place(), "kernel " + name + " is fused twice");
      const std::string_view fault =
          i == 0 ? "" : FusionFault(graph, flow, members[i - 1], members[i]);
      if (!fault.empty()) {
        throw InputError(place(),
                         fmt::format("{} and {} cannot run as one kernel: {}",
                                     Quote(graph.kernels[members[i - 1]].id), name, fault));
      }
      groups_[members[i]] = {members.front(), Step{members.back()} + 1};
    }
  }
}

std::vector<bool> FindUnstored(const Analysis& analysis) {
  const Fusion& fusion = analysis.fusion();
  if (fusion.empty()) return {};
  const std::vector<Tensor>& tensors = analysis.graph().tensors;
  std::vector<bool> stored = NeededOutsideKernels(analysis);
  std::vector<bool> used(tensors.size());
  for (TensorId id = 0; id < tensors.size(); ++id) {
    const TensorId root = analysis.aliases().WindowOf(id).root;
    const std::span<const KernelId> makers = analysis.Producers(root);
    const auto inside = [&](KernelId kernel) {
      return fusion.FirstOf(kernel) == fusion.FirstOf(makers.front());
    };
    const auto spans_no_more = [&](StepRange steps) {
      const StepRange group = fusion.GroupOf(makers.front());
      return Hull(group, steps) == group;
    };
    if (stored[id] || makers.size() != 1 || !fusion.IsFused(makers.front()) ||
        !std::ranges::all_of(analysis.Readers(id), inside) ||
        !std::ranges::all_of(analysis.Producers(id), inside) ||
        (tensors[id].live && !std::ranges::all_of(*tensors[id].live, spans_no_more))) {
      stored[root] = true;
    }
    if (!analysis.Readers(id).empty()) used[root] = true;
  }
  for (TensorId id = 0; id < tensors.size(); ++id) {
    used[id] = used[id] && !stored[id] && tensors[id].IsStorage() && !analysis.IsWorkspace(id);
  }
  return used;
}

void FuseLiveness(const Analysis& analysis, Liveness& liveness) {
  const Fusion& fusion = analysis.fusion();
  if (fusion.empty()) return;
  std::erase_if(liveness.live_ranges, [&](const LiveRange& live_range) {
    return !analysis.IsStored(live_range.storage);
  });
  for (LiveRange& live_range : liveness.live_ranges) {
    live_range.steps = {fusion.GroupOf(live_range.steps.first).first,
                        fusion.GroupOf(live_range.steps.end - 1).end};
  }
  // What a group does with a value that it has made itself is part of its write, unless declared
  // steps hide that.
  std::set<std::pair<TensorId, KernelId>> writes;
  for (const Access& access : liveness.accesses) {
    if (access.kind == AccessKind::kWrite && fusion.IsFused(access.kernel))
      writes.emplace(access.storage, access.kernel);
  }
  std::erase_if(liveness.accesses, [&](const Access& access) {
    if (!analysis.IsStored(access.storage)) return true;
    const std::span<const KernelId> producers = analysis.Producers(access.storage);
    const auto producer = std::ranges::lower_bound(producers, fusion.FirstOf(access.kernel));
    return access.kind != AccessKind::kWrite && producer != producers.end() &&
           *producer < access.kernel && writes.contains({access.storage, *producer});
  });
  for (Access& access : liveness.accesses) access.kernel = fusion.FirstOf(access.kernel);
}

}  // namespace memreuse
