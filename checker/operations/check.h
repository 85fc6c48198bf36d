// The operation `check`. report_formats.h writes its result.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "checker/operations/load.h"
#include "checker/rules/check.h"

namespace memreuse {

std::unique_ptr<CheckedPlan> CheckInput(LoadedInput input, const CheckOptions& options);

// Each is "[ARENA=]SIZE".
std::vector<Budget> ParseBudgets(const std::vector<std::string>& texts);

}  // namespace memreuse
