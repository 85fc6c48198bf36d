// The block lists that the membuf reports show, one at a time, since all together grow with the
// square of the graph.
//
// With `options.block_lists` they are the planner's own. Otherwise the busy blocks are the bytes
// still needed, and the free ones the gaps between them, up to the highest byte used so far.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/mindspore/membuf_list.h"
#include "checker/reports/report_options.h"

namespace memreuse::best_fit {

struct Snapshot {
  KernelId kernel = 0;
  std::vector<Membuf> blocks;  // By arena, then address. They overlap only where the plan does.
  Bytes used = 0;
  Bytes allocated = 0;
};

// Calls `show` for the shown kernels that have this moment, until it returns false.
void ForEachSnapshot(const CheckedPlan& plan, const ReportOptions& options, Moment moment,
                     const std::function<bool(const Snapshot&)>& show);

}  // namespace memreuse::best_fit
