// The operation `check`. report_formats.h writes its result.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/operations/load.h"
#include "checker/rules/check.h"

namespace memreuse {

std::unique_ptr<CheckedPlan> CheckInput(LoadedInput input, const CheckOptions& options);

// Each is "[ARENA=]SIZE".
std::vector<Budget> ParseBudgets(const std::vector<std::string>& texts);

// A size, or nothing if `text` is empty.
std::optional<Bytes> ParseTotalBudget(std::string_view text);

}  // namespace memreuse
