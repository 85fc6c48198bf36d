// One thread's search for one arena. It shares its work out among the methods that suit the arena,
// since each of them wins somewhere by orders of magnitude.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "checker/planners/search/arena_model.h"
#include "checker/planners/search/box_search.h"
#include "checker/planners/search/glue_search.h"
#include "checker/planners/search/neighbours.h"
#include "checker/planners/search/order_search.h"
#include "checker/planners/search/pair_search.h"
#include "checker/planners/search/search_state.h"

namespace memreuse::search {

// Gives `state` its first bounds and a first packing, even if the budget is exhausted.
void OpenArena(const ArenaModel& model, SearchState& state, WorkBudget& budget);

class ArenaSearch {
 public:
  ArenaSearch(const ArenaModel& model, SearchState& state, Random& random, WorkBudget& budget);
  ArenaSearch(const ArenaSearch&) = delete;
  ArenaSearch& operator=(const ArenaSearch&) = delete;

  // One short try with the method whose turn it is.
  void Attempt();

 private:
  enum Method : std::uint8_t { kCores, kHulls, kGlued, kOrders, kPairs, kCliques, kMethodCount };

  // One way to bundle the hulls, and the search for a packing of that.
  struct Bundling {
    Bundling(Bundles made, Random& random, WorkBudget& budget);
    bool Over(Height lowest, Height highest) const {
      return attempts_left == 0 || search.Settled(lowest, highest);
    }

    Bundles bundles;
    Boxes boxes;
    BoxSearch search;
    std::uint64_t attempts_left = 0;
  };

  std::uint64_t ShareOf(Method method, const SearchState::Snapshot& snapshot) const;
  void TryCores(const SearchState::Snapshot& snapshot);
  void TryHulls(const SearchState::Snapshot& snapshot);
  void TryGlued(const SearchState::Snapshot& snapshot);
  void TryBundling(Bundling& bundling, Height lowest, Height highest);
  void TryPairs(const SearchState::Snapshot& snapshot);
  void TryCliques(const SearchState::Snapshot& snapshot);
  void Settle(const std::vector<Height>& offsets);
  Bound BoundOfBlocks(Height size, const std::vector<int>& blocks) const;

  const ArenaModel& model_;
  SearchState& state_;
  Random& random_;
  WorkBudget& budget_;
  bool exact_rules_;               // Whether to use the methods that work pair by pair.
  bool proofs_hold_for_any_plan_;  // Whether what those prove holds for any plan.
  std::array<std::uint64_t, kMethodCount> work_ = {};
  BoxSearch cores_;
  std::unique_ptr<Bundling> bundling_;
  RestartLengths bundling_lengths_;
  bool glues_;
  std::optional<GlueSearch> glue_;
  std::unique_ptr<Bundling> glued_;
  RestartLengths glue_lengths_;
  Neighbours neighbours_;
  OrderSearch orders_;
  PairSearch pairs_;
  RestartLengths pair_lengths_;
};

}  // namespace memreuse::search
