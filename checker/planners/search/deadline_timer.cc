#include "checker/planners/search/deadline_timer.h"

#include <utility>

namespace memreuse::search {

DeadlineTimer::DeadlineTimer(std::optional<Clock::time_point> deadline,
                             const std::atomic<bool>* cancel, std::function<void()> tick)
    : deadline_(deadline), cancel_(cancel), tick_(std::move(tick)), stop_(Due()), thread_([this] {
        Run();
      }) {}

DeadlineTimer::~DeadlineTimer() {
  Stop();
  thread_.join();
}

void DeadlineTimer::Stop() {
  const std::lock_guard lock(mutex_);
  stop_ = true;
  stopped_.notify_all();
}

bool DeadlineTimer::Due() const {
  return (cancel_ != nullptr && *cancel_) || (deadline_ && Clock::now() >= *deadline_);
}

void DeadlineTimer::Run() {
  constexpr std::chrono::milliseconds kPollInterval(10);
  constexpr unsigned kPollsPerTick = 10;
  for (unsigned polls = 1;; ++polls) {
    {
      std::unique_lock lock(mutex_);
      if (stopped_.wait_for(lock, kPollInterval, [this] { return stop_.load(); })) return;
    }
    if (Due()) {
      stop_ = true;
    } else if (polls % kPollsPerTick == 0) {
      tick_();
    }
  }
}

}  // namespace memreuse::search
