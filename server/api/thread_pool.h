// A bounded queue of work, with threads of its own that are started when first needed.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace memreuse::api {

// How a thread gives way to those that answer quick requests.
struct ThreadPriority {
  int niceness = 0;  // Steps below the service's own priority.
  // Keeps it, and the threads that it starts, off the first of the service's cores, if there are
  // several. A low priority alone is not enough: where every core is busy, Linux may leave a thread
  // that wakes waiting until the next timer tick, commonly 4 ms, and a request wakes several.
  // SCHED_IDLE, SCHED_BATCH and other time slices do not prevent that, and the first would leave
  // long work almost nothing on a busy machine.
  bool spares_a_core = false;
};

// Every upload passes through the one thread that reads and the one that writes, so checks yield to
// those.
inline constexpr ThreadPriority kCheckPriority = {.niceness = 5};
inline constexpr ThreadPriority kLargeWorkPriority = {.niceness = 5, .spares_a_core = true};
inline constexpr ThreadPriority kLongWorkPriority = {.niceness = 10, .spares_a_core = true};

// For the calling thread.
void LowerThreadPriority(ThreadPriority priority);

class ThreadPool {
 public:
  ThreadPool(std::string_view name, std::size_t max_threads, std::size_t max_waiting,
             ThreadPriority priority = {})
      : name_(name), max_threads_(max_threads), max_waiting_(max_waiting), priority_(priority) {}
  ~ThreadPool();  // Finishes what is queued.

  std::string_view name() const { return name_; }
  std::size_t unfinished() const;  // Waiting or running.
  bool backlogged() const { return unfinished() > max_threads_; }

  // False if the queue is full. `task` must not throw.
  bool TryPost(std::function<void()> task);

 private:
  void Work();

  std::string_view name_;
  std::size_t max_threads_;
  std::size_t max_waiting_;
  ThreadPriority priority_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::size_t unfinished_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

// Hands freed memory back to the system, after work on a large input.
void ReleaseFreedMemory();

}  // namespace memreuse::api
