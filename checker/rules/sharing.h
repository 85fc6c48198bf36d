// What the rules overlap and race have in common.
#pragma once

#include <cstdint>

#include "checker/rules/check_context.h"
#include "checker/rules/findings.h"
#include "checker/rules/free_offset.h"
#include "checker/rules/pair_set.h"

namespace memreuse {

struct Overlaps {
  PairSet pairs;
  bool complete = true;
  std::uint64_t in_place_pairs = 0;  // Those that rest on `may_overwrite`.
};

// A pair that overlaps is not also a race.
void CheckRaces(const CheckContext& context, const Overlaps& overlaps, FreeOffsets& free_offsets,
                Findings& findings);

}  // namespace memreuse
