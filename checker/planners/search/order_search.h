// Local search under the exact rules: blocks go one by one to the lowest offset that is safe, and
// the order is changed, mostly by bringing forward a block that ended too high.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "checker/planners/search/arena_model.h"
#include "checker/planners/search/neighbours.h"

namespace memreuse::search {

class OrderSearch {
 public:
  OrderSearch(const ArenaModel& model, Neighbours& neighbours, Random& random, WorkBudget& budget)
      : model_(model), neighbours_(neighbours), random_(random), budget_(budget) {}

  // Lets the blocks settle in the order of these offsets, which need not be safe. The search goes
  // on from there if that is better than where it is, or if it is stuck.
  std::optional<Packing> Settle(const std::vector<Height>& offsets);
  // A few steps towards `target`. Returns the lowest packing on the way.
  std::optional<Packing> Attempt(Height target);

 private:
  struct State {
    std::vector<int> order;
    Packing packing;
  };

  bool Fit(State& state, std::size_t from);
  double Excess(const Packing& packing, Height target) const;
  std::size_t Disturb(State& state, Height target);
  State Fresh();
  bool Stuck() const;

  const ArenaModel& model_;
  Neighbours& neighbours_;
  Random& random_;
  WorkBudget& budget_;
  State current_;
  std::uint64_t idle_steps_ = 0;  // Since the packing last got lower.
  std::uint64_t fresh_starts_ = 0;
  std::vector<OpenInterval> ranges_;
};

}  // namespace memreuse::search
