// For each block of an arena, the distances that it must not have from the others.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "checker/planners/search/arena_model.h"
#include "checker/planners/search/separations.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

struct Neighbour {
  int block = 0;
  OpenInterval distances;  // Of `offset(this) - offset(block)`.
};

// A row costs a pass over all blocks, and is kept while a memory allowance lasts. For one thread.
class Neighbours {
 public:
  Neighbours(const ArenaModel& model, WorkBudget& budget)
      : model_(model), budget_(budget), rows_(model.count()) {}

  // By block. Valid until the next call, and not whole if the budget is exhausted.
  std::span<const Neighbour> Of(int block);

 private:
  const ArenaModel& model_;
  WorkBudget& budget_;
  std::vector<std::optional<std::vector<Neighbour>>> rows_;
  std::size_t kept_ = 0;
  std::vector<Neighbour> row_;
  std::vector<OpenInterval> ranges_;
};

}  // namespace memreuse::search
