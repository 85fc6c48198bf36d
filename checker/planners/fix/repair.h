// One way through a repair: check the plan, mend what the findings name, and check again. The
// checker has the last word, so sharing that it accepts is left alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "checker/planners/fix/fix.h"
#include "checker/planners/fix/working_plan.h"
#include "checker/planners/problem.h"
#include "checker/planners/search/separations.h"

namespace memreuse::fix {

// What all the repairs of one plan share.
struct RepairContext {
  RepairContext(const Document& document, const FixOptions& fix_options);

  void Spend(std::uint64_t work) { work_left -= std::min(work_left, work); }

  const FixOptions& options;
  const Problem problem;
  const search::Separations separations;
  const std::size_t own_syncs;     // How many the submitted plan has.
  std::vector<Sync> syncs;         // Those, then the ones that any plan needs.
  Document trial;                  // The graph, with whatever plan is being checked.
  const std::uint64_t check_work;  // Of one check.
  std::uint64_t work_left;         // For all repairs and searches together.
};

struct RepairStrategy {
  std::vector<Height> sizes;   // What each arena may fill before it has to grow.
  bool move_for_races = true;  // Where there is free space; else syncs are added.
  // Offsets to start from in place of the submitted ones, by group; empty for none.
  std::vector<std::optional<Height>> offsets;
};

// A plan that is safe, but perhaps larger than the sizes. None if the means allowed, or the work,
// were not enough. It takes a share of the work that is left, and a few checks more.
std::optional<Plan> Repair(RepairContext& context, const RepairStrategy& strategy);

}  // namespace memreuse::fix
