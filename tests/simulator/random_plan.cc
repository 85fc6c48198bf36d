#include "tests/simulator/random_plan.h"

#include <algorithm>

#include "tests/simulator/places.h"
#include "tests/simulator/random_keys.h"

namespace memreuse::simulator {
namespace {

constexpr Bytes kEveryAlignment = 8;
constexpr std::size_t kTrialsPerGraph = 8;

// From the first kernel that names it to the last. It ignores aliases, loops and streams.
StepRange NaiveLife(const Graph& graph, TensorId tensor) {
  StepRange steps = StepsNaming(graph, tensor).value_or(StepRange{0, 1});
  if (graph.tensors[tensor].InPlaceAtStart()) steps.first = 0;
  return steps;
}

bool Meet(StepRange a, StepRange b) { return a.first < b.end && b.first < a.end; }

// Makes one small change to a plan. Each change returns false if it finds nothing to work on.
class PlanChanger {
 public:
  PlanChanger(Trial& trial, Dice& dice)
      : trial_(trial),
        graph_(trial.document.graph),
        plan_(trial.document.plan),
        placements_(*plan_.placements),
        places_(trial.document),
        dice_(dice) {}

  void ChangeOnce(const Features& features) {
    static constexpr Change kChanges[] = {
        {75, &PlanChanger::MoveOntoAnother}, {12, &PlanChanger::MoveInPlace},
        {2, &PlanChanger::MoveAlone},        {2, &PlanChanger::AddSync},
        {2, &PlanChanger::DropSync},         {2, &PlanChanger::UseSlot},
        {2, &PlanChanger::PlaceAlias},       {1, &PlanChanger::Reserve},
        {1, &PlanChanger::Unplace},          {1, &PlanChanger::LimitArena}};
    static constexpr Change kChangesForKeys[] = {
        {20, &PlanChanger::MoveToLead},     {66, &PlanChanger::MoveIntoGap},
        {3, &PlanChanger::FuseKernels},     {5, &PlanChanger::Loosen},
        {2, &PlanChanger::AddNextTripSync}, {3, &PlanChanger::DropSync},
        {1, &PlanChanger::LimitArena}};
    for (;;) {
      const Change* change = features.kernel_keys && dice_.Percent(80) ? kChangesForKeys : kChanges;
      for (std::uint64_t draw = dice_.Below(100); draw >= change->weight; ++change) {
        draw -= change->weight;
      }
      if ((this->*change->make)()) return;
    }
  }

 private:
  struct Change {
    std::uint64_t weight;  // In percent.
    bool (PlanChanger::*make)();
  };

  TensorId AnyTensor() { return dice_.Below(graph_.tensors.size()); }
  // `exact`, or now and then one more or less.
  Bytes Around(Bytes exact) { return std::max<Bytes>(exact + dice_.Pick({0, 1, 1, 2}), 1) - 1; }

  Placement& Entry(TensorId tensor) {
    const auto found = std::ranges::find(placements_, tensor, &Placement::tensor);
    if (found != placements_.end()) return *found;
    return placements_.emplace_back(Placement{.tensor = tensor});
  }

  // Where it is on some path, if that is in the plan.
  std::optional<Place> SomePlace(TensorId tensor) {
    const Tensor& described = graph_.tensors[tensor];
    if (described.choice) return SomePlace(dice_.Pick(*described.choice).of);
    if (!described.alias) return places_.InPlan(tensor);
    std::optional<Place> place = SomePlace(described.alias->of);
    if (place) place->offset += described.alias->offset;
    return place;
  }

  // Takes its group along.
  bool Move(TensorId tensor, Place to) {
    const std::optional<Place> from = places_.InPlan(tensor);
    if (from == to || graph_.tensors[tensor].external) return false;
    for (const TensorId member : GroupOf(graph_, tensor)) {
      if (member != tensor && (!from || !places_.PlacementOf(member))) continue;
      Placement& entry = Entry(member);
      const Bytes origin = member == tensor ? entry.offset : from->offset;
      entry.arena = to.space;
      entry.offset = std::max(entry.offset + to.offset, origin) - origin;
    }
    return true;
  }

  bool MoveOntoAnother() {
    const TensorId tensor = places_.AnchorOf(AnyTensor());
    const TensorId other = AnyTensor();
    std::optional<Place> place = SomePlace(other);
    if (!place || places_.AnchorOf(other) == tensor) return false;
    if (Meet(NaiveLife(graph_, tensor), NaiveLife(graph_, other)) && dice_.Percent(75))
      return false;
    const auto size = static_cast<std::int64_t>(graph_.tensors[tensor].size);
    const auto room = static_cast<std::int64_t>(graph_.tensors[other].size);
    const auto shift =
        dice_.Pick<std::int64_t>({0, 0, 0, 0, room - 1, 1 - size, room / 2, room - size, room});
    place->offset = std::max<std::int64_t>(static_cast<std::int64_t>(place->offset) + shift, 0);
    if (dice_.Percent(90)) {
      place->offset -= place->offset % std::max(graph_.tensors[tensor].alignment,
                                                plan_.arenas[place->space].alignment);
    }
    return Move(tensor, *place);
  }

  bool MoveInPlace() {
    if (graph_.kernels.empty()) return false;
    const Kernel& kernel = graph_.kernels[dice_.Below(graph_.kernels.size())];
    if (kernel.inputs.empty() || kernel.outputs.empty()) return false;
    const TensorId output = dice_.Pick(kernel.outputs);
    const Tensor& tensor = graph_.tensors[output];
    if (tensor.may_overwrite.empty() && !tensor.unproven_overwrite && !kernel.opaque) return false;
    std::optional<Place> place = SomePlace(dice_.Pick(kernel.inputs));
    if (!place || !places_.IsFree(output)) return false;
    place->offset += dice_.Percent(12) ? 1 : 0;
    return Move(output, *place);
  }

  // Puts an output about its lead below an input, by moving either.
  bool MoveToLead() {
    const TensorId output = AnyTensor();
    if (!graph_.tensors[output].shifted_overwrite) return false;
    const ShiftedOverwrite shifted = dice_.Pick(*graph_.tensors[output].shifted_overwrite);
    const Bytes lead = Around(shifted.lead);
    if (const auto below = places_.InPlan(output);
        below && places_.IsFree(shifted.of) && dice_.Percent(50)) {
      return Move(shifted.of, {below->space, below->offset + lead});
    }
    const std::optional<Place> above = SomePlace(shifted.of);
    return above && above->offset >= lead && places_.IsFree(output) &&
           Move(output, {above->space, above->offset - lead});
  }

  // Makes a tensor start or end about where another's zeroed bytes, or a gap in it, do.
  bool MoveIntoGap() {
    const TensorId other = AnyTensor();
    const Tensor& gapped = graph_.tensors[other];
    TensorId tensor = places_.AnchorOf(AnyTensor());
    for (const Kernel& kernel : graph_.kernels) {
      const bool uses_it = Lists(kernel.inputs, other) || Lists(kernel.outputs, other);
      if (gapped.IsStrided() && uses_it && !kernel.workspaces.empty())
        tensor = kernel.workspaces.back();
    }
    const std::optional<Place> place = SomePlace(other);
    if (!place || !gapped.HasGaps() || places_.AnchorOf(other) == tensor) return false;
    const ByteRange gap = gapped.zeroed
                              ? dice_.Pick(*gapped.zeroed)
                              : ByteRange{gapped.size / gapped.alias->rows, gapped.alias->stride};
    const Tensor& moved = graph_.tensors[tensor];
    if (!gapped.zeroed && moved.size > gap.size()) return false;
    if (!gapped.zeroed && dice_.Percent(50))
      return Move(tensor, {place->space, place->offset + gap.begin});
    if (gapped.zeroed && !moved.zeroed && dice_.Percent(85)) return false;
    const Bytes edge = place->offset + dice_.Pick({gap.begin, gap.end});
    const Bytes back = moved.zeroed && dice_.Percent(60) ? dice_.Pick(*moved.zeroed).begin
                                                         : dice_.Pick({Bytes{0}, moved.size});
    return edge >= back && Move(tensor, {place->space, Around(edge - back)});
  }

  bool FuseKernels() { return Fuse(trial_.document, dice_); }
  bool Loosen() { return LoosenLoop(graph_, dice_); }

  bool AddNextTripSync() {
    const std::optional<Sync> sync = RandomNextTripSync(graph_, dice_);
    if (sync) plan_.syncs.push_back(*sync);
    return sync.has_value();
  }

  bool MoveAlone() {
    const TensorId tensor = AnyTensor();
    const bool constrained = GroupOf(graph_, tensor).size() > 1 || graph_.tensors[tensor].arena;
    if (!places_.PlacementOf(tensor) || !constrained) return false;
    Entry(tensor).arena = dice_.Below(plan_.arenas.size());
    Entry(tensor).offset += dice_.Pick<Bytes>({0, 1, 4, 64});
    return true;
  }

  bool AddSync() {
    std::optional<Sync> sync = RandomSync(graph_, dice_);
    if (!sync) return false;
    if (dice_.Percent(80)) sync->event = dice_.Below(2);
    plan_.syncs.push_back(*sync);
    return true;
  }

  bool DropSync() {
    std::vector<Sync>& syncs = dice_.Percent(70) ? graph_.syncs : plan_.syncs;
    if (syncs.empty()) return false;
    syncs.erase(syncs.begin() + dice_.Below(syncs.size()));
    return true;
  }

  bool UseSlot() {
    WorkspaceSlot slot{.index = dice_.Percent(80) ? 0U : 1U};
    if (dice_.Percent(40)) slot.stream = dice_.Below(2);
    for (const WorkspaceSlot& other : plan_.workspace_slots) {
      if (other.index == slot.index && other.stream == slot.stream) return false;
    }
    std::vector<TensorId> users;
    for (const Kernel& kernel : graph_.kernels) {
      if (slot.index >= kernel.workspaces.size()) continue;
      if (slot.stream && slot.stream != kernel.stream) continue;
      users.push_back(kernel.workspaces[slot.index]);
      slot.size = std::max(slot.size, graph_.tensors[users.back()].size);
    }
    if (users.empty()) return false;
    slot.size = Around(slot.size);
    slot.offset = RoundUp(places_.HighestEnd(0), kEveryAlignment);
    if (const auto place = places_.InPlan(AnyTensor()); place && dice_.Percent(30)) {
      slot.offset = place->offset;
    }
    plan_.workspace_slots.push_back(slot);
    std::erase_if(placements_, [&](const Placement& entry) {
      return std::ranges::count(users, entry.tensor) > 0 && dice_.Percent(85);
    });
    return true;
  }

  bool PlaceAlias() {
    const TensorId tensor = AnyTensor();
    const std::optional<Place> place = places_.Of(tensor);
    if (places_.IsFree(tensor) || !place) return false;
    Entry(tensor).arena = place->space < plan_.arenas.size() ? place->space : 0;
    Entry(tensor).offset = Around(place->offset);
    return true;
  }

  bool Reserve() {
    const TensorId tensor = AnyTensor();
    if (!places_.PlacementOf(tensor)) return false;
    Entry(tensor).size = Around(graph_.tensors[tensor].size) + (dice_.Percent(25) ? 8 : 0);
    return true;
  }

  bool Unplace() {
    if (placements_.empty()) return false;
    placements_.erase(placements_.begin() + dice_.Below(placements_.size()));
    return true;
  }

  bool LimitArena() {
    const ArenaId id = dice_.Below(plan_.arenas.size());
    Arena& arena = plan_.arenas[id];
    *dice_.Pick({&arena.size, &arena.capacity, &trial_.budget}) = Around(places_.HighestEnd(id));
    return true;
  }

  Trial& trial_;
  Graph& graph_;
  Plan& plan_;
  std::vector<Placement>& placements_;
  const Places places_;
  Dice& dice_;
};

Trial FirstTrial(Dice& dice, const Features& features, bool careless) {
  Trial trial{.document = WithoutReuse(DraftGraph(dice, features, careless))};
  const Graph& graph = trial.document.graph;
  std::erase_if(*trial.document.plan.placements, [&](const Placement& entry) {
    return graph.tensors[entry.tensor].InPlaceAtStart() && dice.Percent(35);
  });
  trial.expected = Simulate(trial.document, {}, Schedules::kOneDelayed);
  return trial;
}

// Moves each tensor that is in no group to the first fit above the plan's end. Two may share bytes
// unless their naive lives meet or they are to be kept `apart`.
Document Packed(Document document, const TensorPairs& apart) {
  struct Fit {
    TensorId tensor;
    StepRange life;
    ByteRange bytes;
  };
  const Graph& graph = document.graph;
  Bytes floor = 0;
  for (ArenaId id = 0; id < document.plan.arenas.size(); ++id) {
    floor = std::max(floor, Places(document).HighestEnd(id));
  }
  std::vector<Fit> fits;  // By offset.
  for (Placement& entry : *document.plan.placements) {
    if (GroupOf(graph, entry.tensor).size() > 1) continue;
    const Tensor& tensor = graph.tensors[entry.tensor];
    const Bytes alignment = std::max(tensor.alignment, document.plan.arenas[entry.arena].alignment);
    const StepRange life = NaiveLife(graph, entry.tensor);
    entry.offset = RoundUp(floor, alignment);
    for (const Fit& fit : fits) {
      if (entry.offset + tensor.size <= fit.bytes.begin) break;
      if (Meet(life, fit.life) || apart.contains(std::minmax(entry.tensor, fit.tensor))) {
        entry.offset = std::max(entry.offset, RoundUp(fit.bytes.end, alignment));
      }
    }
    const auto begin = [](const Fit& fit) { return fit.bytes.begin; };
    fits.insert(std::ranges::upper_bound(fits, entry.offset, {}, begin),
                {entry.tensor, life, {entry.offset, entry.offset + tensor.size}});
  }
  return document;
}

// Packs a safe plan again and again, parting the pairs that clashed, until it is safe once more.
// The last unsafe attempt, which has few faults left, joins `trials`, and so does the result.
Trial PackSafely(const Document& roomy, std::vector<Trial>& trials) {
  const Places places(roomy);
  TensorPairs apart;
  std::optional<Trial> last_unsafe;
  for (;;) {
    Trial trial{.document = Packed(roomy, apart)};
    trial.expected = Simulate(trial.document);
    const std::size_t known = apart.size();
    for (const auto& [a, b] : trial.expected.clashes) {
      apart.insert(std::minmax({places.AnchorOf(a), places.AnchorOf(b)}));
    }
    if (apart.size() == known) {
      if (last_unsafe) trials.push_back(std::move(*last_unsafe));
      return trials.emplace_back(std::move(trial));
    }
    last_unsafe = std::move(trial);
  }
}

}  // namespace

std::vector<TensorId> GroupOf(const Graph& graph, TensorId tensor) {
  for (const auto* groups : {&graph.contiguous, &graph.same_address}) {
    for (const std::vector<TensorId>& group : *groups) {
      if (std::ranges::count(group, tensor) > 0) return group;
    }
  }
  return {tensor};
}

std::optional<Sync> RandomSync(const Graph& graph, Dice& dice) {
  if (graph.kernels.size() < 2) return std::nullopt;
  const KernelId from = dice.Below(graph.kernels.size() - 1);
  const KernelId to = dice.Between(from + 1, std::ssize(graph.kernels) - 1);
  if (InDifferentArms(graph, from, to)) return std::nullopt;
  return Sync{.from = from, .to = to};
}

Document WithoutReuse(Document document) {
  const Graph& graph = document.graph;
  const std::vector<Arena>& arenas = document.plan.arenas;
  std::vector<Placement>& placements = document.plan.placements.emplace();
  const Places places(document);
  Bytes end = 0;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!places.IsFree(id) || tensor.external || places.PlacementOf(id)) continue;
    const ArenaId arena =
        tensor.arena ? std::ranges::find(arenas, *tensor.arena, &Arena::id) - arenas.begin() : 0;
    const std::vector<TensorId> group = GroupOf(graph, id);
    const bool stacked = std::ranges::count(graph.same_address, group) > 0;
    Bytes offset =
        RoundUp(end, std::max({kEveryAlignment, tensor.alignment, arenas[arena].alignment}));
    for (const TensorId member : group) {
      placements.push_back({.tensor = member, .arena = arena, .offset = offset});
      end = std::max(end, offset + graph.tensors[member].size);
      if (!stacked) offset = RoundUp(offset + graph.tensors[member].size, arenas[arena].alignment);
    }
  }
  return document;
}

std::vector<Trial> RandomTrials(std::uint64_t seed, const Features& features) {
  Dice dice(seed);
  const bool careless = dice.Percent(25);
  const Features sized = WithSettledSize(features, dice);
  Trial base = FirstTrial(dice, sized, careless);
  while (!careless && !base.expected.safe()) base = FirstTrial(dice, sized, false);
  std::vector<Trial> trials;
  if (!base.expected.safe()) {
    base.expected = Simulate(base.document);
    trials.push_back(base);
  } else if (features.large()) {
    base = PackSafely(base.document, trials);
  }
  // A sound graph with the kernel keys is dearer to find.
  const std::size_t count = kTrialsPerGraph * (features.kernel_keys ? 2 : 1);
  for (std::size_t left = base.expected.safe() ? count : 2; left > 0; --left) {
    Trial trial = base;
    PlanChanger(trial, dice).ChangeOnce(features);
    if (dice.Percent(15)) PlanChanger(trial, dice).ChangeOnce(features);
    trial.expected = Simulate(trial.document, trial.budget);
    const std::optional<Sync> missing =
        features.kernel_keys ? MissingSync(trial.document, trial.expected, dice) : std::nullopt;
    if (missing && !trial.expected.broken.contains(Rule::kOverlap)) {
      trials.push_back(trial);
      trial.document.plan.syncs.push_back(*missing);
      trial.expected = Simulate(trial.document, trial.budget);
    }
    if (trial.expected.safe() || !base.expected.safe()) base = trial;
    trials.push_back(std::move(trial));
  }
  return trials;
}

}  // namespace memreuse::simulator
