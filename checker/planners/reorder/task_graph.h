// What the search for an order sees of a graph: tasks that take bytes, and buffers that give them
// back once all their users have run. The bytes held depend only on the set of finished tasks, and
// running more tasks first never makes a task free less. Every shortcut of the search rests on
// that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace memreuse::reorder {

using TaskId = std::uint32_t;  // Tasks are numbered in the listed order.
using BufferId = std::uint32_t;
using TaskOrder = std::vector<TaskId>;

// Bytes in each arena. Arenas past the last count as part of it.
struct Load {
  static constexpr std::size_t kArenas = 4;
  static constexpr std::int64_t kUnlimited = INT64_MAX;

  std::array<std::int64_t, kArenas> bytes = {};

  static Load Unlimited() { return {{kUnlimited, kUnlimited, kUnlimited, kUnlimited}}; }
  std::int64_t& operator[](std::size_t arena) { return bytes[arena]; }
  std::int64_t operator[](std::size_t arena) const { return bytes[arena]; }
  std::int64_t Sum() const { return bytes[0] + bytes[1] + bytes[2] + bytes[3]; }
  bool Within(const Load& limit) const {
    return bytes[0] <= limit[0] && bytes[1] <= limit[1] && bytes[2] <= limit[2] &&
           bytes[3] <= limit[3];
  }
  friend Load operator+(Load a, const Load& b) {
    for (std::size_t i = 0; i < kArenas; ++i) a[i] += b[i];
    return a;
  }
  friend Load operator-(Load a, const Load& b) {
    for (std::size_t i = 0; i < kArenas; ++i) a[i] -= b[i];
    return a;
  }
  friend Load Max(Load a, const Load& b) {
    for (std::size_t i = 0; i < kArenas; ++i) a[i] = std::max(a[i], b[i]);
    return a;
  }
};

struct Buffer {
  std::int64_t size = 0;
  std::size_t arena = 0;
  std::vector<TaskId> users;  // Rising.
};

struct Use {
  BufferId buffer = 0;
  bool overwritable = false;  // If it dies here, an output may take its place.
};

// A kernel, a fused group, or a point that no kernel may cross.
struct Task {
  std::vector<TaskId> predecessors;  // Rising, and all lower than its own id.
  std::vector<Use> uses;
  Load takes;     // Its outputs and workspaces.
  Load in_place;  // How much of that may lie on overwritable buffers.
};

struct TaskGraph {
  std::vector<Task> tasks;
  std::vector<Buffer> buffers;
  Load initial;  // Held before the first task.
};

// The bytes held while some tasks run, and after them.
struct Profile {
  Load peak;
  Load end;

  // Adds a task. `dies(buffer)` says whether it is the last to use one of `uses`.
  template <typename Dies>
  void Run(const TaskGraph& graph, const Task& task, std::span<const Use> uses, Dies dies) {
    end = end + task.takes;
    Load during = end;
    Load in_place = task.in_place;
    for (const Use& use : uses) {
      if (!dies(use.buffer)) continue;
      const Buffer& buffer = graph.buffers[use.buffer];
      end[buffer.arena] -= buffer.size;
      const std::int64_t saved =
          use.overwritable ? std::min(buffer.size, in_place[buffer.arena]) : 0;
      in_place[buffer.arena] -= saved;
      during[buffer.arena] -= saved;
    }
    peak = Max(peak, during);
  }
};

TaskOrder ListedOrder(const TaskGraph& graph);
// One for each step of a whole order; its `peak` is that step's own.
std::vector<Profile> ProfilesOf(const TaskGraph& graph, const TaskOrder& order);
// The most that each arena holds when all tasks run in this order.
Load PeakOf(const TaskGraph& graph, const TaskOrder& order);

}  // namespace memreuse::reorder
