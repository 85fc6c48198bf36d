// Keeps time for a search, so that the search itself need only look at a flag.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace memreuse::search {

using Clock = std::chrono::steady_clock;

class DeadlineTimer {
 public:
  // Raises stop() at the deadline, or once `cancel` is set. Until then it calls `tick`, from a
  // thread of its own, about ten times a second.
  DeadlineTimer(std::optional<Clock::time_point> deadline, const std::atomic<bool>* cancel,
                std::function<void()> tick);
  ~DeadlineTimer();
  DeadlineTimer(const DeadlineTimer&) = delete;
  DeadlineTimer& operator=(const DeadlineTimer&) = delete;

  const std::atomic<bool>* stop() const { return &stop_; }
  void Stop();

 private:
  bool Due() const;
  void Run();

  const std::optional<Clock::time_point> deadline_;
  const std::atomic<bool>* const cancel_;
  const std::function<void()> tick_;
  std::atomic<bool> stop_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::thread thread_;
};

}  // namespace memreuse::search
