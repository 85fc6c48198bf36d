#include "checker/planners/search/search_state.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace memreuse::search {

SearchState::Snapshot SearchState::snapshot() const {
  const std::lock_guard lock(mutex_);
  return {.best = best_,
          .bound = bound_.size,
          .own_bound = own_bound_.size,
          .lowest = std::max(own_bound_.size, std::min(goal_.enough, goal_.capacity)) -
                    model_.least_over_read(),
          .highest = std::min(best_ - 1, goal_.capacity) - model_.least_over_read()};
}

void SearchState::Offer(Packing packing) {
  packing.height = model_.SizeOf(packing);
  const std::lock_guard lock(mutex_);
  if (packing.height >= packing_.height) return;
  best_ = std::min(best_, packing.height);
  packing_ = std::move(packing);
}

bool SearchState::OfferSize(Height size) {
  const std::lock_guard lock(mutex_);
  if (size >= best_) return false;
  best_ = size;
  return true;
}

void SearchState::Prove(Bound bound, bool for_any_plan) {
  bound.size += model_.least_over_read();
  const std::lock_guard lock(mutex_);
  if (for_any_plan && bound.size > bound_.size) bound_ = bound;
  if (bound.size > own_bound_.size) own_bound_ = std::move(bound);
  assert(bound_.size <= own_bound_.size);
}

}  // namespace memreuse::search
