#include "checker/planners/search/skyline.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace memreuse::search {
namespace {

// The unplaced items, in a tree over their order. Each node knows the earliest end and the highest
// priority below it.
class WaitingItems {
 public:
  static constexpr int kNone = -1;

  WaitingItems(const Boxes& boxes, const Ranking& ranking, Random& random, WorkBudget& budget)
      : boxes_(boxes),
        budget_(budget),
        leaves_(static_cast<int>(std::bit_ceil(boxes.items().size()))),
        nodes_(2 * leaves_) {
    for (int i = 0; i < boxes.count(); ++i) {
      nodes_[leaves_ + i] = {boxes.items()[i].end, ranking.PriorityOf(boxes.items()[i], random)};
    }
    for (int node = leaves_ - 1; node > 0; --node) Update(node);
  }

  // Removes and returns the best item within the sections [first, end), or kNone.
  int Take(int first, int end) {
    Query query{boxes_.FirstFrom(first), boxes_.FirstFrom(end), end, budget_.Exhausted()};
    budget_.Spend(100);
    Descend(1, 0, leaves_, query);
    if (query.best == kNone) return kNone;
    nodes_[leaves_ + query.best] = {};
    for (int node = (leaves_ + query.best) / 2; node > 0; node /= 2) Update(node);
    return query.best;
  }

 private:
  struct Node {
    int end = std::numeric_limits<int>::max();
    std::int64_t priority = std::numeric_limits<std::int64_t>::min();
  };
  struct Query {
    int from_item = 0;
    int to_item = 0;
    int end = 0;
    bool any_will_do = false;
    int best = kNone;
  };

  void Update(int node) {
    const Node& left = nodes_[2 * node];
    const Node& right = nodes_[2 * node + 1];
    nodes_[node] = {std::min(left.end, right.end), std::max(left.priority, right.priority)};
  }

  void Descend(int node, int from, int to, Query& query) {
    budget_.Spend(8);
    if (to <= query.from_item || from >= query.to_item || nodes_[node].end > query.end) return;
    if (query.best != kNone &&
        (query.any_will_do || nodes_[node].priority <= nodes_[leaves_ + query.best].priority)) {
      return;
    }
    if (node >= leaves_) {
      query.best = from;
      return;
    }
    const int middle = (from + to) / 2;
    const bool left_first = nodes_[2 * node].priority >= nodes_[2 * node + 1].priority;
    if (left_first) Descend(2 * node, from, middle, query);
    Descend(2 * node + 1, middle, to, query);
    if (!left_first) Descend(2 * node, from, middle, query);
  }

  const Boxes& boxes_;
  WorkBudget& budget_;
  int leaves_;
  std::vector<Node> nodes_;
};

// Level stretches of sections, each recorded at its first, and no two neighbours at one height.
class Skyline {
 public:
  struct Stretch {
    int first = 0;
    int end = 0;
    Height height = 0;
  };

  explicit Skyline(int sections)
      : heights_(sections + 1, kNoLimit), ends_(sections + 1, 0), firsts_(sections + 1, 0) {
    Record({0, sections, 0});
  }

  Stretch TakeLowest() {
    while (true) {
      const auto [height, first] = queue_.top();
      queue_.pop();
      if (heights_[first] == height) return {first, ends_[first], height};
    }
  }

  Height LowerNeighbour(const Stretch& stretch) const {
    const Height left = stretch.first > 0 ? heights_[firsts_[stretch.first]] : kNoLimit;
    return std::min(left, heights_[stretch.end]);
  }

  // Replaces a part of the stretch that was taken.
  void Raise(const Stretch& taken, Stretch part) {
    if (taken.first < part.first) Record({taken.first, part.first, taken.height});
    if (part.end < taken.end) Record({part.end, taken.end, taken.height});
    if (heights_[part.end] == part.height) {
      heights_[part.end] = kNoLimit;
      part.end = ends_[part.end];
    }
    if (part.first > 0 && heights_[firsts_[part.first]] == part.height) {
      heights_[part.first] = kNoLimit;
      part.first = firsts_[part.first];
    }
    Record(part);
  }

 private:
  using Entry = std::pair<Height, int>;

  void Record(const Stretch& stretch) {
    heights_[stretch.first] = stretch.height;
    ends_[stretch.first] = stretch.end;
    firsts_[stretch.end] = stretch.first;
    queue_.emplace(stretch.height, stretch.first);
  }

  std::vector<Height> heights_;  // kNoLimit where no stretch starts.
  std::vector<int> ends_;
  std::vector<int> firsts_;                                               // By the stretch's end.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;  // Stale entries stay.
};

// Ends early, with a height of kNoLimit, once `abandon` is exhausted.
Packing FillSkyline(const Boxes& boxes, WaitingItems waiting, const WorkBudget& abandon) {
  std::vector<Height> offsets(boxes.count());

  Skyline skyline(boxes.sections());
  for (int placed = 0; placed < boxes.count();) {
    if (abandon.Exhausted()) return {};
    const Skyline::Stretch lowest = skyline.TakeLowest();
    const int chosen = waiting.Take(lowest.first, lowest.end);
    if (chosen == WaitingItems::kNone) {
      skyline.Raise(lowest, {lowest.first, lowest.end, skyline.LowerNeighbour(lowest)});
      continue;
    }
    const Boxes::Item& item = boxes.items()[chosen];
    offsets[chosen] = item.grid.Align(lowest.height);
    skyline.Raise(lowest, {item.first, item.end, offsets[chosen] + item.padded});
    ++placed;
  }
  return boxes.InGivenOrder(offsets);
}

}  // namespace

std::optional<Packing> PackSkyline(const Boxes& boxes, const Ranking& ranking, Random& random,
                                   WorkBudget& budget) {
  Packing packing = FillSkyline(boxes, {boxes, ranking, random, budget}, budget);
  if (packing.height == kNoLimit) return std::nullopt;
  return packing;
}

Packing FirstPacking(const Boxes& boxes, WorkBudget& budget) {
  Random random(0);
  return FillSkyline(boxes, {boxes, Ranking(), random, budget}, WorkBudget());
}

}  // namespace memreuse::search
