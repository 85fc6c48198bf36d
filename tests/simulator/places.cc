#include "tests/simulator/places.h"

#include <algorithm>
#include <numeric>

namespace memreuse::simulator {

const Placement* Places::PlacementOf(TensorId tensor) const {
  for (const Placement& placement : *document_.plan.placements) {
    if (placement.tensor == tensor) return &placement;
  }
  return nullptr;
}

const WorkspaceSlot* Places::SlotOf(TensorId tensor) const {
  if (document_.plan.workspace_slots.empty() || PlacementOf(tensor) != nullptr) return nullptr;
  const WorkspaceSlot* shared = nullptr;
  for (const Kernel& kernel : document_.graph.kernels) {
    for (const WorkspaceSlot& slot : document_.plan.workspace_slots) {
      if (slot.index >= kernel.workspaces.size() || kernel.workspaces[slot.index] != tensor) {
        continue;
      }
      if (slot.stream == kernel.stream) return &slot;
      if (!slot.stream) shared = &slot;
    }
  }
  return shared;
}

std::optional<TensorId> Places::CarriedTo(TensorId tensor) const {
  for (const Region& region : document_.graph.regions) {
    for (const Carry& carry : region.carries) {
      if (carry.from == tensor) return carry.to;
    }
  }
  return std::nullopt;
}

bool Places::IsFree(TensorId tensor) const {
  return document_.graph.tensors[tensor].IsStorage() && !CarriedTo(tensor);
}

std::optional<Place> Places::Of(TensorId tensor) const {
  const Tensor& described = document_.graph.tensors[tensor];
  if (described.choice) return std::nullopt;
  if (described.alias) {
    std::optional<Place> place = Of(described.alias->of);
    if (place) place->offset += described.alias->offset;
    return place;
  }
  if (const auto to = CarriedTo(tensor)) return Of(*to);
  if (const Placement* own = PlacementOf(tensor)) return Place{own->arena, own->offset};
  if (const WorkspaceSlot* slot = SlotOf(tensor)) return Place{slot->arena, slot->offset};
  return Place{document_.plan.arenas.size() + tensor, 0};
}

std::optional<Place> Places::InPlan(TensorId tensor) const {
  const std::optional<Place> place = Of(tensor);
  return place && place->space < document_.plan.arenas.size() ? place : std::nullopt;
}

std::vector<TensorId> Places::Lineage(TensorId tensor) const {
  std::vector<TensorId> lineage = {tensor};
  for (std::size_t i = 0; i < lineage.size(); ++i) {
    const Tensor& member = document_.graph.tensors[lineage[i]];
    if (member.alias) lineage.push_back(member.alias->of);
    if (!member.choice) continue;
    for (const Binding& binding : *member.choice) lineage.push_back(binding.of);
  }
  return lineage;
}

TensorId Places::AnchorOf(TensorId tensor) const {
  tensor = Lineage(tensor).back();
  while (const auto to = CarriedTo(tensor)) tensor = *to;
  return tensor;
}

Bytes Places::ReservedSize(TensorId tensor) const {
  const Placement* own = PlacementOf(tensor);
  return std::max(document_.graph.tensors[tensor].size, own ? own->size.value_or(0) : 0);
}

ByteRange Places::WindowOf(TensorId tensor) const {
  const Tensor& described = document_.graph.tensors[tensor];
  const Bytes begin = Of(tensor)->offset;
  const ByteRange whole = {begin, begin + ExtentOf(described)};
  return described.alias ? Intersect(WindowOf(described.alias->of), whole) : whole;
}

Bytes Places::HighestEnd(ArenaId arena) const {
  Bytes end = 0;
  for (TensorId tensor = 0; tensor < document_.graph.tensors.size(); ++tensor) {
    const Bytes over_read = document_.graph.tensors[tensor].over_read;
    const std::optional<Place> place = over_read > 0 ? InPlan(tensor) : std::nullopt;
    if (place && place->space == arena && !WindowOf(tensor).empty())
      end = std::max(end, WindowOf(tensor).end + over_read);
  }
  for (TensorId tensor = 0; tensor < document_.graph.tensors.size(); ++tensor) {
    const std::optional<Place> place = InPlan(tensor);
    if (!place || place->space != arena || !document_.graph.tensors[tensor].IsStorage()) continue;
    if (ReservedSize(tensor) > 0) end = std::max(end, place->offset + ReservedSize(tensor));
  }
  for (const WorkspaceSlot& slot : document_.plan.workspace_slots) {
    if (slot.arena == arena && slot.size > 0) end = std::max(end, slot.offset + slot.size);
  }
  return end;
}

namespace {

class AddressRules {
 public:
  explicit AddressRules(const Document& document)
      : graph_(document.graph), plan_(document.plan), places_(document) {}

  RuleSet Broken(std::optional<Bytes> budget) {
    for (TensorId tensor = 0; tensor < graph_.tensors.size(); ++tensor) {
      JudgeAlias(tensor);
      JudgeAssignment(tensor);
      JudgeAddress(tensor);
      JudgeOutsideAlignments(tensor);
    }
    for (ArenaId id = 0; id < plan_.arenas.size(); ++id) {
      const Arena& arena = plan_.arenas[id];
      const Bytes end = places_.HighestEnd(id);
      const Bytes size = arena.size.value_or(end);
      BreakIf(end > size, Rule::kOutOfBounds);
      BreakIf(arena.capacity && size > *arena.capacity, Rule::kOverCapacity);
      BreakIf(budget && size > *budget, Rule::kOverBudget);
    }
    for (const auto& group : graph_.contiguous) JudgeContiguous(group);
    for (const auto& group : graph_.same_address) JudgeSameAddress(group);
    return broken_;
  }

 private:
  void BreakIf(bool condition, Rule rule) {
    if (condition) broken_.insert(rule);
  }

  void JudgeAlias(TensorId id) {
    const Tensor& tensor = graph_.tensors[id];
    const Placement* own = places_.PlacementOf(id);
    if (own && !places_.IsFree(id) && tensor.size > 0 && !IsUnassigned(places_.AnchorOf(id))) {
      BreakIf(places_.Of(id) != Place{own->arena, own->offset}, Rule::kAliasAddress);
    }
    if (!tensor.alias) return;
    BreakIf(tensor.alias->offset + ExtentOf(tensor) > graph_.tensors[tensor.alias->of].size,
            Rule::kAliasBounds);
    if (!tensor.IsRef() || tensor.size == 0) return;
    for (const TensorId origin : places_.Lineage(id)) {
      const Tensor& updated = graph_.tensors[origin];
      BreakIf(updated.kind == TensorKind::kConstant || updated.preserve, Rule::kRefReadOnly);
    }
  }

  bool GivesAddressToOutput(TensorId storage) const {
    for (const TensorId output : graph_.outputs) {
      if (graph_.tensors[output].size == 0) continue;
      for (const TensorId member : places_.Lineage(output)) {
        if (graph_.tensors[member].IsStorage() && places_.AnchorOf(member) == storage) return true;
      }
    }
    return false;
  }

  bool IsUnassigned(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.size == 0 || tensor.external || tensor.InPlaceAtStart()) return false;
    return places_.IsFree(id) && !places_.InPlan(id);
  }

  void JudgeAssignment(TensorId id) {
    if (!IsUnassigned(id)) return;
    broken_.insert(GivesAddressToOutput(id) ? Rule::kOutputUnassigned : Rule::kUnassigned);
  }

  void JudgeAddress(TensorId id) {
    const Tensor& tensor = graph_.tensors[id];
    const Placement* own = places_.PlacementOf(id);
    BreakIf(own && own->size && *own->size < tensor.size, Rule::kTooSmall);
    const std::optional<Place> place = places_.InPlan(id);
    if (!place || tensor.size == 0) return;
    const Arena& arena = plan_.arenas[place->space];
    const WorkspaceSlot* slot = places_.SlotOf(id);
    BreakIf(slot && slot->size < tensor.size, Rule::kWorkspaceTooSmall);
    BreakIf(place->offset % tensor.alignment != 0, Rule::kMisaligned);
    BreakIf(tensor.IsStorage() && place->offset % arena.alignment != 0, Rule::kMisaligned);
    BreakIf(tensor.arena && *tensor.arena != arena.id, Rule::kWrongArena);
  }

  // The plan does not say where this storage lies, so each address is tried.
  void JudgeOutsideAlignments(TensorId storage) {
    if (!places_.IsFree(storage) || places_.InPlan(storage)) return;
    const std::size_t space = places_.Of(storage)->space;
    std::vector<std::pair<Bytes, Bytes>> demands;  // An offset in it, and that one's alignment.
    Bytes period = 1;
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      const Tensor& tensor = graph_.tensors[id];
      if (tensor.alignment == 1 || tensor.size == 0) continue;
      const std::optional<Place> place = places_.Of(id);
      if (!place || place->space != space) continue;
      demands.emplace_back(place->offset, tensor.alignment);
      period = std::lcm(period, tensor.alignment);
    }
    for (Bytes address = 0; address < period; ++address) {
      const auto is_met = [&](const auto& at) { return (address + at.first) % at.second == 0; };
      if (std::ranges::all_of(demands, is_met)) return;
    }
    broken_.insert(Rule::kMisaligned);
  }

  // Outside the plan, only windows on one storage have a known distance.
  void JudgeContiguous(const std::vector<TensorId>& group) {
    const auto in_plan = [&](Place place) { return place.space < plan_.arenas.size(); };
    std::optional<Place> expected;
    for (const TensorId member : group) {
      if (graph_.tensors[member].size == 0) continue;
      const std::optional<Place> place = places_.Of(member);
      const bool comparable =
          expected && place &&
          (expected->space == place->space || (in_plan(*expected) && in_plan(*place)));
      BreakIf(comparable && place != expected, Rule::kNotContiguous);
      expected = place;
      if (!place) continue;
      expected->offset = RoundUp(place->offset + places_.ReservedSize(member),
                                 in_plan(*place) ? plan_.arenas[place->space].alignment : 1);
    }
  }

  void JudgeSameAddress(const std::vector<TensorId>& group) {
    std::optional<Place> first;
    for (const TensorId member : group) {
      const std::optional<Place> place = places_.InPlan(member);
      if (!place || graph_.tensors[member].size == 0) continue;
      if (!first) first = place;
      BreakIf(place != first, Rule::kAliasAddress);
    }
  }

  const Graph& graph_;
  const Plan& plan_;
  Places places_;
  RuleSet broken_;
};

}  // namespace

RuleSet BrokenAddressRules(const Document& document, std::optional<Bytes> budget) {
  return AddressRules(document).Broken(budget);
}

}  // namespace memreuse::simulator
