#include "checker/operations/fix.h"

#include <fmt/core.h>

#include <cmath>
#include <ostream>

#include "checker/operations/planned_program.h"
#include "checker/reports/text_report.h"
#include "checker/support/text.h"

namespace memreuse {

FixResult FixInput(const LoadedInput& input, const FixOptions& options) {
  if (!std::isfinite(options.time_limit_seconds) || options.time_limit_seconds < 0) {
    throw InputError("--time-limit", "expected a number of seconds, 0 or more");
  }
  return InFile(input.name, [&] {
    return input.format == "pte" ? FixProgram(input, options) : Fix(input.document, options);
  });
}

void DescribeFix(const FixResult& result, std::ostream& out) {
  if (!result.document) {
    out << SummarizeFix(result) << '\n';
    return;
  }
  for (const std::string& change : result.changes) out << change << '\n';
  out << SummarizeFix(result) << '\n';
  if (result.report.runtime) out << RuntimeText(*result.report.runtime) << ".\n";
  if (const std::uint64_t count = result.report.Count(Rule::kUnverified); count > 0) {
    out << fmt::format("The plan has {}; `memreuse check` lists them.\n",
                       FormatCount(count, "unverified warning"));
  }
}

}  // namespace memreuse
