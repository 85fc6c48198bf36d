#include "checker/planners/fix/working_plan.h"

#include <algorithm>
#include <map>
#include <utility>

namespace memreuse::fix {

WorkingPlan::WorkingPlan(const Problem& problem)
    : problem_(problem),
      submitted_(problem.analysis(), problem.document().plan),
      movables_(problem.groups().size()),
      dropped_(problem.graph().tensors.size()) {
  for (GroupId id = 0; id < movables_.size(); ++id) {
    movables_[id].shape = problem.groups()[id];
    if (!Misplaced(id)) Adopt(movables_[id]);
  }
}

bool WorkingPlan::Misplaced(GroupId id) const {
  const Group& group = problem_.groups()[id];
  return std::ranges::any_of(group.members, [&](const Member& member) {
    const Tensor& tensor = problem_.graph().tensors[member.storage];
    const std::optional<Address> address = submitted_.AddressOf(member.storage);
    if (address) return address->arena != group.arena;
    return tensor.size > 0 && !tensor.InPlaceAtStart() && !tensor.external &&
           !problem_.analysis().aliases().CarriedTo(member.storage);
  });
}

void WorkingPlan::Adopt(MovableGroup& movable) const {
  std::vector<Member> placed;
  for (Member member : movable.shape.members) {
    const std::optional<Address> address = submitted_.AddressOf(member.storage);
    if (!address) continue;
    member.offset = address->offset;
    placed.push_back(std::move(member));
  }
  if (placed.empty()) return;
  const Bytes start = std::ranges::min(placed, {}, &Member::offset).offset;
  movable.shape.size = 0;
  for (Member& member : placed) {
    member.offset -= start;
    movable.shape.size =
        std::max(movable.shape.size, member.offset + submitted_.ReservedSize(member.storage));
  }
  movable.shape.members = std::move(placed);
  movable.shape.SumUpOverReads();
  movable.shape.phase = start % movable.shape.alignment;
  movable.offset = static_cast<Height>(start);
  movable.old_offsets = {static_cast<Height>(start)};
}

void WorkingPlan::Reshape(GroupId id) {
  MovableGroup& movable = movables_[id];
  movable = {.shape = problem_.groups()[id], .reshaped = true};
  std::map<Height, int> staying;
  for (const Member& member : movable.shape.members) {
    const std::optional<Address> address = submitted_.AddressOf(member.storage);
    if (!address || address->arena != movable.shape.arena || address->offset < member.offset)
      continue;
    const Bytes start = address->offset - member.offset;
    if (movable.shape.Align(start) == start) ++staying[static_cast<Height>(start)];
  }
  for (const auto& [start, count] : staying) movable.old_offsets.push_back(start);
  std::ranges::stable_sort(movable.old_offsets, {}, [&](Height start) { return -staying[start]; });
}

bool WorkingPlan::DropPlacement(TensorId tensor) {
  if (dropped_[tensor] || submitted_.PlacementOf(tensor) == nullptr) return false;
  dropped_[tensor] = true;
  return true;
}

std::vector<Placement> WorkingPlan::RenderPlacements() const {
  const Plan& original = problem_.document().plan;
  std::vector<Placement> placements = original.placements.value_or(std::vector<Placement>());
  for (const MovableGroup& movable : movables_) {
    if (!movable.offset) continue;
    for (const Member& member : movable.shape.members) {
      const Address address = {movable.shape.arena,
                               static_cast<Bytes>(*movable.offset) + member.offset};
      Placement* placement = nullptr;
      if (const Placement* entry = submitted_.PlacementOf(member.storage);
          entry && original.placements) {
        placement = &placements[entry - original.placements->data()];
      } else if (submitted_.AddressOf(member.storage) != address &&
                 !problem_.analysis().aliases().CarriedTo(member.storage)) {
        placement = &placements.emplace_back(Placement{.tensor = member.storage});
      }
      if (placement == nullptr) continue;
      placement->arena = address.arena;
      placement->offset = address.offset;
      if (!movable.reshaped) continue;
      const bool padded = member.size > problem_.graph().tensors[member.storage].size;
      if (placement->size || padded) placement->size = member.size;
    }
  }
  for (const Placement& container : problem_.containers()) {
    const Placement* entry = submitted_.PlacementOf(container.tensor);
    if (entry == nullptr && submitted_.SlotOf(container.tensor) != nullptr) continue;
    Placement& placement = entry != nullptr ? placements[entry - original.placements.value().data()]
                                            : placements.emplace_back(container);
    placement.arena = container.arena;
    placement.offset = container.offset;
  }
  std::erase_if(placements, [&](const Placement& placement) { return dropped_[placement.tensor]; });
  for (Placement& placement : placements) {
    if (placement.size)
      placement.size = std::max(*placement.size, problem_.graph().tensors[placement.tensor].size);
  }
  return placements;
}

// A slot grows to hold its workspaces, and gives up what it has beyond them and its arena's end.
void WorkingPlan::FitSlots(Plan& plan, std::span<const Height> sizes) const {
  if (plan.workspace_slots.empty()) return;
  const std::vector<Tensor>& tensors = problem_.graph().tensors;
  std::vector<Bytes> needs(plan.workspace_slots.size(), 0);
  const Layout layout(problem_.analysis(), plan);
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (const WorkspaceSlot* slot = layout.SlotOf(id)) {
      Bytes& need = needs[slot - plan.workspace_slots.data()];
      need = std::max(need, tensors[id].size);
    }
  }
  for (std::size_t i = 0; i < needs.size(); ++i) {
    WorkspaceSlot& slot = plan.workspace_slots[i];
    const bool aligned = slot.offset % plan.arenas[slot.arena].alignment == 0;
    const bool inside = static_cast<Height>(slot.offset + slot.size) <= sizes[slot.arena];
    slot.size = aligned && inside ? std::max(slot.size, needs[i]) : needs[i];
    if (slot.size == 0 && !(aligned && inside)) slot.offset = 0;
  }
}

Plan WorkingPlan::Render(std::span<const Height> sizes) const {
  const Plan& original = problem_.document().plan;
  Plan plan{.arenas = original.arenas,
            .placements = RenderPlacements(),
            .workspace_slots = original.workspace_slots,
            .fused = original.fused,
            .attrs = original.attrs};
  FitSlots(plan, sizes);
  const Layout layout(problem_.analysis(), plan);
  for (Placement& placement : *plan.placements) {
    const std::optional<Address> dictated = layout.AddressOf(placement.tensor);
    if (!dictated) continue;
    placement.arena = dictated->arena;
    placement.offset = dictated->offset;
  }
  for (ArenaId arena = 0; arena < plan.arenas.size(); ++arena) {
    std::optional<Bytes>& size = plan.arenas[arena].size;
    if (size)
      size = std::max(std::min(*size, static_cast<Bytes>(sizes[arena])), layout.HighestEnd(arena));
  }
  return plan;
}

}  // namespace memreuse::fix
