#include "tests/simulator/random_graph.h"

#include <algorithm>
#include <vector>

#include "tests/simulator/graph_builder.h"
#include "tests/simulator/machine.h"
#include "tests/simulator/places.h"
#include "tests/simulator/random_keys.h"
#include "tests/simulator/random_plan.h"

namespace memreuse::simulator {
namespace {

Features SomeOf(Features features, Dice& dice) {
  features.streams &= dice.Percent(80);
  features.regions &= dice.Percent(features.kernel_keys ? 80 : 55);
  features.aliases &= dice.Percent(65);
  features.in_place &= dice.Percent(75);
  features.declared &= dice.Percent(22);
  features.constraints &= dice.Percent(25);
  features.imported &= dice.Percent(35);
  return features;
}

void AddOrdering(Document& document, Dice& dice, bool large) {
  Graph& graph = document.graph;
  graph.ordered_by =
      dice.Pick<OrderedBy>({{true, true}, {true, true}, {true, false}, {false, true}});
  if (!graph.ordered_by.data) {
    const Machine machine(document);
    for (KernelId to = 0; to < graph.kernels.size(); ++to) {
      for (const KernelId from : machine.Suppliers(to)) {
        if (graph.kernels[from].stream == graph.kernels[to].stream) continue;
        if (InDifferentArms(graph, from, to) || dice.Percent(large ? 3 : 15)) continue;
        graph.syncs.push_back({.from = from, .to = to});
      }
    }
  }
  for (auto count = dice.Between(0, large ? std::ssize(graph.kernels) : 3); count > 0; --count) {
    if (const auto sync = RandomSync(graph, dice)) graph.syncs.push_back(*sync);
  }
  for (Sync& sync : graph.syncs) {
    if (dice.Percent(large ? 15 : 35)) sync.event = dice.Below(large ? 4 : 2);
  }
}

void DeclareLife(Graph& graph, TensorId tensor, Dice& dice) {
  std::vector<StepRange>& live = graph.tensors[tensor].live.Ensure();
  if (dice.Percent(5)) return;
  std::optional<StepRange> steps = StepsNaming(graph, tensor);
  if (!steps || dice.Percent(20)) {
    const Step first = dice.Between(-2, 6);
    steps = {first, first + dice.Between(1, 3)};
  }
  steps->first -= dice.Pick({0, 0, 0, 1});
  steps->end += dice.Pick({0, 0, 0, 1});
  live.push_back(*steps);
  if (steps->end - steps->first >= 3 && dice.Percent(40)) {
    live.back().end = steps->first + 1;
    live.push_back({dice.Between(steps->first + 2, steps->end - 1), steps->end});
  }
}

void DeclareLives(Graph& graph, Dice& dice) {
  const unsigned chance = dice.Pick({20U, 50U, 100U});
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    const bool required = graph.kernels.empty() && !tensor.InPlaceAtStart();
    TensorId root = id;
    while (graph.tensors[root].alias) root = graph.tensors[root].alias->of;
    if (graph.tensors[root].choice) continue;
    if (required || dice.Percent(chance)) DeclareLife(graph, id, dice);
  }
}

// Up to `count` storages whose address the plan is free to choose, and that are in no group yet.
std::vector<TensorId> Ungrouped(const Document& document, std::size_t count, Dice& dice) {
  const Graph& graph = document.graph;
  std::vector<TensorId> members;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!Places(document).IsFree(id) || tensor.external || tensor.InPlaceAtStart()) continue;
    if (tensor.arena || tensor.alignment != 1 || GroupOf(graph, id).size() > 1) continue;
    members.push_back(id);
  }
  dice.Shuffle(members);
  members.resize(std::min(count, members.size()));
  return members;
}

void AddConstraints(Document& document, Dice& dice) {
  Plan& plan = document.plan;
  if (dice.Percent(50)) plan.arenas.push_back({.id = "slow"});
  for (Arena& arena : plan.arenas) arena.alignment = dice.Pick<Bytes>({1, 2, 4});
  for (Tensor& tensor : document.graph.tensors) {
    if (tensor.choice) continue;
    if (dice.Percent(12)) tensor.alignment = dice.Pick<Bytes>({2, 4, 8});
    if (dice.Percent(12)) tensor.arena = plan.arenas[dice.Below(plan.arenas.size())].id;
  }
  if (!dice.Percent(60)) return;
  std::vector<TensorId> group = Ungrouped(document, dice.Between(2, 3), dice);
  if (group.size() > 1) document.graph.contiguous.push_back(std::move(group));
}

void AddImportedKeys(Document& document, Dice& dice) {
  Graph& graph = document.graph;
  if (dice.Percent(35)) {
    std::vector<TensorId> group = Ungrouped(document, 2, dice);
    if (group.size() > 1) graph.same_address.push_back(std::move(group));
  }
  if (dice.Percent(4)) graph.unverified.push_back({.reason = "a custom call", .tensors = {0}});
  if (graph.kernels.empty() || !dice.Percent(25)) return;
  graph.kernels[dice.Below(graph.kernels.size())].workspaces.push_back(graph.tensors.size());
  graph.tensors.push_back({.id = "container", .size = 24, .container = true});
}

// A loop without a barrier is seldom sound by chance. These syncs leave it only just so.
void AddMissingSyncs(Document& document, Dice& dice) {
  for (std::size_t left = 2 * document.graph.kernels.size(); left > 0; --left) {
    const Simulation simulation = Simulate(WithoutReuse(document), {}, Schedules::kOneDelayed);
    const auto needs_more = [](Rule rule) {
      return rule != Rule::kRace && rule != Rule::kUnsynchronized;
    };
    if (simulation.safe() || std::ranges::any_of(simulation.broken, needs_more)) return;
    if (const auto sync = MissingSync(document, simulation, dice)) {
      document.graph.syncs.push_back(*sync);
    }
  }
}

}  // namespace

std::optional<StepRange> StepsNaming(const Graph& graph, TensorId tensor) {
  std::optional<StepRange> steps;
  for (Step step = 0; step < std::ssize(graph.kernels); ++step) {
    const Kernel& kernel = graph.kernels[step];
    for (const auto* list : {&kernel.inputs, &kernel.outputs, &kernel.workspaces}) {
      if (std::ranges::count(*list, tensor) > 0) steps = {steps ? steps->first : step, step + 1};
    }
  }
  return steps;
}

bool InDifferentArms(const Graph& graph, KernelId a, KernelId b) {
  for (const Region& region : graph.regions) {
    if (std::min(a, b) < region.first() || std::max(a, b) >= region.end()) continue;
    for (const KernelSpan& arm : region.arms) {
      if (std::min(a, b) < arm.first && arm.first <= std::max(a, b)) return true;
    }
  }
  return false;
}

Features WithSettledSize(Features features, Dice& dice) {
  if (!features.large()) return features;
  features.min_kernels = dice.Between(features.min_kernels, features.max_kernels);
  features.max_kernels = features.min_kernels;
  return features;
}

Document DraftGraph(Dice& dice, const Features& features, bool careless) {
  const Features some = SomeOf(features, dice);
  Document document;
  document.plan.placements.emplace();
  if (some.declared && !some.large() && dice.Percent(12)) {
    document.graph = BuildTensorsAlone(dice, some);
  } else {
    document.graph = BuildKernels(dice, some, careless);
    if (some.streams) AddOrdering(document, dice, some.large());
  }
  if (some.declared) DeclareLives(document.graph, dice);
  if (some.constraints) AddConstraints(document, dice);
  if (some.imported) AddImportedKeys(document, dice);
  if (some.kernel_keys) {
    AddKernelKeys(document, dice);
    if (!careless || dice.Percent(50)) AddMissingSyncs(document, dice);
  }
  document.plan.placements.reset();
  return document;
}

Document RandomGraph(std::uint64_t seed, const Features& features) {
  Dice dice(seed);
  const Features sized = WithSettledSize(features, dice);
  for (;;) {
    Document document = DraftGraph(dice, sized, false);
    if (Simulate(WithoutReuse(document)).safe()) return document;
  }
}

}  // namespace memreuse::simulator
