// The reports that the page reads.
#pragma once

#include <iosfwd>
#include <span>

#include "checker/reports/report_options.h"

namespace memreuse::page {

// All that the run view shows, in one piece: the length of a header as 8 little-endian bytes, that
// header in JSON, and the columns that it indexes. It changes with the page.
void WritePageData(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);

// `options.page` with those bytes inside it, for one input or more. Throws InputError without it.
void WriteHtml(std::span<const ReportInput> inputs, std::ostream& out);

}  // namespace memreuse::page
