#include "checker/planners/planner.h"
#include "checker/planners/search/search.h"

namespace memreuse {

Planner TightPlanner() {
  return {.name = "tight",
          .summary = "Searches for the smallest arenas, and proves them optimal where it can",
          .searches = true,
          .plan = [](const Document& document, const PlanOptions& options) {
            return search::Search(document, options);
          }};
}

}  // namespace memreuse
