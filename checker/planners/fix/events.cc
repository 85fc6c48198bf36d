#include "checker/planners/fix/events.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>

namespace memreuse::fix {
namespace {

class EventBook {
 public:
  explicit EventBook(const Analysis& analysis) : order_(analysis.order()), flow_(analysis.flow()) {}

  void Enter(const Sync& sync, std::uint64_t event) {
    events_[event][sync.from].push_back(sync.to);
    if (CrossesRegions(sync)) closed_.insert(event);
  }

  // Whether the sync may take its turn among those that the event already has.
  bool Admits(const Sync& sync, std::uint64_t event) const {
    const auto found = events_.find(event);
    if (found == events_.end()) return true;
    if (found->second.size() == 1 && found->second.contains(sync.from)) return true;
    if (CrossesRegions(sync) || closed_.contains(event)) return false;
    const Waits& waits = found->second;
    const auto next = waits.upper_bound(sync.from);
    if (next != waits.end() && !IsOver(sync.to, next->first)) return false;
    const auto own = waits.lower_bound(sync.from);
    return own == waits.begin() || std::ranges::all_of(std::prev(own)->second, [&](KernelId wait) {
             return IsOver(wait, sync.from);
           });
  }

  std::uint64_t LowestFor(const Sync& sync) {
    constexpr std::uint64_t kMaxTried = 1024;
    for (std::uint64_t event = 0; event < kMaxTried; ++event) {
      if (Admits(sync, event)) return event;
    }
    while (events_.contains(unused_)) ++unused_;
    return unused_;
  }

 private:
  using Waits = std::map<KernelId, std::vector<KernelId>>;  // By the kernel that signals.

  bool IsOver(KernelId wait, KernelId signal) const {
    return wait == signal || (wait < signal && order_.Before(wait, signal));
  }

  // Its signal may have to last through further trips of a loop, so it shares its event with none.
  bool CrossesRegions(const Sync& sync) const {
    return flow_.BodyOf(sync.from) != flow_.BodyOf(sync.to);
  }

  const Order& order_;
  const ControlFlow& flow_;
  std::set<std::uint64_t> closed_;
  std::map<std::uint64_t, Waits> events_;
  std::uint64_t unused_ = 0;
};

}  // namespace

void NumberEvents(const Analysis& analysis, const std::set<std::pair<KernelId, KernelId>>& harmed,
                  std::vector<Sync>& syncs, std::size_t first_new) {
  const std::vector<Sync>& fixed = analysis.graph().syncs;
  bool all_have_events = first_new + fixed.size() > 0;
  std::set<std::uint64_t> warned;
  for (const std::span<const Sync> old :
       {std::span<const Sync>(fixed), std::span<const Sync>(syncs).first(first_new)}) {
    for (const Sync& sync : old) {
      all_have_events = all_have_events && sync.event;
      if (sync.event && harmed.contains({sync.from, sync.to})) warned.insert(*sync.event);
    }
  }
  EventBook book(analysis);
  for (const Sync& sync : fixed) {
    if (sync.event) book.Enter(sync, *sync.event);
  }
  std::vector<Sync*> by_signal;
  for (Sync& sync : syncs) {
    if (sync.event && !warned.contains(*sync.event)) {
      book.Enter(sync, *sync.event);
    } else if (sync.event || all_have_events) {
      by_signal.push_back(&sync);
    }
  }
  std::ranges::stable_sort(by_signal, {}, &Sync::from);
  std::vector<Sync*> refused;
  for (Sync* sync : by_signal) {
    if (sync->event && book.Admits(*sync, *sync->event)) {
      book.Enter(*sync, *sync->event);
    } else {
      refused.push_back(sync);
    }
  }
  for (Sync* sync : refused) {
    const std::uint64_t event = book.LowestFor(*sync);
    sync->event = event;
    book.Enter(*sync, event);
  }
}

}  // namespace memreuse::fix
