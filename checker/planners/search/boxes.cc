#include "checker/planners/search/boxes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace memreuse::search {

std::int64_t ScaledLog(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const int zeros = std::countl_zero(bits);
  const auto fraction = static_cast<std::int64_t>((bits << zeros) >> 53) - Ranking::kDoubling;
  return (63 - zeros) * Ranking::kDoubling + fraction;
}

Boxes::Boxes(std::span<const Box> boxes) {
  CutSections(boxes);
  std::sort(items_.begin(), items_.end(), [](const Item& a, const Item& b) {
    return std::tie(a.first, a.end, a.size, a.grid, a.source) <
           std::tie(b.first, b.end, b.size, b.grid, b.source);
  });
  first_from_.assign(loads_.size() + 1, 0);
  for (const Item& item : items_) ++first_from_[item.first + 1];
  std::partial_sum(first_from_.begin(), first_from_.end(), first_from_.begin());
  FindUnit();
  MeasureLoads();
}

void Boxes::CutSections(std::span<const Box> boxes) {
  // At one time, ends (negative) come before starts.
  std::vector<std::pair<std::int64_t, int>> events;
  events.reserve(2 * boxes.size());
  items_.reserve(boxes.size());
  for (const Box& box : boxes) {
    events.emplace_back(box.first, count());
    events.emplace_back(box.end, ~count());
    items_.push_back({.size = box.size, .grid = box.grid, .source = count()});
  }
  std::sort(events.begin(), events.end());
  int section = 0;
  int live = 0;
  bool growing = false;
  for (const auto& [time, code] : events) {
    if (code >= 0) {
      items_[code].first = section;
    } else {
      if (growing) ++section;
      items_[~code].end = section;
    }
    growing = code >= 0;
    live += growing ? 1 : -1;
    most_at_once_ = std::max(most_at_once_, live);
  }
  loads_.assign(section, 0);
}

void Boxes::FindUnit() {
  if (items_.empty()) return;
  Height grain = 0;
  for (const Item& item : items_)
    grain = std::gcd(grain, std::gcd(item.grid.step, item.grid.phase));
  Height common = 0;
  for (Item& item : items_) {
    item.padded = Grid{grain}.Align(item.size);
    common = std::gcd(common, item.padded);
    tails_.push_back(item.padded - item.size);
  }
  std::sort(tails_.begin(), tails_.end());
  tails_.erase(std::unique(tails_.begin(), tails_.end()), tails_.end());
  freely_stacked_ = std::all_of(items_.begin(), items_.end(), [&](const Item& item) {
    return item.grid.phase == 0 && common % item.grid.step == 0;
  });
  unit_ = freely_stacked_ ? common : grain;
  if (!freely_stacked_) return;
  for (Item& item : items_) item.grid = {};
}

void Boxes::MeasureLoads() {
  std::vector<Height> leaving(loads_.size() + 1, 0);
  std::priority_queue<std::pair<Height, int>>
      tails;  // Only the top box can do without its padding.
  Height load = 0;
  for (int section = 0; section < sections(); ++section) {
    const Height bound_before = lower_bound_;
    load -= leaving[section];
    for (int i = FirstFrom(section); i < FirstFrom(section + 1); ++i) {
      const Item& item = items_[i];
      load += item.padded;
      leaving[item.end] += item.padded;
      if (item.padded > item.size) tails.emplace(item.padded - item.size, item.end);
      lower_bound_ = std::max(lower_bound_, item.grid.phase + item.size);
    }
    while (!tails.empty() && tails.top().second <= section) tails.pop();
    loads_[section] = load;
    lower_bound_ = std::max(lower_bound_, load - (tails.empty() ? 0 : tails.top().first));
    if (lower_bound_ > bound_before) fullest_ = section;
  }
}

bool Boxes::NearlyFull() const {
  if (loads_.empty()) return false;
  const double total = std::accumulate(loads_.begin(), loads_.end(), 0.0);
  return total >= 0.9 * static_cast<double>(std::ranges::max(loads_)) * sections();
}

Height Boxes::RoundDown(Height height) const {
  if (tails_.empty()) return height;
  const Height above = Grid{unit_}.Align(height);
  const auto tail = std::lower_bound(tails_.begin(), tails_.end(), above - height);
  return tail != tails_.end() ? above - *tail : above - unit_ - tails_.front();
}

Height Boxes::RoundUp(Height height) const {
  if (tails_.empty()) return height;
  const Height above = Grid{unit_}.Align(height);
  const auto tail = std::upper_bound(tails_.begin(), tails_.end(), above - height);
  return tail != tails_.begin() ? above - *(tail - 1) : above + unit_ - tails_.back();
}

Packing Boxes::InGivenOrder(std::span<const Height> offsets) const {
  Packing packing{.offsets = std::vector<Height>(items_.size()), .height = 0};
  for (int i = 0; i < count(); ++i) {
    packing.offsets[items_[i].source] = offsets[i];
    packing.height = std::max(packing.height, offsets[i] + items_[i].size);
  }
  return packing;
}

Ranking Ranking::Draw(Random& random) {
  static constexpr std::array<std::pair<int, int>, 5> kWeights = {
      {{100, 1}, {100, 30}, {100, 30}, {100, 100}, {10, 100}}};
  static constexpr std::array<int, 4> kNoises = {kDoubling / 8, kDoubling, kDoubling,
                                                 2 * kDoubling};
  const auto [length, size] = kWeights[random.Below(kWeights.size())];
  return {length, size, kNoises[random.Below(kNoises.size())]};
}

std::int64_t Ranking::PriorityOf(std::int64_t length, Height size, Random& random) const {
  const std::int64_t weighted = length_percent * ScaledLog(length) + size_percent * ScaledLog(size);
  return weighted / 100 + static_cast<std::int64_t>(random.Below(noise + 1));
}

}  // namespace memreuse::search
