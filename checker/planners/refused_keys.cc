#include "checker/planners/refused_keys.h"

#include <fmt/core.h>

#include "checker/support/input_error.h"

namespace memreuse {

void RefuseKeysThatChangeLifetimes(const Document& document) {
  const auto refuse = [](const std::string& place, std::string_view key) {
    throw InputError(place, fmt::format("this planner cannot honour {}; tight can", key));
  };
  const Graph& graph = document.graph;
  if (!document.plan.fused.empty()) refuse("/plan/fused", R"("fused")");
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    if (graph.tensors[id].zeroed) refuse(fmt::format("/graph/tensors/{}", id), R"("zeroed")");
  }
  for (std::size_t id = 0; id < graph.regions.size(); ++id) {
    const Region& region = graph.regions[id];
    if (region.barrier && !region.optional) continue;
    refuse(fmt::format("/graph/regions/{}", id),
           region.barrier ? R"("optional": true)" : R"("barrier": false)");
  }
}

}  // namespace memreuse
