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

class ThreadPool {
 public:
  // Its threads run `niceness` steps below the service's own priority.
  ThreadPool(std::string_view name, std::size_t max_threads, std::size_t max_waiting,
             int niceness = 0)
      : name_(name), max_threads_(max_threads), max_waiting_(max_waiting), niceness_(niceness) {}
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
  int niceness_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::size_t unfinished_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

// Puts the calling thread that many steps below the process's priority.
void LowerThreadPriority(int niceness);

// Hands freed memory back to the system, after work on a large input.
void ReleaseFreedMemory();

}  // namespace memreuse::api
