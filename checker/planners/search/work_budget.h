// The work budget that bounds a search, and its random numbers. Neither depends on the machine, so
// a search that is bounded by work alone gives the same result everywhere.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

namespace memreuse::search {

// Counts work in units of about one inner-loop step.
class WorkBudget {
 public:
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

  explicit WorkBudget(const std::atomic<bool>* stop = nullptr, std::uint64_t limit = kUnlimited)
      : stop_(stop), limit_(limit) {}

  void set_limit(std::uint64_t limit) { limit_ = limit; }
  void Spend(std::uint64_t work) { spent_ += work; }
  std::uint64_t spent() const { return spent_; }
  bool Exhausted() const {
    return spent_ >= limit_ || (stop_ != nullptr && stop_->load(std::memory_order_relaxed));
  }

 private:
  const std::atomic<bool>* stop_;
  std::uint64_t limit_;
  std::uint64_t spent_ = 0;
};

// The work that stands for a time limit. A current core does it in about half that time.
inline std::uint64_t WorkIn(double seconds) {
  constexpr double kWorkPerSecond = 3e8;
  return seconds > 0 ? static_cast<std::uint64_t>(std::min(seconds, 1e9) * kWorkPerSecond) : 0;
}

// SplitMix64. The standard distributions differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t Next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  // From 0 to `count` - 1. `count` is positive.
  std::uint64_t Below(std::uint64_t count) { return Next() % count; }
  bool OneIn(std::uint64_t count) { return Below(count) == 0; }

 private:
  std::uint64_t state_;
};

// 1, 1, 2, 1, 1, 2, 4, ...: Luby's lengths for restarts, which waste at most a logarithmic factor
// and grow without end, so that a restarted search is still complete.
class RestartLengths {
 public:
  std::uint64_t Next() {
    const std::uint64_t length = length_;
    if ((run_ & (~run_ + 1)) == length_) {
      ++run_;
      length_ = 1;
    } else {
      length_ *= 2;
    }
    return length;
  }

 private:
  std::uint64_t run_ = 1;
  std::uint64_t length_ = 1;
};

enum class Outcome : std::uint8_t { kFound, kImpossible, kGaveUp };

}  // namespace memreuse::search
