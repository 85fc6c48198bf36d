#include "checker/analysis/events.h"

#include <algorithm>
#include <cassert>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "checker/analysis/liveness_solver.h"
#include "checker/analysis/syncs.h"

namespace memreuse {
namespace {

// The kernels other than `own` that signal one event.
struct OtherSignallers {
  std::span<const KernelId> all;  // Rising.
  KernelId own = 0;

  std::optional<KernelId> FirstIn(Step first, Step end = INT64_MAX) const {
    auto next = std::ranges::lower_bound(all, first, {}, [](KernelId id) { return Step{id}; });
    if (next != all.end() && *next == own) ++next;
    return next == all.end() || *next >= end ? std::nullopt : std::optional(*next);
  }
};

// For a wait across trips: another signal between the signaller and the end of its trip, or between
// the start of the next and the waiter. An inner loop repeats a wait. It also brings an earlier
// kernel after the signaller, if its last trip can go without that.
std::optional<KernelId> IntruderAcrossTrips(const Analysis& analysis, const EventWait& wait,
                                            const OtherSignallers& others) {
  const ControlFlow& flow = analysis.flow();
  const BodyId loop = flow.CommonLoop(wait.signaller, wait.waiter).value();
  const auto region_of = [&](BodyId id) -> const Region& {
    return analysis.graph().regions[flow.body(id).region];
  };
  KernelId first = wait.signaller;
  bool may_be_left_out = false;
  for (BodyId id = flow.BodyOf(wait.signaller);; id = flow.body(id).parent) {
    if (id != loop && flow.IsLoop(id) && may_be_left_out) first = flow.body(id).first;
    if (const auto next = others.FirstIn(first, flow.body(id).end)) return next;
    if (id == loop) break;
    may_be_left_out |= !flow.IsLoop(id) || region_of(id).optional;
    first = region_of(id).end();
  }
  KernelId end = wait.waiter;
  for (BodyId id = flow.BodyOf(wait.waiter);; id = flow.body(id).parent) {
    if (id != loop && flow.IsLoop(id)) end = flow.body(id).end;
    if (const auto next = others.FirstIn(flow.body(id).first, end); next || id == loop) return next;
    end = region_of(id).first();
  }
}

// Appends the reuses that one signal may suffer: a certain one, or else one for each wait, still to
// be checked against the order. `waits` are that signal's.
void AddPossibleReuses(const Analysis& analysis, std::span<const EventWait> waits,
                       const OtherSignallers& others, LivenessSolver& solver,
                       std::vector<EventReuse>& reuses) {
  std::vector<DefUse> def_uses = {{DefUse::Point::kKernel, others.own, kDefine}};
  for (const EventWait& wait : waits) {
    if (!wait.next_trip) {
      def_uses.push_back({DefUse::Point::kKernel, wait.waiter, kUse});
    } else if (const std::optional<KernelId> next = IntruderAcrossTrips(analysis, wait, others)) {
      return reuses.push_back({wait, *next, true});
    }
  }
  for (const LiveSegment& segment : solver.Trace(def_uses)) {
    const std::optional<KernelId> next =
        others.FirstIn(segment.steps.first, segment.steps.end - (segment.dies ? 1 : 0));
    if (!next) continue;
    const auto harmed = std::ranges::upper_bound(waits, *next, {}, &EventWait::waiter);
    return reuses.push_back({harmed == waits.end() ? waits.back() : *harmed, *next, true});
  }
  auto use = def_uses.begin();
  for (const EventWait& wait : waits) {
    const bool signalled = wait.next_trip || (++use)->maybe_defined;
    const std::optional<KernelId> next = others.FirstIn(wait.waiter);
    if (signalled && next && *next != wait.waiter)
      reuses.push_back({wait, *next, false, {wait.waiter, *next}});
  }
}

FlatLists<const EventWait*> ListBy(const Analysis& analysis, const std::vector<EventWait>& waits,
                                   KernelId EventWait::*kernel) {
  return FlatLists<const EventWait*>(analysis.graph().kernels.size(), [&](auto add) {
    for (const EventWait& wait : waits) add(wait.*kernel, &wait);
  });
}

// On some trips nothing waits for a signal, and then no wait orders it before the next. If it comes
// late, it replaces that one. Signals that have a reuse in `reuses` already are passed over.
void AddLateSignals(const Analysis& analysis, const std::vector<EventWait>& waits,
                    std::vector<EventReuse>& reuses) {
  const FlatLists<const EventWait*> by_signaller = ListBy(analysis, waits, &EventWait::signaller);
  std::set<std::tuple<std::uint64_t, KernelId, KernelId>> known;
  for (const EventReuse& reuse : reuses)
    known.emplace(reuse.wait.event, reuse.wait.signaller, reuse.next);
  for (const Path& path : analysis.paths()) {
    const std::size_t length = path.listed() ? analysis.graph().kernels.size() : path.stops.size();
    std::map<std::uint64_t, KernelId> latest;  // By event: a position.
    for (KernelId here = 0; here < length; ++here) {
      for (const EventWait* signal : by_signaller[path.KernelAt(here)]) {
        const KernelId last =
            std::exchange(latest.try_emplace(signal->event, here).first->second, here);
        const KernelId late = path.KernelAt(last);
        if (late == signal->signaller || !path.Judges({last, here}) ||
            path.order->Before(last, here) ||
            known.contains({signal->event, late, signal->signaller}))
          continue;
        reuses.push_back({*signal, late, false, path.PairOf({last, here})});
      }
    }
  }
}

// On the second path: each wait that the next signal of another kernel does not follow.
std::vector<EventReuse> ReusesOn(const Analysis& analysis, const Path& path,
                                 const std::vector<EventWait>& waits) {
  const FlatLists<const EventWait*> by_waiter = ListBy(analysis, waits, &EventWait::waiter);
  const FlatLists<const EventWait*> by_signaller = ListBy(analysis, waits, &EventWait::signaller);
  // By event, then by signaller: the waits since another kernel last signalled, and their
  // positions.
  std::map<std::uint64_t, std::map<KernelId, std::vector<std::pair<const EventWait*, KernelId>>>>
      open;
  std::vector<EventReuse> reuses;
  for (KernelId here = 0; here < path.stops.size(); ++here) {
    const KernelId kernel = path.KernelAt(here);
    if (path.order->BlockStart(here) == here) open.clear();
    for (const EventWait* wait : by_waiter[kernel]) {
      if (wait->next_trip || !analysis.flow().Exclusive(wait->signaller, kernel))
        open[wait->event][wait->signaller].emplace_back(wait, here);
    }
    for (const EventWait* signal : by_signaller[kernel]) {
      std::erase_if(open[signal->event], [&](const auto& entry) {
        if (entry.first == kernel) return false;
        for (const auto& [wait, position] : entry.second) {
          if (position != here && path.Judges({position, here}) &&
              !path.order->Before(position, here))
            reuses.push_back({*wait, kernel, false, path.PairOf({position, here})});
        }
        return true;
      });
    }
  }
  return reuses;
}

// Hands out ids one sync at a time. It shares an id only where the waits and signals plainly take
// turns, which is stricter than FindEventReuses() around loops and branches.
class EventAllocator {
 public:
  explicit EventAllocator(const Analysis& analysis)
      : order_(analysis.order()),
        flow_(analysis.flow()),
        may_share_(analysis.paths().size() == 1 && analysis.fusion().empty()) {}

  void Assign(const Sync& sync, std::uint64_t event) {
    events_[event][sync.from].push_back(sync.to);
    if (CrossesRegions(sync)) exclusive_.insert(event);
  }

  // Whether the sync fits between the previous and the next signal of the event.
  bool Admits(const Sync& sync, std::uint64_t event) const {
    const auto found = events_.find(event);
    if (found == events_.end()) return true;
    const Waiters& waiters = found->second;
    if (waiters.size() == 1 && waiters.contains(sync.from)) return true;
    if (CrossesRegions(sync) || exclusive_.contains(event)) return false;
    const auto next = waiters.upper_bound(sync.from);
    if (next != waiters.end() && !IsOver(sync.to, next->first)) return false;
    const auto own = waiters.lower_bound(sync.from);
    return own == waiters.begin() ||
           std::ranges::all_of(std::prev(own)->second,
                               [&](KernelId waiter) { return IsOver(waiter, sync.from); });
  }

  std::uint64_t LowestFor(const Sync& sync) {
    constexpr std::uint64_t kMaxTried = 1024;
    constexpr std::uint64_t kTriesPerSync = 16;
    tries_left_ += kTriesPerSync;
    for (std::uint64_t event = 0; event < kMaxTried && tries_left_ > 0; ++event, --tries_left_) {
      if (Admits(sync, event)) return event;
    }
    while (events_.contains(unused_)) ++unused_;
    return unused_;
  }

 private:
  using Waiters = std::map<KernelId, std::vector<KernelId>>;  // By the kernel that signals.

  bool IsOver(KernelId waiter, KernelId signaller) const {
    return waiter == signaller || order_.Before(waiter, signaller);
  }

  // Its signal may have to last through further trips of a loop, so it shares its event with none.
  // Nor does any where the listed path is not the only one, or kernels are fused.
  bool CrossesRegions(const Sync& sync) const {
    return !may_share_ || sync.next_trip || flow_.BodyOf(sync.from) != flow_.BodyOf(sync.to);
  }

  const Order& order_;
  const ControlFlow& flow_;
  bool may_share_;
  std::map<std::uint64_t, Waiters> events_;
  std::set<std::uint64_t> exclusive_;
  std::uint64_t unused_ = 0;
  std::uint64_t tries_left_ = 1 << 20;  // Without them, a sync gets a fresh id.
};

}  // namespace

std::vector<EventReuse> FindEventReuses(const Analysis& analysis, std::span<const Sync> syncs) {
  std::vector<EventWait> waits;
  for (const Sync& sync : syncs) {
    const KernelId from = analysis.fusion().FirstOf(sync.from);
    const KernelId to = analysis.fusion().FirstOf(sync.to);
    if (sync.event && (from != to || sync.next_trip))
      waits.push_back({*sync.event, from, to, sync.next_trip});
  }
  std::sort(waits.begin(), waits.end());
  LivenessSolver solver(analysis.graph(), analysis.flow(), analysis.liveness().run);
  std::vector<EventReuse> reuses;
  std::vector<KernelId> signallers;
  for (auto first = waits.begin(); first != waits.end();) {
    const auto end =
        std::ranges::upper_bound(first, waits.end(), first->event, {}, &EventWait::event);
    signallers.clear();
    for (auto wait = first; wait != end; ++wait) signallers.push_back(wait->signaller);
    signallers.erase(std::unique(signallers.begin(), signallers.end()), signallers.end());
    while (first != end) {
      const auto next =
          std::ranges::upper_bound(first, end, first->signaller, {}, &EventWait::signaller);
      if (signallers.size() > 1)
        AddPossibleReuses(analysis, {first, next}, {signallers, first->signaller}, solver, reuses);
      first = next;
    }
  }
  // A certain reuse stays whatever the order: no kernel is before itself.
  reuses = analysis.order().Unordered(reuses, [](const EventReuse& reuse) {
    return Edge{reuse.certain ? reuse.next : reuse.wait.waiter, reuse.next};
  });
  const Path& path = analysis.paths().back();
  if (!waits.empty() && (!path.listed() || std::ranges::any_of(waits, &EventWait::next_trip))) {
    std::ranges::copy(ReusesOn(analysis, path, waits), std::back_inserter(reuses));
    AddLateSignals(analysis, waits, reuses);
    std::ranges::stable_sort(reuses, {}, [](const EventReuse& reuse) {
      return std::pair(reuse.wait.event, reuse.wait.signaller);
    });
  }
  return reuses;
}

std::size_t NumberEvents(const Analysis& analysis, Plan& plan, std::size_t first_new) {
  assert(first_new <= plan.syncs.size());
  const std::vector<Sync> all = AllSyncs(analysis.graph(), plan);
  const auto old = std::span(all).first(analysis.graph().syncs.size() + first_new);
  const bool number_new = !old.empty() && std::ranges::all_of(old, [](const Sync& sync) {
    return sync.event.has_value();
  });
  std::set<std::uint64_t> unsafe;
  for (const EventReuse& reuse : FindEventReuses(analysis, all)) unsafe.insert(reuse.wait.event);

  // First the ids that stay: the graph's, and those that are safe as they are.
  EventAllocator allocator(analysis);
  for (const Sync& sync : analysis.graph().syncs) {
    if (sync.event) allocator.Assign(sync, *sync.event);
  }
  std::vector<Sync*> undecided;
  for (Sync& sync : plan.syncs) {
    if (sync.event && !unsafe.contains(*sync.event)) {
      allocator.Assign(sync, *sync.event);
    } else if (sync.event || number_new) {
      undecided.push_back(&sync);
    }
  }
  // Of the syncs with an unsafe id, the earliest that fit keep it.
  std::ranges::stable_sort(undecided, {}, &Sync::from);
  std::vector<Sync*> refused;
  for (Sync* sync : undecided) {
    if (sync->event && allocator.Admits(*sync, *sync->event)) {
      allocator.Assign(*sync, *sync->event);
    } else {
      refused.push_back(sync);
    }
  }
  std::size_t replaced = 0;
  for (Sync* sync : refused) {
    if (sync->event) ++replaced;
    const std::uint64_t event = allocator.LowestFor(*sync);
    sync->event = event;
    allocator.Assign(*sync, event);
  }
  return replaced;
}

}  // namespace memreuse
