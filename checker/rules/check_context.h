// What the rules look at, and the words in which they speak of it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/analysis/layout.h"
#include "checker/analysis/usage.h"
#include "checker/rules/check.h"

namespace memreuse {

// Bytes of an address space: an arena, or past the arenas a storage that the plan does not place.
struct Extent {
  std::uint32_t space = 0;
  ByteRange bytes;
};

struct CheckContext {
  const Graph& graph;
  const Plan& plan;
  const Analysis& analysis;
  const Layout& layout;
  const std::vector<ArenaUsage>& usage;
  const CheckOptions& options;
  bool trial = false;  // For CheckTrial().

  // A plan with every tensor at offset 0 has a clash for each pair. Once a search has found
  // something and has passed either limit it stops, and its count is marked as a lower limit.
  std::size_t MaxClashPairs() const;
  std::uint64_t MaxClashWork() const;

  // Where the window `bytes` of `storage` lies.
  Extent ExtentOf(TensorId storage, ByteRange bytes) const;
  // For each storage, whether another could be on its bytes: it is in an arena, a carry or a
  // `same_address` group.
  std::vector<bool> SharedStorages() const;
  // Whether the tensor has no address although its storage has to be in the plan.
  bool LacksPlace(TensorId id) const;
  std::optional<Bytes> BudgetOf(ArenaId arena) const;

  // Quoted ids.
  Message TensorName(TensorId id) const;
  Message KernelName(KernelId id) const;
  Message ArenaName(ArenaId id) const;
  // `offset 64 of arena "main"`
  Message AddressText(Address address) const;
  // A finding that names the tensor and its producer, and its arena and bytes if it has any.
  Finding About(TensorId id, Message message, Message fix) const;
};

// "[0, 64)"
Message RangeText(ByteRange bytes);
Message RangeText(StepRange steps);

}  // namespace memreuse
