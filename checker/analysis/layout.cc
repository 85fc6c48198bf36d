#include "checker/analysis/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

Layout::Layout(const Analysis& analysis, const Plan& plan)
    : analysis_(analysis),
      graph_(analysis.graph()),
      plan_(plan),
      places_(graph_.tensors.size()),
      highest_end_(plan.arenas.size(), 0) {
  for (std::uint32_t i = 0; plan.placements && i < plan.placements->size(); ++i) {
    const TensorId tensor = (*plan.placements)[i].tensor;
    if (analysis.IsStored(tensor)) places_[tensor].placement = i;
  }
  AssignSlots();
  ResolveAddresses();
  tied_ = TieOutsideAnchors(graph_, *this);
}

void Layout::AssignSlots() {
  if (plan_.workspace_slots.empty()) return;
  std::map<std::pair<std::uint64_t, std::optional<StreamId>>, std::uint32_t> slots;
  for (std::uint32_t i = 0; i < plan_.workspace_slots.size(); ++i) {
    const WorkspaceSlot& slot = plan_.workspace_slots[i];
    slots[{slot.index, slot.stream}] = i;
    if (slot.size == 0) continue;
    highest_end_[slot.arena] = std::max(highest_end_[slot.arena], slot.offset + slot.size);
  }
  std::vector<bool> seen(places_.size());
  const auto assign = [&](KernelId kernel, TensorId id, std::uint32_t slot) {
    if (places_[id].placement != kNone || graph_.tensors[id].external) return;
    if (seen[id] && places_[id].slot != slot && graph_.tensors[id].size > 0) {
      throw InputError(fmt::format("/graph/kernels/{}", kernel),
                       fmt::format("workspace {} would start at a different slot in each arm; give "
                                   "each arm its own tensor",
                                   Quote(graph_.tensors[id].id)));
    }
    seen[id] = true;
    places_[id].slot = slot;
  };
  for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
    const Kernel& kernel = graph_.kernels[id];
    for (const TensorId output : kernel.outputs) assign(id, output, kNone);
    for (std::uint64_t index = 0; index < kernel.workspaces.size(); ++index) {
      auto slot = slots.find({index, kernel.stream});
      if (slot == slots.end()) slot = slots.find({index, std::nullopt});
      assign(id, kernel.workspaces[index], slot == slots.end() ? kNone : slot->second);
    }
  }
}

void Layout::ResolveAddresses() {
  const Aliases& aliases = analysis_.aliases();
  for (const TensorId id : aliases.bases_first()) {
    const Tensor& tensor = graph_.tensors[id];
    Place& place = places_[id];
    place.anchor = id;
    const std::optional<TensorId> base = tensor.alias ? tensor.alias->of : aliases.CarriedTo(id);
    if (base) {
      // A longer chain of offsets than this is out of bounds anyway, and must not wrap round.
      constexpr Bytes kFarthest = Bytes{1} << 62;
      const Bytes offset = tensor.alias ? tensor.alias->offset : 0;
      place.offset = std::min(places_[*base].offset + offset, kFarthest);
      place.arena = places_[*base].arena;
      place.anchor = places_[*base].anchor;
    } else if (const Placement* placement = PlacementOf(id); placement && !tensor.choice) {
      place.arena = placement->arena;
      place.offset = placement->offset;
    } else if (const WorkspaceSlot* slot = SlotOf(id)) {
      place.arena = slot->arena;
      place.offset = slot->offset;
    }
    if (const Bytes reach = Reach(id); place.arena != kNone && reach > 0)
      highest_end_[place.arena] = std::max(highest_end_[place.arena], place.offset + reach);
  }
}

std::optional<Address> Layout::AddressOf(TensorId tensor) const {
  const Place& place = places_[tensor];
  if (place.arena == kNone) return std::nullopt;
  return Address{place.arena, place.offset};
}

std::optional<OutsidePlace> Layout::TiedPlaceOf(TensorId tensor) const {
  const auto found = tied_.find(AnchorOf(tensor));
  return found == tied_.end() ? std::nullopt : std::optional(found->second);
}

const Placement* Layout::PlacementOf(TensorId tensor) const {
  const std::uint32_t index = places_[tensor].placement;
  return index == kNone ? nullptr : &(*plan_.placements)[index];
}

const WorkspaceSlot* Layout::SlotOf(TensorId tensor) const {
  const std::uint32_t index = places_[tensor].slot;
  return index == kNone ? nullptr : &plan_.workspace_slots[index];
}

Bytes Layout::ReservedSize(TensorId tensor) const {
  const Placement* placement = PlacementOf(tensor);
  return std::max(graph_.tensors[tensor].Span(), placement ? placement->size.value_or(0) : 0);
}

Bytes Layout::Reach(TensorId id) const {
  const Tensor& tensor = graph_.tensors[id];
  if (tensor.uncounted) return 0;
  const Bytes reserved = tensor.IsStorage() ? ReservedSize(id) : 0;
  if (tensor.over_read == 0) return reserved;
  const Bytes span = analysis_.aliases().WindowOf(id).bytes.size();
  return span == 0 ? reserved : std::max(reserved, span + tensor.over_read);
}

Bytes Layout::ArenaSize(ArenaId arena) const {
  return plan_.arenas[arena].size.value_or(highest_end_[arena]);
}

}  // namespace memreuse
