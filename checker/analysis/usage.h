// How many bytes each arena needs at each step, and the least that any plan could get by with.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/analysis/layout.h"
#include "checker/model/report.h"

namespace memreuse {

struct ArenaUsage {
  std::vector<LivePoint> live_bytes;  // Every change, exactly; the last point is 0.
  Bytes peak_live = 0;
  std::optional<Step> peak_step;  // The first at which `peak_live` is needed.
  Bytes lower_bound = 0;
  std::optional<Step> bound_step;  // The first at which `lower_bound` is needed.
  // What alignment adds to `lower_bound`, in an arena whose waste excludes padding.
  Bytes unavoidable_padding = 0;
};

// One entry per arena. A storage counts in the arena that `layout` has it in.
std::vector<ArenaUsage> MeasureUsage(const Analysis& analysis, const Layout& layout,
                                     std::span<const Arena> arenas);

}  // namespace memreuse
