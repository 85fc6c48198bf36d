// Where the simulator finds each tensor, and the rules that addresses alone decide.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "checker/model/document.h"
#include "tests/simulator/simulator.h"

namespace memreuse::simulator {

inline bool Lists(const std::vector<TensorId>& list, TensorId tensor) {
  return std::find(list.begin(), list.end(), tensor) != list.end();
}

// From its first byte to the end of its last.
inline Bytes ExtentOf(const Tensor& tensor) {
  if (!tensor.alias || tensor.size == 0) return tensor.size;
  return tensor.alias->stride * (tensor.alias->rows - 1) + tensor.size / tensor.alias->rows;
}

// Spaces are the plan's arenas, then a private one for each storage that the plan leaves out.
struct Place {
  std::size_t space = 0;
  Bytes offset = 0;

  bool operator==(const Place&) const = default;
};

class Places {
 public:
  explicit Places(const Document& document) : document_(document) {}

  // None for a chosen tensor and its aliases, whose place depends on the path.
  std::optional<Place> Of(TensorId tensor) const;
  // Of(), if that is in one of the plan's arenas.
  std::optional<Place> InPlan(TensorId tensor) const;
  const Placement* PlacementOf(TensorId tensor) const;
  const WorkspaceSlot* SlotOf(TensorId tensor) const;
  std::optional<TensorId> CarriedTo(TensorId tensor) const;
  // The tensor, and all that it takes its bytes from on any path.
  std::vector<TensorId> Lineage(TensorId tensor) const;
  // The storage whose placement decides its address, on some path.
  TensorId AnchorOf(TensorId tensor) const;
  // Whether its own placement or slot decides its address.
  bool IsFree(TensorId tensor) const;
  Bytes ReservedSize(TensorId tensor) const;
  Bytes HighestEnd(ArenaId arena) const;

 private:
  // From its first byte to its last, cut off at its base's end. It has a place.
  ByteRange WindowOf(TensorId tensor) const;

  const Document& document_;
};

RuleSet BrokenAddressRules(const Document& document, std::optional<Bytes> budget);

}  // namespace memreuse::simulator
