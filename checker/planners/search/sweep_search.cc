#include "checker/planners/search/sweep_search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "checker/planners/search/pq_tree.h"

namespace memreuse::search {
namespace {

constexpr int kMaxSweptBoxes = 20'000;
constexpr int kMaxSweptAtOnce = 128;
constexpr int kMaxHoles = 6;
constexpr int kMaxEndingParts = 40;
constexpr int kMaxStartingParts = 15;
// These two bound the memory.
constexpr int kWidestBeam = 8192;
constexpr std::int64_t kMaxWidthTimesBoxes = 4'000'000;
// A state's score is the freedom of its tree, plus a merit for each exact exchange and this for
// each hole that it has left. No one merit is best, so each sweep draws its own.
constexpr std::int64_t kHoleMerit = -6 * Ranking::kDoubling;
constexpr std::int64_t kHighestExactMerit = 6 * Ranking::kDoubling;

// Parts of a boundary, as bits. The highest bits stand for holes.
using PartSet = PqTree::Run;
constexpr int kFirstHole = 64 - kMaxHoles;

constexpr PartSet Bit(int part) { return PartSet{1} << part; }

// The boxes that end and start between two sections. Each is a part by itself, but where there are
// too many, the last part of a side has all the rest.
struct Boundary {
  std::vector<std::vector<int>> parts;  // Those that end come first.
  std::vector<Height> sizes;
  int ending = 0;
  Height spare = 0;  // The room left in the section after it.

  int count() const { return static_cast<int>(parts.size()); }
  PartSet all() const { return Bit(count()) - 1; }

  void AddSide(const Boxes& boxes, const std::vector<int>& items, int most) {
    const int first = count();
    for (const int item : items) {
      if (count() - first < most) {
        parts.emplace_back();
        sizes.push_back(0);
      }
      parts.back().push_back(item);
      sizes.back() += boxes.items()[item].padded;
    }
  }

  // What ends, less what starts.
  Height Surplus(PartSet set) const {
    Height surplus = 0;
    for (set &= all(); set != 0; set &= set - 1) {
      const int part = std::countr_zero(set);
      surplus += part < ending ? sizes[part] : -sizes[part];
    }
    return surplus;
  }

  // Every set of starting parts with its size, the smallest first.
  std::vector<std::pair<Height, PartSet>> StartingSets() const {
    std::vector<std::pair<Height, PartSet>> sets = {{0, 0}};
    for (int part = ending; part < count(); ++part) {
      const std::ptrdiff_t without = std::ssize(sets);
      for (std::ptrdiff_t i = 0; i < without; ++i)
        sets.emplace_back(sets[i].first + sizes[part], sets[i].second | Bit(part));
      std::ranges::inplace_merge(sets, sets.begin() + without);
    }
    return sets;
  }
};

// One sweep in one direction. The tree's labels are the items, and after them the holes.
class Sweep {
 public:
  Sweep(const Boxes& boxes, bool backwards, int width, Random& random, WorkBudget& budget)
      : boxes_(boxes),
        width_(width),
        exact_merit_(static_cast<std::int64_t>(random.Below(kHighestExactMerit))),
        budget_(budget),
        boundaries_(boxes.sections()),
        roles_(boxes.count() + kMaxHoles) {
    const int sections = boxes.sections();
    std::vector<std::vector<int>> starting(sections);
    std::vector<std::vector<int>> ending(sections + 1);
    for (int i = 0; i < boxes.count(); ++i) {
      const Boxes::Item& item = boxes.items()[i];
      starting[backwards ? sections - item.end : item.first].push_back(i);
      ending[backwards ? sections - item.first : item.end].push_back(i);
    }
    Height spare = std::ranges::max(boxes.loads());
    for (int section = 0; section < sections; ++section) {
      Boundary& boundary = boundaries_[section];
      boundary.AddSide(boxes, ending[section], kMaxEndingParts);
      boundary.ending = boundary.count();
      boundary.AddSide(boxes, starting[section], kMaxStartingParts);
      boundary.spare = spare += boundary.Surplus(boundary.all());
    }
    budget.Spend(200 * boxes.items().size());
  }

  std::optional<Packing> Run() {
    std::vector<State> beam = {FirstState()};
    for (int section = 1; section < boxes_.sections() && !beam.empty(); ++section)
      beam = Cross(section, std::move(beam));
    if (beam.empty()) return std::nullopt;
    return Unwind(beam.front().move);
  }

  bool dropped_any() const { return dropped_any_; }

 private:
  // An exchange.
  struct Move {
    int previous = -1;  // In moves_.
    int section = 0;    // 0 for the start, which is no move.
    PartSet parts = 0;
  };
  struct State {
    PqTree orders;
    std::array<Height, kMaxHoles> holes = {};  // Their sizes, or 0.
    Move move = {};                            // The last.
    PartSet done = 0;        // At the boundary that it is crossing, with the holes left there.
    std::int64_t merit = 0;  // Of all its moves.
    std::int64_t score = 0;
    std::uint64_t hash = 0;

    Height SizeOfHoles(PartSet set) const {
      Height size = 0;
      for (set >>= kFirstHole; set != 0; set &= set - 1) size += holes[std::countr_zero(set)];
      return size;
    }
  };
  // States compete with those that have the same first part left to do.
  struct Queue {
    std::vector<State> states;
    std::int64_t cutoff = std::numeric_limits<std::int64_t>::min();  // No such score is kept.
  };

  State FirstState() {
    const Boundary& boundary = boundaries_.front();
    ListLabels(boundary, boundary.all());
    if (boundary.spare > 0) fresh_.push_back(boxes_.count());
    return {.orders = PqTree(fresh_), .holes = {boundary.spare}};
  }

  std::vector<State> Cross(int section, std::vector<State> beam) {
    const Boundary& boundary = boundaries_[section];
    starting_sets_ = boundary.StartingSets();
    budget_.Spend(500 + 20 * starting_sets_.size());
    for (State& state : beam) state.done = 0;
    queues_.assign(boundary.count() + 1, {});
    queues_.front().states = std::move(beam);
    for (int part = 0; part < boundary.count(); ++part) {
      for (const State& state : std::exchange(queues_[part].states, {})) {
        moves_.push_back(state.move);
        for (const PartSet run : RunsFor(state, boundary, part)) {
          if (budget_.Exhausted()) return {};
          Refill(state, {static_cast<int>(moves_.size()) - 1, section, run});
        }
      }
      Narrow(queues_[part + 1]);
    }
    for (const std::vector<int>& items : boundary.parts) {
      for (const int item : items) roles_[item] = {};
    }
    return std::move(queues_.back().states);
  }

  // What may make way in the exchange that has this part. Two exchanges side by side would allow
  // fewer orders than one with the parts of both, so only a box that stays, or a hole, ends a run.
  std::vector<PartSet> RunsFor(const State& state, const Boundary& boundary, int first) {
    for (int part = 0; part < boundary.count(); ++part) {
      for (const int item : boundary.parts[part])
        roles_[item] = {.bit = part < boundary.ending ? Bit(part) : 0, .ends = false};
    }
    std::vector<PartSet> holes;
    for (int hole = 0; hole < kMaxHoles; ++hole) {
      const PartSet bit = state.holes[hole] > 0 ? Bit(kFirstHole + hole) & ~state.done : 0;
      roles_[boxes_.count() + hole].bit = bit;
      if (bit != 0) holes.push_back(bit);
    }
    if (first >= boundary.ending) return holes;
    return state.orders.RunsWith(boundary.parts[first].front(), roles_, budget_);
  }

  // Tries each set of starting parts in the place of the move's run.
  void Refill(const State& state, Move move) {
    const Boundary& boundary = boundaries_[move.section];
    const PartSet run = move.parts;
    const Height room = boundary.Surplus(run) + state.SizeOfHoles(run);
    const Height least = room - (boundary.spare - state.SizeOfHoles(state.done));
    const int first = std::countr_one(state.done);
    std::optional<std::int64_t> freedom;  // Of the rest of the tree.
    budget_.Spend(50);
    for (auto set = std::ranges::lower_bound(starting_sets_, std::pair(least, PartSet{0}));
         set != starting_sets_.end() && set->first <= room; ++set) {
      budget_.Spend(5);
      move.parts = run | set->second;
      if ((set->second & state.done) != 0 || (move.parts & Bit(first)) == 0) continue;
      const bool exact = set->first == room;
      const std::int64_t merit = state.merit + (exact ? exact_merit_ : kHoleMerit);
      std::int64_t fresh_freedom = 0;
      for (int count = std::popcount(set->second) + (exact ? 0 : 1); count > 1; --count)
        fresh_freedom += ScaledLog(count);
      Queue& queue = queues_[std::countr_one(state.done | move.parts)];
      if (freedom && merit + *freedom + fresh_freedom <= queue.cutoff) continue;
      std::optional<State> next = Apply(state, move);
      if (!next) continue;
      if (!freedom) freedom = next->orders.Freedom() - fresh_freedom;
      next->merit = merit;
      next->score = merit + *freedom + fresh_freedom;
      if (next->score > queue.cutoff) Enqueue(std::move(*next), queue);
    }
  }

  void ListLabels(const Boundary& boundary, PartSet set) {
    old_.clear();
    fresh_.clear();
    for (; set != 0; set &= set - 1) {
      const int part = std::countr_zero(set);
      if (part >= kFirstHole) {
        old_.push_back(boxes_.count() + part - kFirstHole);
        continue;
      }
      for (const int item : boundary.parts[part])
        (part < boundary.ending ? old_ : fresh_).push_back(item);
    }
  }

  // It leaves the labels that go and come in old_ and fresh_.
  std::optional<State> Apply(const State& state, const Move& move) {
    const Boundary& boundary = boundaries_[move.section];
    budget_.Spend(100 + 8 * state.orders.size());
    ListLabels(boundary, move.parts);
    std::array<Height, kMaxHoles> holes = state.holes;
    for (PartSet set = move.parts >> kFirstHole; set != 0; set &= set - 1)
      holes[std::countr_zero(set)] = 0;
    PartSet done = state.done | (move.parts & boundary.all());
    if (const Height left = boundary.Surplus(move.parts) + state.SizeOfHoles(move.parts);
        left > 0) {
      const auto hole = static_cast<int>(std::ranges::find(holes, 0) - holes.begin());
      if (hole == kMaxHoles) return std::nullopt;
      holes[hole] = left;
      done |= Bit(kFirstHole + hole);
      fresh_.push_back(boxes_.count() + hole);
    }
    std::optional<PqTree> orders = state.orders.Replace(old_, fresh_);
    if (!orders) return std::nullopt;
    return State{.orders = std::move(*orders), .holes = holes, .move = move, .done = done};
  }

  void Enqueue(State state, Queue& queue) {
    budget_.Spend(200 + 5 * state.orders.size());
    state.hash = state.orders.Hash();
    for (const Height size : state.holes) state.hash = Random(state.hash + size).Next();
    queue.states.push_back(std::move(state));
    if (std::ssize(queue.states) > 2 * width_) Narrow(queue);
  }

  // Keeps the best distinct states.
  void Narrow(Queue& queue) {
    std::vector<State>& states = queue.states;
    std::ranges::stable_sort(states, {},
                             [](const State& s) { return std::pair(s.hash, -s.score); });
    states.erase(std::unique(states.begin(), states.end(),
                             [](const State& a, const State& b) { return a.hash == b.hash; }),
                 states.end());
    if (std::ssize(states) <= width_) return;
    std::ranges::stable_sort(states, std::greater(), &State::score);
    states.erase(states.begin() + width_, states.end());
    queue.cutoff = states.back().score;
    dropped_any_ = true;
  }

  // Going back, the boxes that an exchange ended take the place of those that it started.
  Packing Unwind(Move last) {
    std::vector<Move> path;
    for (; last.section > 0; last = moves_[last.previous]) path.push_back(last);
    std::vector<State> states = {FirstState()};
    for (std::size_t i = path.size(); i-- > 0;) states.push_back(*Apply(states.back(), path[i]));
    std::vector<Height> offsets(boxes_.count() + kMaxHoles, 0);
    PileUp(states.back(), offsets);
    for (const Move& move : path) {
      states.pop_back();
      Apply(states.back(), move);
      Height base = kNoLimit;
      for (const int label : fresh_) base = std::min(base, offsets[label]);
      for (const int label : old_) offsets[label] = base;
      PileUp(states.back(), offsets);
    }
    return boxes_.InGivenOrder(offsets);
  }

  void PileUp(const State& state, std::vector<Height>& offsets) const {
    Height top = 0;
    for (const int label : state.orders.SortedBy(offsets)) {
      offsets[label] = top;
      top += label < boxes_.count() ? boxes_.items()[label].padded
                                    : state.holes[label - boxes_.count()];
    }
  }

  const Boxes& boxes_;
  std::ptrdiff_t width_;
  std::int64_t exact_merit_;
  WorkBudget& budget_;
  std::vector<Boundary> boundaries_;  // Before each section.
  std::vector<Move> moves_;           // The last of every state that was extended.
  std::vector<Queue> queues_;
  std::vector<std::pair<Height, PartSet>> starting_sets_;  // Of the boundary being crossed.
  std::vector<PqTree::Role> roles_;
  bool dropped_any_ = false;
  std::vector<int> old_;
  std::vector<int> fresh_;
};

}  // namespace

SweepSearch::SweepSearch(const Boxes& boxes, Random& random, WorkBudget& budget)
    : boxes_(boxes),
      random_(random),
      budget_(budget),
      promising_(boxes.freely_stacked() && boxes.count() <= kMaxSweptBoxes &&
                 boxes.most_at_once() <= kMaxSweptAtOnce && boxes.NearlyFull()) {}

std::optional<Packing> SweepSearch::Attempt() {
  Sweep sweep(boxes_, backwards_, width_, random_, budget_);
  std::optional<Packing> packing = sweep.Run();
  if (packing) promising_ = false;
  if (packing || budget_.Exhausted()) return packing;
  too_narrow_ = too_narrow_ || sweep.dropped_any();
  backwards_ = !backwards_;
  if (backwards_) return std::nullopt;
  width_ *= 2;
  promising_ = std::exchange(too_narrow_, false) && width_ <= kWidestBeam &&
               std::int64_t{width_} * boxes_.count() <= kMaxWidthTimesBoxes;
  return std::nullopt;
}

}  // namespace memreuse::search
