// A complete search under the exact rules, for few blocks. Every block is as low as the decisions
// so far let it be; for two that then clash, it decides which is to get out of the way upwards.
// Unlike a search by order of address, this also finds shapes that interlock.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/planners/search/arena_model.h"
#include "checker/planners/search/neighbours.h"

namespace memreuse::search {

class PairSearch {
 public:
  static constexpr int kMaxBlocks = 48;

  PairSearch(const ArenaModel& model, Neighbours& neighbours, Random& random, WorkBudget& budget)
      : model_(model), neighbours_(neighbours), random_(random), budget_(budget) {}

  Outcome Solve(Height capacity, std::uint64_t work);
  // After kFound.
  const Packing& packing() const { return packing_; }

 private:
  // `offset(above) >= offset(below) + distance`
  struct Decision {
    int below = 0;
    int above = 0;
    Height distance = 0;
  };

  Outcome Descend(const std::vector<Height>& offsets, int depth);
  Outcome Lift(std::vector<Height>& offsets, const Decision& decision);
  bool Spent() const { return budget_.Exhausted() || budget_.spent() > work_limit_; }

  const ArenaModel& model_;
  Neighbours& neighbours_;
  Random& random_;
  WorkBudget& budget_;
  Height capacity_ = 0;
  std::uint64_t work_limit_ = 0;
  std::vector<std::vector<Decision>> decisions_;  // By the block below.
  Packing packing_;
};

// A height that some blocks need, no two of which may share any byte. With several streams it can
// exceed the peak of live bytes. Each call draws other blocks.
Height DrawCliqueBound(const ArenaModel& model, Neighbours& neighbours, Random& random,
                       WorkBudget& budget, std::vector<int>& clique);

}  // namespace memreuse::search
