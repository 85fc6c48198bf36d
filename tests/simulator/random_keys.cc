#include "tests/simulator/random_keys.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "tests/simulator/device.h"
#include "tests/simulator/fused_groups.h"
#include "tests/simulator/places.h"
#include "tests/simulator/random_graph.h"

namespace memreuse::simulator {
namespace {

// Whether a choice may stand for its storage, which the format then keeps free of gaps.
bool MayBeChosen(const Document& document, TensorId tensor) {
  const Places places(document);
  for (TensorId id = 0; id < document.graph.tensors.size(); ++id) {
    if (!document.graph.tensors[id].choice) continue;
    if (Lists(places.Lineage(id), places.Lineage(tensor).back())) return true;
  }
  return false;
}

void AddZeroed(Document& document, Dice& dice) {
  Graph& graph = document.graph;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    Tensor& tensor = graph.tensors[id];
    if (tensor.container || tensor.size < 4 || MayBeChosen(document, id)) continue;
    const Bytes size = tensor.size;
    const std::optional<TensorId> to = Places(document).CarriedTo(id);
    if (to && dice.Percent(90)) {
      tensor.zeroed = graph.tensors[*to].zeroed;
    } else if (tensor.alias && graph.tensors[tensor.alias->of].zeroed && dice.Percent(70)) {
      tensor.zeroed = std::vector<ByteRange>{{dice.Pick({Bytes{0}, size / 2}), size}};
    } else if (dice.Percent(tensor.alias ? 3 : 25)) {
      tensor.zeroed = dice.Pick<std::vector<ByteRange>>({{{size / 2, size}},
                                                         {{size / 2, size}},
                                                         {{size - 1, size}},
                                                         {{0, 1}, {size - 2, size}},
                                                         {{1, size - 1}},
                                                         {{0, size}}});
    }
  }
}

void AddLeads(Graph& graph, Dice& dice) {
  for (const Kernel& kernel : graph.kernels) {
    for (const TensorId output : kernel.outputs) {
      Tensor& tensor = graph.tensors[output];
      if (!tensor.IsStorage() || tensor.shifted_overwrite || kernel.inputs.empty()) continue;
      for (int count = dice.Pick({0, 1, 1, 1, 2}); count > 0; --count) {
        const TensorId input = dice.Pick(kernel.inputs);
        if (input == output) continue;
        if (dice.Percent(70)) std::erase(tensor.may_overwrite, input);
        tensor.shifted_overwrite.Ensure().push_back(
            {.of = input, .lead = dice.Pick<Bytes>({0, 1, 2, 2, 4})});
      }
    }
  }
}

// A later kernel reads or updates some columns of `base`, and often no longer all of it. It may
// also have a workspace that would fit between two rows.
void AddColumns(Graph& graph, TensorId base, Bytes stride, bool right, Dice& dice) {
  const Bytes room = graph.tensors[base].size;
  const Bytes run = dice.Percent(80) ? stride / 2 : dice.Between(1, static_cast<Step>(stride));
  const Bytes offset = (right ? stride - run : 0) + (dice.Percent(8) ? 1 : 0);
  const Step first = StepsNaming(graph, base).value_or(StepRange{}).first +
                     (graph.tensors[base].InPlaceAtStart() ? 0 : 1);
  if (first >= std::ssize(graph.kernels)) return;
  Kernel& kernel = graph.kernels[dice.Between(first, std::ssize(graph.kernels) - 1)];
  const bool updates = !graph.tensors[base].MustSurvive() && dice.Percent(50);
  if (dice.Percent(70)) std::erase(kernel.inputs, base);
  (updates ? kernel.outputs : kernel.inputs).push_back(graph.tensors.size());
  graph.tensors.push_back({.id = "t" + std::to_string(graph.tensors.size()),
                           .size = run * (room / stride),
                           .alias = Alias{.kind = updates ? AliasKind::kRef : AliasKind::kView,
                                          .of = base,
                                          .offset = offset,
                                          .rows = room / stride,
                                          .stride = stride}});
  if (dice.Percent(30)) return;
  kernel.workspaces.push_back(graph.tensors.size());
  graph.tensors.push_back({.id = "t" + std::to_string(graph.tensors.size()), .size = stride - run});
}

void AddStrided(Document& document, Dice& dice) {
  Graph& graph = document.graph;
  for (int tries = 3; tries > 0; --tries) {
    const TensorId base = dice.Below(graph.tensors.size());
    const Tensor& tensor = graph.tensors[base];
    const auto works_in_it = [&](const Kernel& kernel) { return Lists(kernel.workspaces, base); };
    if (tensor.size < 4 || (tensor.alias && tensor.alias->rows > 1)) continue;
    if (MayBeChosen(document, base) || std::ranges::any_of(graph.kernels, works_in_it)) continue;
    const Bytes stride = dice.Percent(70) ? tensor.size / 2 : 2;
    for (const bool right : {false, true}) {
      if (dice.Percent(70)) AddColumns(graph, base, stride, right, dice);
    }
  }
}

// Two windows on one tensor in a `contiguous` list, which most often are adjacent.
void AddListedWindows(Document& document, Dice& dice) {
  Graph& graph = document.graph;
  const TensorId base = 0;
  if (graph.tensors[base].size < 6 || !graph.tensors[base].InPlaceAtStart()) return;
  std::vector<TensorId>& list = graph.contiguous.emplace_back();
  for (const Bytes offset : {Bytes{0}, dice.Pick<Bytes>({2, 2, 2, 1, 4})}) {
    list.push_back(graph.tensors.size());
    graph.tensors.push_back({.id = "t" + std::to_string(graph.tensors.size()),
                             .size = 2,
                             .alignment = dice.Pick<Bytes>({1, 1, 2, 4}),
                             .alias = Alias{.of = base, .offset = offset}});
  }
}

bool CanBeFusedWithNext(const Document& document, KernelId kernel) {
  const Graph& graph = document.graph;
  const KernelId next = kernel + 1;
  if (next >= graph.kernels.size() || FusedGroupOf(document.plan, next)) return false;
  for (const Region& region : graph.regions) {
    for (const KernelSpan& arm : region.arms) {
      if (arm.first == next || arm.end == next) return false;
    }
  }
  return graph.kernels[kernel].stream == graph.kernels[next].stream;
}

bool HasRefusedLoops(const Graph& graph) {
  for (const Region& inner : graph.regions) {
    for (const Region& outer : graph.regions) {
      if (&inner == &outer || inner.barrier || outer.barrier || !inner.optional) continue;
      if (outer.first() <= inner.first() && inner.end() <= outer.end()) return true;
    }
  }
  return false;
}

template <typename Items, typename Remove>
bool RemoveFromEach(Items& items, const Remove& remove) {
  bool any = false;
  for (auto& item : items) any |= static_cast<bool>(remove(item));
  return any;
}

// Its bytes become all those from its first to its last.
bool RemoveStride(Tensor& tensor) {
  if (!tensor.alias || tensor.alias->rows == 1) return false;
  tensor.size = ExtentOf(tensor);
  tensor.alias->rows = 1;
  tensor.alias->stride = 0;
  return true;
}

}  // namespace

void AddKernelKeys(Document& document, Dice& dice) {
  Graph& graph = document.graph;
  if (!graph.kernels.empty() && dice.Percent(45)) AddStrided(document, dice);
  if (dice.Percent(35)) AddZeroed(document, dice);
  if (dice.Percent(40)) AddLeads(graph, dice);
  const bool over_reads = dice.Percent(30);
  for (TensorId id = 0; over_reads && id < graph.tensors.size(); ++id) {
    if (Places(document).Of(id) && dice.Percent(40))
      graph.tensors[id].over_read = dice.Pick<Bytes>({1, 4, 16});
  }
  if (!graph.kernels.empty() && dice.Percent(5)) AddListedWindows(document, dice);
  for (int count = dice.Pick({0, 0, 0, 2, 4}); count > 0; --count) Fuse(document, dice);
  for (int count = dice.Pick({0, 0, 1, 2}); count > 0; --count) {
    if (const auto sync = RandomNextTripSync(graph, dice)) graph.syncs.push_back(*sync);
  }
}

bool Fuse(Document& document, Dice& dice) {
  if (document.graph.kernels.empty()) return false;
  std::vector<KernelId> group = {static_cast<KernelId>(dice.Below(document.graph.kernels.size()))};
  if (FusedGroupOf(document.plan, group.front())) return false;
  while (CanBeFusedWithNext(document, group.back()) && (group.size() == 1 || dice.Percent(40))) {
    group.push_back(group.back() + 1);
  }
  if (group.size() == 1) return false;
  document.plan.fused.push_back(std::move(group));
  return true;
}

bool LoosenLoop(Graph& graph, Dice& dice) {
  if (graph.regions.empty()) return false;
  Region& loop = graph.regions[dice.Below(graph.regions.size())];
  const bool optional = dice.Percent(50);
  bool& flag = optional ? loop.optional : loop.barrier;
  if (loop.kind != RegionKind::kLoop || flag == optional) return false;
  flag = optional;
  if (HasRefusedLoops(graph)) flag = !optional;
  return flag == optional;
}

std::optional<Sync> RandomNextTripSync(const Graph& graph, Dice& dice) {
  if (graph.regions.empty()) return std::nullopt;
  const Region& loop = graph.regions[dice.Below(graph.regions.size())];
  if (loop.kind != RegionKind::kLoop) return std::nullopt;
  Sync sync{.next_trip = true};
  sync.from = dice.Between(loop.first(), loop.end() - 1);
  sync.to = dice.Between(loop.first(), loop.end() - 1);
  if (dice.Percent(25)) sync.event = dice.Below(3);
  return sync;
}

std::optional<Sync> MissingSync(const Document& document, const Simulation& simulation,
                                Dice& dice) {
  if (simulation.unordered.empty()) return std::nullopt;
  const Graph& graph = document.graph;
  const auto [from, to] = *std::next(simulation.unordered.begin(),
                                     static_cast<Step>(dice.Below(simulation.unordered.size())));
  const bool in_loop = CommonLoop(graph, from, to) != nullptr;
  const bool forwards = from < to && !InDifferentArms(graph, from, to);
  if (!forwards && !in_loop) return std::nullopt;
  Sync sync{.from = from, .to = to, .next_trip = !forwards || (in_loop && dice.Percent(30))};
  if (dice.Percent(15)) sync.event = dice.Below(3);
  return sync;
}

const std::array<Key, 8> kKernelKeys = {{
    {"over_read",
     [](Document& document) {
       return RemoveFromEach(document.graph.tensors,
                             [](Tensor& tensor) { return std::exchange(tensor.over_read, 0); });
     }},
    {"zeroed",
     [](Document& document) {
       return RemoveFromEach(document.graph.tensors,
                             [](Tensor& tensor) { return std::exchange(tensor.zeroed, {}); });
     }},
    {"lead",
     [](Document& document) {
       return RemoveFromEach(document.graph.tensors, [](Tensor& tensor) {
         return std::exchange(tensor.shifted_overwrite, {});
       });
     }},
    {"stride",
     [](Document& document) { return RemoveFromEach(document.graph.tensors, RemoveStride); }},
    {"optional",
     [](Document& document) {
       return RemoveFromEach(document.graph.regions,
                             [](Region& loop) { return std::exchange(loop.optional, false); });
     }},
    {"barrier",
     [](Document& document) {
       return RemoveFromEach(document.graph.regions,
                             [](Region& loop) { return !std::exchange(loop.barrier, true); });
     }},
    {"next_trip",
     [](Document& document) {
       const auto crosses_trips = [](const Sync& sync) { return sync.next_trip; };
       return std::erase_if(document.graph.syncs, crosses_trips) +
                  std::erase_if(document.plan.syncs, crosses_trips) >
              0;
     }},
    {"fused", [](Document& document) { return !std::exchange(document.plan.fused, {}).empty(); }},
}};

}  // namespace memreuse::simulator
