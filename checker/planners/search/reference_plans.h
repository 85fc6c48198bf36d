// Whole plans that the search must not fall behind: the submitted one and the reference planners'.
// They may use what the search does not, such as workspace slots and padding, so an arena in which
// one of them stays ahead is copied as it is.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "checker/planners/planner.h"
#include "checker/planners/problem.h"
#include "checker/planners/search/search_state.h"

namespace memreuse::search {

class ReferencePlans {
 public:
  // `submitted` is what `problem` was made from. There is a state for each arena.
  ReferencePlans(const Document& submitted, const Problem& problem,
                 std::deque<SearchState>& states);

  // The planners that keep the graph as it is, those that tend to do best first.
  static std::vector<const Planner*> Planners();

  // The submitted plan counts if it is safe with the syncs that any plan needs, whatever it says of
  // its size.
  void AddSubmitted();
  // False if it was cancelled before it had a plan.
  bool Add(const Planner& planner, const std::atomic<bool>* cancel);

  // Puts these plans' arenas into `planned` where they are smaller, and says so in `notes`.
  void AdoptSmaller(Plan& planned, std::vector<std::string>& notes) const;

 private:
  struct BestPlan {
    std::shared_ptr<const Plan> plan;
    std::string source;
    Bytes size = 0;
  };

  std::vector<Bytes> SizesOf(const Plan& plan) const;
  void Offer(Plan plan, const std::string& source);

  const Document& submitted_;
  const Problem& problem_;
  std::deque<SearchState>& states_;
  std::vector<BestPlan> best_plans_;  // By arena.
};

}  // namespace memreuse::search
