// Where a plan puts every tensor, with slots, aliases and carries resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/analysis/outside_spaces.h"
#include "checker/model/document.h"

namespace memreuse {

struct Address {
  ArenaId arena = 0;
  Bytes offset = 0;

  bool operator==(const Address&) const = default;
};

class Layout {
 public:
  // `plan` must outlive this. Without placements, it is taken as an empty list.
  Layout(const Analysis& analysis, const Plan& plan);

  // The address that the rules use: for a view, ref or carried value, the one that its base
  // dictates. None for what is outside the plan or unassigned, and for a chosen tensor.
  std::optional<Address> AddressOf(TensorId tensor) const;
  // The tensor's own entry in the plan, or null.
  const Placement* PlacementOf(TensorId tensor) const;
  // The slot that a workspace starts at, or null.
  const WorkspaceSlot* SlotOf(TensorId tensor) const;
  // Its span, or what its placement reserves if that is more.
  Bytes ReservedSize(TensorId tensor) const;
  // The bytes from its start that its arena must hold: a storage's reservation, and any over-read.
  Bytes Reach(TensorId tensor) const;
  // The storage whose placement decides this tensor's address.
  TensorId AnchorOf(TensorId tensor) const { return places_[tensor].anchor; }
  // For a tensor outside the plan: how far into its anchor it starts, and where that anchor lies
  // among those that are tied to it, if any are.
  Bytes OffsetInAnchor(TensorId tensor) const { return places_[tensor].offset; }
  std::optional<OutsidePlace> TiedPlaceOf(TensorId tensor) const;

  Bytes HighestEnd(ArenaId arena) const { return highest_end_[arena]; }
  Bytes ArenaSize(ArenaId arena) const;  // As declared, else the highest end.

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;
  struct Place {
    Bytes offset = 0;
    ArenaId arena = kNone;
    std::uint32_t placement = kNone;
    std::uint32_t slot = kNone;
    TensorId anchor = 0;
  };

  void AssignSlots();
  void ResolveAddresses();

  const Analysis& analysis_;
  const Graph& graph_;
  const Plan& plan_;
  std::vector<Place> places_;
  std::vector<Bytes> highest_end_;
  std::unordered_map<TensorId, OutsidePlace> tied_;
};

}  // namespace memreuse
