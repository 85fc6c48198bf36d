#include "checker/planners/reorder/task_graph.h"

#include <numeric>

namespace memreuse::reorder {

TaskOrder ListedOrder(const TaskGraph& graph) {
  TaskOrder order(graph.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<Profile> ProfilesOf(const TaskGraph& graph, const TaskOrder& order) {
  std::vector<std::size_t> used(graph.buffers.size());
  std::vector<Profile> profiles;
  profiles.reserve(order.size());
  for (const TaskId id : order) {
    Profile profile{.end = profiles.empty() ? graph.initial : profiles.back().end};
    profile.Run(graph, graph.tasks[id], graph.tasks[id].uses, [&](BufferId buffer) {
      return ++used[buffer] == graph.buffers[buffer].users.size();
    });
    profiles.push_back(profile);
  }
  return profiles;
}

Load PeakOf(const TaskGraph& graph, const TaskOrder& order) {
  Load peak;
  for (const Profile& profile : ProfilesOf(graph, order)) peak = Max(peak, profile.peak);
  return peak;
}

}  // namespace memreuse::reorder
