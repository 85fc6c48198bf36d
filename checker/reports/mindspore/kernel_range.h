// The kernels that an export shows.
#pragma once

#include <string_view>

#include "checker/model/document.h"
#include "checker/reports/report_options.h"

namespace memreuse {

// Reads "FIRST:END": positions from 0, without END itself. Either may be left out. Throws
// InputError.
StepRange ParseKernelRange(std::string_view text);

// The part of `options.kernels` that the graph has. Throws InputError if it has none of it.
KernelSpan ShownKernels(const Graph& graph, const ReportOptions& options);

}  // namespace memreuse
