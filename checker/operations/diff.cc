#include "checker/operations/diff.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "checker/model/arena_identity.h"
#include "checker/operations/named_row.h"
#include "checker/reports/diff/diff_report.h"

namespace memreuse {

std::unique_ptr<CheckedPlan> CheckBaseline(LoadedInput input, CheckOptions options) {
  std::erase_if(options.budgets, [&](const Budget& budget) {
    return budget.arena &&
           std::ranges::none_of(KeysOf(input.document.plan.arenas),
                                [&](ArenaKey key) { return key.IsCalled(*budget.arena); });
  });
  return CheckInput(std::move(input), options);
}

bool DiffPasses(const PlanDiff& diff, bool gate) {
  const auto grew = [](const ArenaDiff& arena) { return arena.delta_bytes > 0; };
  return diff.new_passed && !(gate && std::ranges::any_of(diff.arenas, grew));
}

std::span<const DiffFormat> DiffFormats() {
  static constexpr DiffFormat kFormats[] = {
      {"text", "text/plain", "diff.txt", WriteDiffText},
      {"json", "application/json", "diff.json",
       [](const PlanDiff& diff, const ReportOptions&, std::ostream& out) {
         out << DiffJson(diff) << '\n';
       }},
      {"markdown", "text/markdown", "diff.md",
       [](const PlanDiff& diff, const ReportOptions&, std::ostream& out) {
         WriteDiffMarkdown(diff, out);
       }},
  };
  return kFormats;
}

const DiffFormat& DiffFormatNamed(std::string_view name) {
  return NamedRow(DiffFormats(), "format", name);
}

}  // namespace memreuse
