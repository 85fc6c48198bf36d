// The families of rules, one file each.
#pragma once

#include <cstdint>
#include <unordered_set>

#include "checker/rules/check_context.h"
#include "checker/rules/findings.h"
#include "checker/rules/free_offset.h"

namespace memreuse {

// Pairs of storages, in either order.
class PairSet {
 public:
  bool Insert(TensorId a, TensorId b) { return keys_.insert(Key(a, b)).second; }
  bool Contains(TensorId a, TensorId b) const { return keys_.contains(Key(a, b)); }
  std::size_t size() const { return keys_.size(); }

 private:
  static std::uint64_t Key(TensorId a, TensorId b) {
    return std::uint64_t{std::min(a, b)} << 32 | std::max(a, b);
  }

  std::unordered_set<std::uint64_t> keys_;
};

// A plan with every tensor at offset 0 has a clash for each pair. Once a search has found something
// and has passed either limit it stops, and its count is marked as a lower limit.
inline constexpr std::size_t kMaxClashPairs = 200'000;
inline constexpr std::uint64_t kMaxClashWork = 20'000'000;

struct Overlaps {
  PairSet pairs;
  bool complete = true;
  std::uint64_t in_place_pairs = 0;  // Those that rest on `may_overwrite`.
};

// overlap, and unverified for the sharing that rests on an unproven permission.
Overlaps CheckOverlaps(const CheckContext& context, FreeOffsets& free_offsets, Findings& findings);
// race
void CheckRaces(const CheckContext& context, const Overlaps& overlaps, FreeOffsets& free_offsets,
                Findings& findings);
// unsynchronized
void CheckSynchronization(const CheckContext& context, Findings& findings);
// event-reused
void CheckEvents(const CheckContext& context, Findings& findings);
// undefined-read
void CheckReads(const CheckContext& context, Findings& findings);
// alias-address, alias-bounds, ref-read-only
void CheckAliases(const CheckContext& context, Findings& findings);
// output-unassigned, unassigned, too-small, misaligned, wrong-arena, not-contiguous
void CheckPlacements(const CheckContext& context, Findings& findings);
// workspace-too-small, out-of-bounds, over-capacity, over-budget
void CheckSizes(const CheckContext& context, Findings& findings);
// unverified, for what the document itself leaves in doubt.
void CheckUnverified(const CheckContext& context, Findings& findings);
// unused-tensor, idle-at-peak, missed-in-place. Only for a plan with no errors.
void CheckWaste(const CheckContext& context, Findings& findings);

}  // namespace memreuse
