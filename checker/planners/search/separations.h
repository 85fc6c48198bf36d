// The predicates of analysis/interference.h, turned round: not whether two placed storages clash,
// but at which distances they would. It is exact, with the windows of views, holes in lifetimes and
// proven in-place permissions, except that in a wide() graph or around loops without a barrier, or
// once the budget is exhausted, it may see a race where there is none.
#pragma once

#include <cstddef>
#include <vector>

#include "checker/planners/problem.h"
#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

// The numbers strictly between `low` and `high`.
struct OpenInterval {
  Height low = 0;
  Height high = 0;

  bool Holds(Height value) const { return low < value && value < high; }
  auto operator<=>(const OpenInterval&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Sorts them and joins those that leave no number free between them.
void Unite(std::vector<OpenInterval>& ranges);

// The lowest offset on the grid that is in none of the ranges, which get sorted.
Height LowestOutside(std::vector<OpenInterval>& ranges, Grid grid);

inline Grid GridOf(const Group& group) {
  return {static_cast<Height>(group.alignment), static_cast<Height>(group.phase)};
}

// Whether the two are too far apart in time to clash at any distance.
inline bool Apart(const Lifetime& a, const Lifetime& b) {
  return a.empty() || b.empty() || a.settled <= b.steps.first || b.settled <= a.steps.first;
}

// May be used from many threads.
class Separations {
 public:
  explicit Separations(const Problem& problem) : problem_(problem) {}

  // The values that `offset(a) - offset(b)` must not have, united. Without `races`, only those that
  // no sync could make safe.
  void OfGroups(const Group& a, const Group& b, std::vector<OpenInterval>& out, WorkBudget& budget,
                bool races = true) const;

 private:
  // Each appends the values of `address(a) - address(b) + shift` that break the rule of its name.
  void AddOverlaps(TensorId a, TensorId b, Height shift, std::vector<OpenInterval>& out,
                   WorkBudget& budget) const;
  void AddRaces(TensorId a, TensorId b, Height shift, std::vector<OpenInterval>& out,
                WorkBudget& budget) const;

  const Problem& problem_;
};

}  // namespace memreuse::search
