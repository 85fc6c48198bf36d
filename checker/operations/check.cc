#include "checker/operations/check.h"

#include <utility>

#include "checker/support/text.h"
#include "checker/support/work_scope.h"

namespace memreuse {

std::unique_ptr<CheckedPlan> CheckInput(LoadedInput input, const CheckOptions& options) {
  StopIfCancelled();
  return InFile(input.name,
                [&] { return std::make_unique<CheckedPlan>(std::move(input.document), options); });
}

std::vector<Budget> ParseBudgets(const std::vector<std::string>& texts) {
  std::vector<Budget> budgets;
  budgets.reserve(texts.size());
  for (const std::string& text : texts) budgets.push_back(ParseBudget(text));
  return budgets;
}

std::optional<Bytes> ParseTotalBudget(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(ParseSize(text));
}

}  // namespace memreuse
