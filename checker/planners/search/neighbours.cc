#include "checker/planners/search/neighbours.h"

namespace memreuse::search {

std::span<const Neighbour> Neighbours::Of(int block) {
  constexpr std::size_t kMaxKept = std::size_t{2} << 20;
  if (rows_[block]) return *rows_[block];
  row_.clear();
  budget_.Spend(model_.count());
  const Box& hull = model_.hull(block);
  for (int other = 0; other < model_.count(); ++other) {
    const Box& other_hull = model_.hull(other);
    if (other_hull.end <= hull.first || hull.end <= other_hull.first || other == block) continue;
    model_.facts().separations.OfGroups(model_.group(block), model_.group(other), ranges_, budget_);
    if (budget_.Exhausted()) return row_;
    for (const OpenInterval range : ranges_) row_.push_back({other, range});
  }
  if (kept_ + row_.size() <= kMaxKept) {
    kept_ += row_.size();
    rows_[block] = row_;
  }
  return row_;
}

}  // namespace memreuse::search
