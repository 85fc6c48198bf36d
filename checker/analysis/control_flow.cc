#include "checker/analysis/control_flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

InputError RegionError(RegionId region, const std::string& cause) {
  return {fmt::format("/graph/regions/{}", region), cause};
}

void CheckArms(const Graph& graph, RegionId id) {
  const std::vector<KernelSpan>& arms = graph.regions[id].arms;
  if (arms.empty()) throw RegionError(id, "a branch needs at least one arm");
  for (std::size_t i = 0; i < arms.size(); ++i) {
    if (arms[i].end == 0 || std::max(arms[i].first + 1, arms[i].end) > graph.kernels.size()) {
      throw RegionError(id, "it reaches outside the kernels");
    }
    const std::string& first = graph.kernels[arms[i].first].id;
    if (arms[i].first >= arms[i].end) {
      throw RegionError(id, fmt::format("its last kernel {} is listed before its first, {}",
                                        Quote(graph.kernels[arms[i].end - 1].id), Quote(first)));
    }
    if (i > 0 && arms[i].first != arms[i - 1].end) {
      throw RegionError(id,
                        fmt::format("arms must be adjacent, but {} does not come right after {}",
                                    Quote(first), Quote(graph.kernels[arms[i - 1].end - 1].id)));
    }
  }
}

std::vector<RegionId> OuterRegionsFirst(const std::vector<Region>& regions) {
  std::vector<RegionId> ids(regions.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(ids, {}, [&](RegionId id) {
    const Region& region = regions[id];
    return std::tuple(region.first(), ~region.end(), region.kind, region.arms.size(), id);
  });
  return ids;
}

}  // namespace

ControlFlow::ControlFlow(const Graph& graph) {
  const auto kernel_count = static_cast<KernelId>(graph.kernels.size());
  bodies_.push_back({.end = kernel_count});
  is_loop_.push_back(false);
  for (RegionId id = 0; id < graph.regions.size(); ++id) CheckArms(graph, id);
  BuildTree(graph);
  CutBlocks(kernel_count);
}

void ControlFlow::BuildTree(const Graph& graph) {
  first_body_.resize(graph.regions.size());
  std::vector<RegionId> open;
  for (const RegionId id : OuterRegionsFirst(graph.regions)) {
    const Region& region = graph.regions[id];
    while (!open.empty() && graph.regions[open.back()].end() <= region.first()) open.pop_back();
    BodyId parent = kTop;
    if (!open.empty()) {
      const std::vector<KernelSpan>& arms = graph.regions[open.back()].arms;
      const auto arm = std::ranges::upper_bound(arms, region.first(), {}, &KernelSpan::end);
      if (region.end() > arm->end) {
        throw RegionError(id, fmt::format("regions must nest, but it crosses an edge of region {}, "
                                          "after kernel {}",
                                          open.back(), Quote(graph.kernels[arm->end - 1].id)));
      }
      parent = first_body_[open.back()] + static_cast<BodyId>(arm - arms.begin());
    }
    const auto has_barrier = [&](RegionId outer) { return graph.regions[outer].barrier; };
    if (region.optional && !region.barrier && !std::ranges::all_of(open, has_barrier)) {
      throw RegionError(id,
                        "an optional loop without a barrier cannot be judged inside another loop "
                        "without one; give either its barrier");
    }
    open.push_back(id);
    if (open.size() > kMaxRegionDepth) {
      throw RegionError(id, fmt::format("regions nest past the limit of {}", kMaxRegionDepth));
    }
    first_body_[id] = static_cast<BodyId>(bodies_.size());
    for (const KernelSpan& arm : region.arms) {
      bodies_.push_back({arm.first, arm.end, parent, id, static_cast<std::uint32_t>(open.size()),
                         region.barrier});
      is_loop_.push_back(region.kind == RegionKind::kLoop);
    }
  }
}

void ControlFlow::CutBlocks(KernelId kernel_count) {
  std::vector<BodyId> entered(bodies_.size());
  std::iota(entered.begin(), entered.end(), 0);
  std::ranges::sort(entered, {},
                    [this](BodyId id) { return std::pair(bodies_[id].first, bodies_[id].depth); });
  piece_of_.resize(kernel_count);
  auto next = entered.begin();
  BodyId current = kTop;
  for (KernelId kernel = 0; kernel < kernel_count; ++kernel) {
    while (bodies_[current].end == kernel) current = bodies_[current].parent;
    while (next != entered.end() && bodies_[*next].first == kernel) current = *next++;
    const bool is_new = pieces_.empty() || pieces_.back().body != current;
    if (is_new) pieces_.push_back({kernel, current});
    piece_of_[kernel] = static_cast<std::uint32_t>(pieces_.size() - 1);
    if (is_new && kernel > 0 && !BarrierAfter(kernel - 1) && !BarrierBefore(kernel))
      pieces_.back().block_start = BlockStart(kernel - 1);
  }
}

bool ControlFlow::BarrierBefore(KernelId kernel, BodyId within) const {
  for (BodyId id = BodyOf(kernel); id != within && bodies_[id].first == kernel;
       id = bodies_[id].parent) {
    if (bodies_[id].barrier) return true;
  }
  return false;
}

bool ControlFlow::BarrierAfter(KernelId kernel, BodyId within) const {
  for (BodyId id = BodyOf(kernel); id != within && bodies_[id].end == kernel + 1;
       id = bodies_[id].parent) {
    if (bodies_[id].barrier) return true;
  }
  return false;
}

BodyId ControlFlow::CommonBody(BodyId a, BodyId b) const {
  while (a != b) {
    BodyId& deeper = bodies_[a].depth >= bodies_[b].depth ? a : b;
    deeper = bodies_[deeper].parent;
  }
  return a;
}

bool ControlFlow::Exclusive(KernelId a, KernelId b) const {
  BodyId x = BodyOf(a);
  BodyId y = BodyOf(b);
  while (x != y) {
    if (x != kTop && y != kTop && bodies_[x].region == bodies_[y].region) return true;
    BodyId& deeper = bodies_[x].depth >= bodies_[y].depth ? x : y;
    deeper = bodies_[deeper].parent;
  }
  return false;
}

std::optional<BodyId> ControlFlow::CommonLoop(KernelId a, KernelId b) const {
  for (BodyId id = CommonBody(BodyOf(a), BodyOf(b)); id != kTop; id = bodies_[id].parent) {
    if (is_loop_[id]) return id;
  }
  return std::nullopt;
}

}  // namespace memreuse
