#include "tests/simulator/schedules.h"

#include <algorithm>

namespace memreuse::simulator {
namespace {

// Eight launches that wait for nothing have 3^8 states.
constexpr std::size_t kMaxStates = 6561;

bool MayStart(std::size_t launch, const Waits& waits, const Phases& phases) {
  return std::ranges::all_of(waits[launch], [&](std::size_t at) { return phases[at] == kDone; });
}

// Numbers the states, so that each is left only once. The launches are dealt into chains, in which
// each waits for the one before. A state has one digit for each chain: the moves made in it.
class Interleavings {
 public:
  Interleavings(const Waits& waits, const MoveVisitor& visit)
      : waits_(waits), visit_(visit), phases_(waits.size(), kWaiting) {
    for (std::size_t launch = 0; launch < waits.size(); ++launch) {
      auto chain = chains_.end();
      for (const std::size_t awaited : waits[launch]) {
        if (chain != chains_.end()) break;
        chain =
            std::ranges::find(chains_, awaited, [](const Chain& c) { return c.launches.back(); });
      }
      (chain == chains_.end() ? chains_.emplace_back() : *chain).launches.push_back(launch);
    }
  }

  // False, with nothing done, if there may be too many.
  bool Visit() {
    std::size_t states = 1;
    for (Chain& chain : chains_) {
      chain.weight = states;
      states *= 2 * chain.launches.size() + 1;
      if (states > kMaxStates) return false;
    }
    reached_.resize(states);
    Leave(0);
    return true;
  }

 private:
  struct Chain {
    std::vector<std::size_t> launches;
    std::size_t weight = 0;
    std::size_t moves = 0;
  };

  void Leave(std::size_t state) {
    reached_[state] = 1;
    for (Chain& chain : chains_) {
      if (chain.moves == 2 * chain.launches.size()) continue;
      const std::size_t launch = chain.launches[chain.moves / 2];
      const Phase phase = phases_[launch];
      if (phase == kWaiting && !MayStart(launch, waits_, phases_)) continue;
      visit_(launch, phases_);
      if (reached_[state + chain.weight] != 0) continue;
      phases_[launch] = phase == kWaiting ? kRunning : kDone;
      ++chain.moves;
      Leave(state + chain.weight);
      --chain.moves;
      phases_[launch] = phase;
    }
  }

  const Waits& waits_;
  const MoveVisitor& visit_;
  Phases phases_;
  std::vector<Chain> chains_;
  std::vector<char> reached_;
};

// Holds `delayed` in its phase while the later launches run as far as they can. It may move on
// before or after any of them.
void Overtake(std::size_t delayed, Phases phases, const Waits& waits, const MoveVisitor& visit) {
  visit(delayed, phases);
  for (std::size_t launch = delayed + 1; launch < waits.size(); ++launch) {
    if (!MayStart(launch, waits, phases)) continue;
    for (const Phase next : {kRunning, kDone}) {
      visit(launch, phases);
      phases[launch] = next;
    }
    visit(delayed, phases);
  }
}

}  // namespace

bool VisitMoves(const Waits& waits, Schedules schedules, const MoveVisitor& visit) {
  if (schedules == Schedules::kEvery && Interleavings(waits, visit).Visit()) return true;
  Phases phases(waits.size(), kWaiting);
  for (std::size_t launch = 0; launch < waits.size(); ++launch) {
    for (const Phase next : {kRunning, kDone}) {
      Overtake(launch, phases, waits, visit);
      phases[launch] = next;
    }
  }
  return false;
}

}  // namespace memreuse::simulator
