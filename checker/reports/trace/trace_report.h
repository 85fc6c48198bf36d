// A plan in Chrome's trace event format, which Perfetto and chrome://tracing open. One step is one
// microsecond. The kernels are a process with a thread for each stream; each arena is a process
// with a counter of its live bytes, and its tensors on rows that rise with their offsets.
#pragma once

#include <iosfwd>

#include "checker/reports/report_options.h"

namespace memreuse {

void WriteTrace(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);

}  // namespace memreuse
