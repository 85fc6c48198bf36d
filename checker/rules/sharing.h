// What the rules overlap and race have in common.
#pragma once

#include <cstdint>

#include "checker/rules/check_context.h"
#include "checker/rules/findings.h"
#include "checker/rules/free_offset.h"
#include "checker/rules/pair_set.h"

namespace memreuse {

// A plan with every tensor at offset 0 has a clash for each pair. Once a search has found something
// and has passed either limit it stops, and its count is marked as a lower limit.
inline constexpr std::size_t kMaxClashPairs = 200'000;
inline constexpr std::uint64_t kMaxClashWork = 20'000'000;

struct Overlaps {
  PairSet pairs;
  bool complete = true;
  std::uint64_t in_place_pairs = 0;  // Those that rest on `may_overwrite`.
};

// A pair that overlaps is not also a race.
void CheckRaces(const CheckContext& context, const Overlaps& overlaps, FreeOffsets& free_offsets,
                Findings& findings);

}  // namespace memreuse
