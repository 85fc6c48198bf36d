#include "checker/planners/reorder/fewest_moves.h"

#include <bit>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "checker/support/subsequence.h"

namespace memreuse::reorder {
namespace {

constexpr std::size_t kMaxExactTasks = 64;
constexpr std::size_t kMaxExactStates = 100'000;

std::size_t CountMoved(const TaskOrder& order) {
  return order.size() - LongestIncreasingSubsequence(order).size();
}

// Rearranges stretches of an order. The bytes held outside a stretch do not depend on its order.
class Restorer {
 public:
  Restorer(const TaskGraph& graph, TaskOrder order, const Load& limit, search::WorkBudget& budget)
      : graph_(graph),
        limit_(limit),
        budget_(budget),
        order_(std::move(order)),
        places_(order_.size()),
        held_{graph.initial} {
    for (const Profile& profile : ProfilesOf(graph, order_)) held_.push_back(profile.end);
    Place(0, order_);
  }

  // Each pass serves every part, so that a short budget is not all spent on the first.
  TaskOrder Run() && {
    for (std::size_t before = 0; !budget_.Exhausted();) {
      const std::size_t moved = CountMoved(order_);
      if (std::exchange(before, moved) == moved) break;
      for (const auto& [first, end] : Parts()) Sort(first, end);
      for (const auto& [first, end] : Parts()) ReturnMoved(first, end);
      for (const auto& [first, end] : Parts()) SortStretches(first, end);
    }
    return std::move(order_);
  }

 private:
  // The shortest stretches that hold the same tasks as in the listed order, single tasks aside.
  std::vector<std::pair<std::size_t, std::size_t>> Parts() const {
    std::vector<std::pair<std::size_t, std::size_t>> parts;
    TaskId highest = 0;
    for (std::size_t place = 0, first = 0; place < order_.size(); ++place) {
      highest = std::max(highest, order_[place]);
      if (highest > place) continue;
      if (place > first) parts.emplace_back(first, place + 1);
      first = place + 1;
    }
    return parts;
  }

  void Place(std::size_t first, std::span<const TaskId> stretch) {
    for (std::size_t i = 0; i < stretch.size(); ++i) places_[stretch[i]] = first + i;
  }

  TaskOrder Stretch(std::size_t first, std::size_t end) const {
    return {order_.data() + first, order_.data() + end};
  }

  // Takes this order of the tasks from `first` on, if they can run so within the limit.
  bool Try(std::size_t first, const TaskOrder& stretch) {
    budget_.Spend(10 * stretch.size());
    Place(first, stretch);
    Profile profile{.end = held_[first]};
    std::vector<Load> held;
    for (const TaskId id : stretch) {
      const auto all_done = [&](const std::vector<TaskId>& tasks) {
        return std::all_of(tasks.rbegin(), tasks.rend(), [&](TaskId other) {
          budget_.Spend(4);
          return places_[other] <= places_[id];
        });
      };
      const Task& task = graph_.tasks[id];
      profile.Run(graph_, task, task.uses,
                  [&](BufferId buffer) { return all_done(graph_.buffers[buffer].users); });
      if (!all_done(task.predecessors) || !profile.peak.Within(limit_) || budget_.Exhausted()) {
        Place(first, std::span(order_).subspan(first, stretch.size()));
        return false;
      }
      held.push_back(profile.end);
    }
    std::copy(stretch.begin(), stretch.end(), order_.data() + first);
    std::copy(held.begin(), held.end(), held_.data() + first + 1);
    return true;
  }

  // Where a stretch cannot be sorted, its lower half may still go before its upper half.
  void Sort(std::size_t first, std::size_t end) {
    TaskOrder stretch = Stretch(first, end);
    budget_.Spend(stretch.size());
    if (std::is_sorted(stretch.begin(), stretch.end()) || budget_.Exhausted()) return;
    TaskOrder sorted = stretch;
    std::sort(sorted.begin(), sorted.end());
    budget_.Spend(2 * sorted.size() * std::bit_width(sorted.size()));
    if (Try(first, sorted)) return;
    std::stable_partition(stretch.begin(), stretch.end(),
                          [&](TaskId id) { return id < sorted[sorted.size() / 2]; });
    Try(first, stretch);
  }

  void SortStretches(std::size_t first, std::size_t end) {
    for (std::size_t length = (end - first) * 2 / 3; length >= 2; length = length * 2 / 3) {
      for (std::size_t from = first; from < end && !budget_.Exhausted(); from += length / 4 + 1)
        Sort(from, std::min(from + length, end));
    }
  }

  void ReturnMoved(std::size_t first, std::size_t end) {
    if (budget_.Exhausted()) return;
    const TaskOrder tasks = Stretch(first, end);
    std::set<TaskId> kept;
    for (const std::size_t index : LongestIncreasingSubsequence(tasks))
      kept.insert(kept.end(), tasks[index]);
    budget_.Spend(50 * tasks.size());
    for (const TaskId id : tasks) Return(id, first, end, kept);
    for (std::size_t i = tasks.size(); i-- > 0;) Return(tasks[i], first, end, kept);
  }

  // Tries either end of the task's old place among those kept. Moved tasks that it depends on, or
  // that depend on it, come along.
  void Return(TaskId id, std::size_t first, std::size_t end, std::set<TaskId>& kept) {
    if (kept.contains(id) || budget_.Exhausted()) return;
    const auto next = kept.upper_bound(id);
    const std::size_t low = next == kept.begin() ? first : places_[*std::prev(next)] + 1;
    const std::size_t high = next == kept.end() ? end : places_[*next];
    const std::size_t place = places_[id];
    const auto move_to = [&](std::size_t gap) {
      return place < gap ? Try(place, Delayed(place, gap)) : Try(gap, Hastened(gap, place + 1));
    };
    if ((low <= place && place < high) || move_to(low) || (high != low && move_to(high)))
      kept.insert(id);
  }

  // The stretch with its first task, and all that follows from it, at the end.
  TaskOrder Delayed(std::size_t first, std::size_t end) const {
    std::vector<bool> late(end - first);
    late.front() = true;
    for (std::size_t place = first + 1; place < end; ++place) {
      for (const TaskId before : graph_.tasks[order_[place]].predecessors) {
        if (places_[before] >= first && late[places_[before] - first]) late[place - first] = true;
      }
    }
    return Parted(first, late);
  }

  // The stretch with its last task, and all that it needs, at the start.
  TaskOrder Hastened(std::size_t first, std::size_t end) const {
    std::vector<bool> late(end - first, true);
    late.back() = false;
    for (std::size_t place = end; place-- > first;) {
      if (late[place - first]) continue;
      for (const TaskId before : graph_.tasks[order_[place]].predecessors) {
        if (places_[before] >= first) late[places_[before] - first] = false;
      }
    }
    return Parted(first, late);
  }

  TaskOrder Parted(std::size_t first, const std::vector<bool>& late) const {
    TaskOrder stretch = Stretch(first, first + late.size());
    std::stable_partition(stretch.begin(), stretch.end(),
                          [&](TaskId id) { return !late[places_[id] - first]; });
    return stretch;
  }

  const TaskGraph& graph_;
  const Load limit_;
  search::WorkBudget& budget_;
  TaskOrder order_;
  std::vector<std::size_t> places_;  // By task.
  std::vector<Load> held_;           // Before each place.
};

// A shortest path over the sets of finished tasks, each with the last task that counts as kept.
std::optional<TaskOrder> FewestMovesOfAll(const TaskGraph& graph, const Load& limit,
                                          search::WorkBudget& budget) {
  struct Visit {
    std::uint64_t done = 0;
    TaskId keepable = 0;  // Lower tasks can no longer stay in place.
    TaskId task = 0;
    std::size_t previous = 0;
    Load held;
  };
  std::vector<Visit> visits;
  std::set<std::pair<std::uint64_t, TaskId>> seen;
  std::deque<Visit> queue = {{.held = graph.initial}};
  while (!queue.empty() && visits.size() < kMaxExactStates && !budget.Exhausted()) {
    const Visit visit = queue.front();
    queue.pop_front();
    if (!seen.emplace(visit.done, visit.keepable).second) continue;
    visits.push_back(visit);
    if (std::cmp_equal(std::popcount(visit.done), graph.tasks.size())) {
      TaskOrder order;
      for (std::size_t at = visits.size() - 1; at > 0; at = visits[at].previous)
        order.insert(order.begin(), visits[at].task);
      return order;
    }
    budget.Spend(500 + 10 * graph.tasks.size());
    for (TaskId id = 0; id < graph.tasks.size(); ++id) {
      const std::uint64_t done = visit.done | std::uint64_t{1} << id;
      const auto all_done = [&](const std::vector<TaskId>& tasks) {
        return std::ranges::all_of(tasks, [&](TaskId other) { return (done >> other & 1) != 0; });
      };
      const Task& task = graph.tasks[id];
      if (done == visit.done || !all_done(task.predecessors)) continue;
      Profile profile{.end = visit.held};
      profile.Run(graph, task, task.uses,
                  [&](BufferId buffer) { return all_done(graph.buffers[buffer].users); });
      if (!profile.peak.Within(limit)) continue;
      queue.push_back({done, visit.keepable, id, visits.size() - 1, profile.end});
      if (id >= visit.keepable)
        queue.push_front({done, id + 1, id, visits.size() - 1, profile.end});
    }
  }
  return std::nullopt;
}

}  // namespace

TaskOrder WithFewestMoves(const TaskGraph& graph, TaskOrder order, search::WorkBudget& budget) {
  const Load limit = PeakOf(graph, order);
  order = Restorer(graph, std::move(order), limit, budget).Run();
  if (graph.tasks.size() > kMaxExactTasks || CountMoved(order) <= 1) return order;
  return FewestMovesOfAll(graph, limit, budget).value_or(order);
}

}  // namespace memreuse::reorder
