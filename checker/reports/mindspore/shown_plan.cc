#include "checker/reports/mindspore/shown_plan.h"

#include <fmt/core.h>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

Document PlanForExport(const Document& document, std::string_view planner) {
  const Planner* found = FindPlanner(planner);
  if (found == nullptr) {
    std::vector<std::string_view> names;
    for (const Planner& known : Planners()) names.push_back(known.name);
    throw InputError("", fmt::format("there is no planner {}; the nearest is {}", Quote(planner),
                                     Quote(Nearest(planner, names))));
  }
  PlanResult result =
      RunPlanner(*found, document, {.time_limit_seconds = 2, .reproducible = true, .threads = 1});
  if (!result.document) {
    throw InputError("", fmt::format("{} has no plan for this graph. {}", planner, result.reason));
  }
  return std::move(*result.document);
}

}  // namespace memreuse
