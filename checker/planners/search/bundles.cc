#include "checker/planners/search/bundles.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace memreuse::search {
namespace {

constexpr int kMaxCoalesceRounds = 32;

class Coalescer {
 public:
  Coalescer(Bundles& bundles, Random& random)
      : bundles_(bundles), random_(random), skip_percent_(random.OneIn(2) ? 0 : random.Below(30)) {}

  void Stack() {
    const std::vector<int> order =
        Begin([](const Box& box) { return std::tie(box.first, box.end, box.grid); });
    for (std::size_t i = 1; i < order.size(); ++i) {
      const int host = moved_[order[i - 1]].box;
      Box& below = bundles_.boxes[host];
      const Box& box = bundles_.boxes[order[i]];
      if (std::tie(below.first, below.end, below.grid) != std::tie(box.first, box.end, box.grid))
        continue;
      if (Skips()) continue;
      moved_[order[i]] = {host, Grid{box.grid.step}.Align(below.size)};
      below.size = moved_[order[i]].offset + box.size;
    }
    End();
  }

  void Join() {
    const auto key = [](const Box& box) { return std::tuple(box.size, box.grid, box.first); };
    const std::vector<int> order = Begin(key);
    // For the first of each run of equal keys, how many of the run have been joined to a box.
    std::vector<std::size_t> taken(order.size() + 1, 0);
    for (const int index : order) {
      if (Skips()) continue;
      const int host = moved_[index].box;
      Box& before = bundles_.boxes[host];
      const auto wanted = std::tuple(before.size, before.grid, before.end);
      const auto run = static_cast<std::size_t>(
          std::partition_point(order.begin(), order.end(),
                               [&](int other) { return key(bundles_.boxes[other]) < wanted; }) -
          order.begin());
      const std::size_t next = run + taken[run];
      if (next == order.size() || key(bundles_.boxes[order[next]]) != wanted) continue;
      ++taken[run];
      moved_[order[next]].box = host;
      before.end = bundles_.boxes[order[next]].end;
    }
    End();
  }

 private:
  bool Skips() { return random_.Below(100) < skip_percent_; }

  // The boxes by `key`, ties at random.
  template <typename Key>
  std::vector<int> Begin(Key key) {
    const std::vector<Box>& boxes = bundles_.boxes;
    std::vector<int> order(boxes.size());
    std::iota(order.begin(), order.end(), 0);
    moved_.clear();
    for (const int index : order) moved_.push_back({index, 0});
    for (std::size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[random_.Below(i)]);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return key(boxes[a]) < key(boxes[b]); });
    return order;
  }

  void End() {
    std::vector<Box> kept;
    std::vector<int> renamed(moved_.size());
    for (int index = 0; index < static_cast<int>(moved_.size()); ++index) {
      if (moved_[index].box != index) continue;
      renamed[index] = static_cast<int>(kept.size());
      kept.push_back(bundles_.boxes[index]);
    }
    for (Bundles::Location& location : bundles_.locations) {
      location = {renamed[moved_[location.box].box], moved_[location.box].offset + location.offset};
    }
    bundles_.boxes = std::move(kept);
  }

  Bundles& bundles_;
  Random& random_;
  std::uint64_t skip_percent_;
  std::vector<Bundles::Location> moved_;  // Where each box goes in this round.
};

}  // namespace

Packing Bundles::Unpack(const Packing& of_boxes) const {
  Packing packing{.height = of_boxes.height};
  packing.offsets.reserve(locations.size());
  for (const Location& location : locations)
    packing.offsets.push_back(of_boxes.offsets[location.box] + location.offset);
  return packing;
}

void Coalesce(Bundles& bundles, Random& random, WorkBudget& budget) {
  Coalescer coalescer(bundles, random);
  for (int round = 0; round < kMaxCoalesceRounds && !budget.Exhausted(); ++round) {
    const std::size_t before = bundles.boxes.size();
    budget.Spend(300 * before + 4 * bundles.locations.size());
    coalescer.Stack();
    if (!budget.Exhausted()) coalescer.Join();
    if (bundles.boxes.size() == before) break;
  }
}

}  // namespace memreuse::search
