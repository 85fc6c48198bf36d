#include "checker/planners/reorder/cut_bound.h"

#include <utility>

namespace memreuse::reorder {
namespace {

constexpr std::size_t kMaxCuts = 24;
constexpr std::size_t kMaxCutsTimesTasks = 200'000;
constexpr std::int64_t kUncuttable = INT64_MAX;

// Dinic's algorithm, without recursion.
class FlowNetwork {
 public:
  static constexpr std::uint32_t kSource = 0;
  static constexpr std::uint32_t kSink = 1;

  std::uint32_t AddNode() {
    first_.push_back(kEnd);
    return static_cast<std::uint32_t>(first_.size() - 1);
  }
  void AddArc(std::uint32_t from, std::uint32_t to, std::int64_t capacity) {
    const auto arc = static_cast<std::uint32_t>(arcs_.size());
    arcs_.push_back({to, std::exchange(first_[from], arc), capacity});
    arcs_.push_back({from, std::exchange(first_[to], arc + 1), 0});
  }

  // Less than the greatest if the budget runs out.
  std::int64_t MaxFlow(search::WorkBudget& budget) {
    std::int64_t flow = 0;
    while (!budget.Exhausted() && Layer()) {
      budget.Spend(4 * arcs_.size());
      flow += Saturate(budget);
    }
    return flow;
  }

 private:
  static constexpr std::uint32_t kEnd = ~std::uint32_t{0};
  struct Arc {
    std::uint32_t to = 0;
    std::uint32_t next = kEnd;
    std::int64_t room = 0;
  };

  bool Layer() {
    depth_.assign(first_.size(), kEnd);
    depth_[kSource] = 0;
    std::vector<std::uint32_t> queue = {kSource};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (std::uint32_t arc = first_[queue[i]]; arc != kEnd; arc = arcs_[arc].next) {
        if (arcs_[arc].room == 0 || depth_[arcs_[arc].to] != kEnd) continue;
        depth_[arcs_[arc].to] = depth_[queue[i]] + 1;
        queue.push_back(arcs_[arc].to);
      }
    }
    return depth_[kSink] != kEnd;
  }

  std::int64_t Saturate(search::WorkBudget& budget) {
    std::vector<std::uint32_t> next = first_;
    std::vector<std::uint32_t> path;
    std::int64_t flow = 0;
    while (!budget.Exhausted()) {
      budget.Spend(2);
      const std::uint32_t node = path.empty() ? kSource : arcs_[path.back()].to;
      if (node == kSink) {
        std::int64_t room = kUncuttable;
        for (const std::uint32_t arc : path) room = std::min(room, arcs_[arc].room);
        for (const std::uint32_t arc : path) {
          arcs_[arc].room -= room;
          arcs_[arc ^ 1].room += room;
        }
        flow += room;
        path.clear();
      } else if (const std::uint32_t arc = next[node]; arc == kEnd) {
        if (path.empty()) break;
        depth_[node] = kEnd;
        path.pop_back();
      } else if (arcs_[arc].room > 0 && depth_[arcs_[arc].to] == depth_[node] + 1) {
        path.push_back(arc);
      } else {
        next[node] = arcs_[arc].next;
      }
    }
    return flow;
  }

  std::vector<std::uint32_t> first_ = {kEnd, kEnd};
  std::vector<Arc> arcs_;
  std::vector<std::uint32_t> depth_;
};

// Each task's node: the source for ancestors of `running`, and the sink for it and its descendants.
std::vector<std::uint32_t> NodesAround(const TaskGraph& graph, TaskId running,
                                       FlowNetwork& network) {
  constexpr std::uint32_t kOpen = 2;
  std::vector<std::uint32_t> nodes(graph.tasks.size(), kOpen);
  nodes[running] = FlowNetwork::kSink;
  for (TaskId id = running + 1; id-- > 0;) {
    if (nodes[id] == kOpen) continue;
    for (const TaskId before : graph.tasks[id].predecessors) nodes[before] = FlowNetwork::kSource;
  }
  for (TaskId id = 0; id < nodes.size(); ++id) {
    for (const TaskId before : graph.tasks[id].predecessors) {
      if (nodes[before] == FlowNetwork::kSink) nodes[id] = FlowNetwork::kSink;
    }
    if (nodes[id] == kOpen) nodes[id] = network.AddNode();
  }
  return nodes;
}

// The source's side is what has finished or been freed. Starting from all that could be freed, a
// task on that side costs what it takes, and a buffer on the other costs its size.
std::int64_t LeastHeldAt(const TaskGraph& graph, TaskId running, std::size_t arena,
                         search::WorkBudget& budget) {
  FlowNetwork network;
  const std::vector<std::uint32_t> nodes = NodesAround(graph, running, network);
  const Task& own = graph.tasks[running];
  std::int64_t held = graph.initial[arena] + own.takes[arena] - own.in_place[arena];
  for (TaskId id = 0; id < nodes.size(); ++id) {
    if (nodes[id] == FlowNetwork::kSource) held += graph.tasks[id].takes[arena];
    if (nodes[id] <= FlowNetwork::kSink) continue;
    network.AddArc(nodes[id], FlowNetwork::kSink, graph.tasks[id].takes[arena]);
    for (const TaskId before : graph.tasks[id].predecessors) {
      if (nodes[before] != FlowNetwork::kSource)
        network.AddArc(nodes[id], nodes[before], kUncuttable);
    }
  }
  for (const Buffer& buffer : graph.buffers) {
    const auto waits = [&](TaskId user) { return nodes[user] == FlowNetwork::kSink; };
    const auto finished = [&](TaskId user) { return nodes[user] == FlowNetwork::kSource; };
    if (buffer.arena != arena || std::ranges::any_of(buffer.users, waits)) continue;
    held -= buffer.size;
    if (std::ranges::all_of(buffer.users, finished)) continue;
    const std::uint32_t freed = network.AddNode();
    network.AddArc(FlowNetwork::kSource, freed, buffer.size);
    for (const TaskId user : buffer.users) network.AddArc(freed, nodes[user], kUncuttable);
  }
  budget.Spend(40 * (graph.tasks.size() + graph.buffers.size()));
  return held + network.MaxFlow(budget);
}

}  // namespace

std::int64_t CutBound(const TaskGraph& graph, const TaskOrder& order, std::size_t arena,
                      search::WorkBudget& budget) {
  std::vector<std::pair<std::int64_t, TaskId>> heights;
  const std::vector<Profile> profiles = ProfilesOf(graph, order);
  for (std::size_t i = 0; i < order.size(); ++i)
    heights.emplace_back(profiles[i].peak[arena], order[i]);
  std::sort(heights.rbegin(), heights.rend());
  heights.resize(std::min({heights.size(), kMaxCuts, 1 + kMaxCutsTimesTasks / (order.size() + 1)}));
  std::int64_t bound = 0;
  for (const auto& [height, task] : heights) {
    if (height <= bound || budget.Exhausted()) break;
    bound = std::max(bound, LeastHeldAt(graph, task, arena, budget));
  }
  return bound;
}

}  // namespace memreuse::reorder
