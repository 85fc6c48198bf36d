// New plans for an ExecuTorch program, and the program with such a plan written back.
#pragma once

#include <span>

#include "checker/operations/convert.h"
#include "checker/planners/fix/fix.h"
#include "checker/planners/planner.h"

namespace memreuse {

// The input's file with the plan of `document`, as a bundle only if it is one and `bundled` is
// set. A changed program is read back, and must then pass within `budgets` and the plan's
// capacities. Throws InputError otherwise, and if the program cannot take the plan.
PlannedFile PlannedProgram(const LoadedInput& input, const Document& document, bool bundled,
                           std::span<const Budget> budgets);

// Fix(), which here also puts reshapes that have strayed from their bases back with them.
FixResult FixProgram(const LoadedInput& input, const FixOptions& options);

// RunPlanner(), likewise.
PlanResult PlanProgram(const LoadedInput& input, const Planner& planner,
                       const PlanOptions& options);

}  // namespace memreuse
