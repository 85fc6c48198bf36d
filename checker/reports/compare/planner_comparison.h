// What each planner needs for one graph, beside the submitted plan.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

struct PlannerRow {
  struct ArenaFigures {
    std::string id;
    Bytes size = 0;
    Bytes lower_bound = 0;
  };

  std::string_view name;
  std::string_view summary;
  std::string_view status;  // A PlanStatusName(), "skipped", or the submitted plan's verdict.
  std::vector<ArenaFigures> arenas;  // Empty without a plan.
  std::optional<double> seconds;     // By the clock, the check of the plan included.
  bool includes_padding = false;
  bool proven_optimal = false;
  std::vector<std::string> notes;
  std::string reason;

  // Sums over the arenas.
  std::optional<Bytes> Size() const;
  std::optional<Bytes> LowerBound() const;
  std::optional<Bytes> Excess() const;
};

struct PlannerComparison {
  std::optional<PlannerRow> submitted;
  std::vector<PlannerRow> planners;
  PlannerRow reordered;  // Its lower bounds are those of its own order.

  std::optional<Bytes> LowerBound() const;  // That of the first row with a plan.
  bool AnyPlanned() const;
};

void WritePlannerTable(const PlannerComparison& comparison, std::ostream& out);
void WritePlannerJson(const PlannerComparison& comparison, std::ostream& out);

}  // namespace memreuse
