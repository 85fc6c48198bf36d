// The operation `fix`.
#pragma once

#include <iosfwd>

#include "checker/operations/load.h"
#include "checker/planners/fix/fix.h"

namespace memreuse {

FixResult FixInput(const LoadedInput& input, const FixOptions& options);

// Whole lines: each change and what they cost, or why there is no repair.
void DescribeFix(const FixResult& result, std::ostream& out);

}  // namespace memreuse
