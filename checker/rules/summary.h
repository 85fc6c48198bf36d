// The parts of a report that are not findings: where the bytes go, and what a pass rests on.
#pragma once

#include <cstdint>

#include "checker/model/report.h"
#include "checker/rules/check_context.h"

namespace memreuse {

// Fills in `arenas`.
void SummarizeArenas(const CheckContext& context, Report& report);

// Fills in the totals and the workspace figures.
void SummarizeTotals(const CheckContext& context, Report& report);

// Fills in `assumptions`. `in_place_pairs` is how often the plan uses a `may_overwrite`.
void ListAssumptions(const CheckContext& context, Report& report);

}  // namespace memreuse
