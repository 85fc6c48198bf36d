#include "checker/planners/reorder/least_peak.h"

#include <numeric>
#include <optional>
#include <utility>

#include "checker/planners/reorder/beam_search.h"
#include "checker/planners/reorder/cut_bound.h"

namespace memreuse::reorder {
namespace {

constexpr std::size_t kLeastWidth = 2;
// Asking for one byte less ends the bisection early if the best order is already found.
constexpr int kBisectionsPerProbe = 3;

class PeakSearch {
 public:
  PeakSearch(const TaskGraph& graph, const Load& capacity, search::WorkBudget& budget)
      : graph_(graph), capacity_(capacity), budget_(budget), best_{ListedOrder(graph)} {
    best_.peak = PeakOf(graph, best_.order);
    for (std::size_t arena = 0; arena < Load::kArenas; ++arena) {
      if (best_.peak[arena] > 0) arenas_.push_back(arena);
    }
  }

  LeastPeak Run() && {
    if (!Finished()) blocks_ = Contract(graph_, budget_);
    for (width_ = kLeastWidth; width_ <= MaxBeamWidth(blocks_) && !Finished(); width_ *= 4) {
      for (const std::size_t first : arenas_) {
        Candidate candidate = best_;
        Descend(first, /*alone=*/true, candidate);
        if (arenas_.size() == 1) break;
        for (const std::size_t arena : arenas_) Descend(arena, /*alone=*/false, candidate);
        candidate = best_;
        Descend(first, /*alone=*/false, candidate);
      }
      RaiseBound();
    }
    return {std::move(best_.order), best_.peak, bound_};
  }

 private:
  struct Candidate {
    TaskOrder order;
    Load peak;
  };

  bool Finished() const { return best_.peak.Within(bound_) || budget_.Exhausted(); }

  std::pair<std::int64_t, std::int64_t> Cost(const Load& peak) const {
    return {Max(peak - capacity_, Load()).Sum(), peak.Sum()};
  }

  void RaiseBound() {
    if (bounded_order_ == best_.order) return;
    bounded_order_ = best_.order;
    for (const std::size_t arena : arenas_) {
      if (bound_[arena] < best_.peak[arena])
        bound_[arena] = std::max(bound_[arena], CutBound(graph_, best_.order, arena, budget_));
    }
  }

  // Lowers one arena's peak: whatever becomes of the others if `alone`, else without raising them.
  void Descend(std::size_t arena, bool alone, Candidate& candidate) {
    std::int64_t floor = bound_[arena];
    for (int turn = width_ == kLeastWidth ? 1 : 0;
         floor < candidate.peak[arena] && !budget_.Exhausted(); ++turn) {
      const bool probe = turn % (kBisectionsPerProbe + 1) == 0;
      Load limit = alone ? Load::Unlimited() : candidate.peak;
      limit[arena] =
          std::midpoint(probe ? candidate.peak[arena] - 1 : floor, candidate.peak[arena] - 1);
      BeamResult result = FindOrderWithin(blocks_, limit, width_, budget_);
      budget_.Spend(20 * graph_.tasks.size());
      if (result.outcome == search::Outcome::kFound) {
        candidate.peak = PeakOf(graph_, result.order);
        candidate.order = std::move(result.order);
        if (Cost(candidate.peak) < Cost(best_.peak)) best_ = candidate;
      } else if (result.outcome == search::Outcome::kImpossible && alone) {
        floor = bound_[arena] = result.least_refused[arena];
      } else {
        floor = limit[arena] + 1;
      }
    }
  }

  const TaskGraph& graph_;
  const Load capacity_;
  search::WorkBudget& budget_;
  Candidate best_;
  Load bound_;
  TaskOrder bounded_order_;          // The last that CutBound() was given.
  std::vector<std::size_t> arenas_;  // Those that hold anything.
  BlockGraph blocks_;
  std::size_t width_ = kLeastWidth;
};

}  // namespace

LeastPeak FindLeastPeak(const TaskGraph& graph, const Load& capacity, search::WorkBudget& budget) {
  return PeakSearch(graph, capacity, budget).Run();
}

}  // namespace memreuse::reorder
