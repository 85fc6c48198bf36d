#include "checker/planners/search/order_search.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace memreuse::search {
namespace {

constexpr Height kNotFitted = -1;
constexpr std::uint64_t kOrderWorkPerAttempt = 500'000;

template <typename Key>
std::vector<int> BlocksBy(const std::vector<Key>& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int block) { return keys[block]; });
  return order;
}

}  // namespace

// Places the blocks from position `from` of the order onwards. False if the budget ran out.
bool OrderSearch::Fit(State& state, std::size_t from) {
  std::vector<Height>& offsets = state.packing.offsets;
  offsets.resize(state.order.size());
  budget_.Spend(5 * offsets.size());
  for (std::size_t i = from; i < offsets.size(); ++i) offsets[state.order[i]] = kNotFitted;
  for (std::size_t i = from; i < offsets.size(); ++i) {
    const int block = state.order[i];
    ranges_.clear();
    for (const auto& [other, distances] : neighbours_.Of(block)) {
      if (offsets[other] == kNotFitted) continue;
      ranges_.push_back({offsets[other] + distances.low, offsets[other] + distances.high});
    }
    budget_.Spend(20 + 20 * ranges_.size());
    if (budget_.Exhausted()) return false;
    offsets[block] = LowestOutside(ranges_, model_.hull(block).grid);
  }
  state.packing.height = 0;
  for (int block = 0; block < model_.count(); ++block) {
    state.packing.height =
        std::max(state.packing.height, offsets[block] + model_.HeadroomOf(block));
  }
  return true;
}

// Unlike the height, this falls when one of several peaks is removed.
double OrderSearch::Excess(const Packing& packing, Height target) const {
  double excess = 0;
  for (int block = 0; block < model_.count(); ++block) {
    const Height over = packing.offsets[block] + model_.HeadroomOf(block) - target;
    if (over > 0) excess += static_cast<double>(over);
  }
  return excess;
}

bool OrderSearch::Stuck() const {
  return current_.order.empty() || idle_steps_ > 200 + 10 * current_.order.size();
}

OrderSearch::State OrderSearch::Fresh() {
  const Ranking ranking = fresh_starts_++ == 0 ? Ranking{1, 100, 0} : Ranking::Draw(random_);
  std::vector<std::int64_t> keys;
  for (int block = 0; block < model_.count(); ++block) {
    const Box& hull = model_.hull(block);
    keys.push_back(-ranking.PriorityOf(hull.end - hull.first, hull.size, random_));
  }
  return {.order = BlocksBy(keys)};
}

std::optional<Packing> OrderSearch::Settle(const std::vector<Height>& offsets) {
  State state{.order = BlocksBy(offsets)};
  if (!Fit(state, 0)) return std::nullopt;
  if (Stuck() || state.packing.height < current_.packing.height) {
    current_ = state;
    idle_steps_ = 0;
  }
  return std::move(state.packing);
}

// Moves one block in the order, and returns the first place that changed.
std::size_t OrderSearch::Disturb(State& state, Height target) {
  std::vector<int>& order = state.order;
  std::size_t from = random_.Below(order.size());
  std::size_t to = random_.Below(order.size());
  if (!random_.OneIn(4)) {
    const auto too_high = [&](int block) {
      return state.packing.offsets[block] + model_.HeadroomOf(block) > target;
    };
    for (std::size_t i = 0; i < order.size() && !too_high(order[from]); ++i) {
      from = (from + 1) % order.size();
    }
    // It, or one in its way, changes sides with another in its way.
    const std::span<const Neighbour> row = neighbours_.Of(order[from]);
    const auto draw = [&] {
      const int block = row[random_.Below(row.size())].block;
      return static_cast<std::size_t>(std::ranges::find(order, block) - order.begin());
    };
    if (!row.empty()) to = draw();
    if (!row.empty() && random_.OneIn(2)) from = draw();
  }
  const int block = order[from];
  order.erase(order.begin() + static_cast<std::ptrdiff_t>(from));
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), block);
  return std::min(from, to);
}

std::optional<Packing> OrderSearch::Attempt(Height target) {
  if (Stuck() || fresh_starts_ == 0) {
    State fresh = Fresh();
    if (!Fit(fresh, 0)) return std::nullopt;
    if (Stuck() || fresh.packing.height < current_.packing.height) current_ = fresh;
    idle_steps_ = 0;
    return std::move(fresh.packing);
  }
  Packing best = current_.packing;
  double excess = Excess(best, target);
  const std::uint64_t until = budget_.spent() + kOrderWorkPerAttempt;
  while (budget_.spent() < until && excess > 0 && !Stuck()) {
    State next = current_;
    if (!Fit(next, Disturb(next, target))) break;
    ++idle_steps_;
    if (next.packing.height < best.height) best = next.packing;
    const double next_excess = Excess(next.packing, target);
    if (next_excess > excess) continue;
    if (next_excess < excess) idle_steps_ = 0;
    excess = next_excess;
    current_ = std::move(next);
  }
  return best;
}

}  // namespace memreuse::search
