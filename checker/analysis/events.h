// Event ids: when one is reused too early, and how to assign them so that none is.
//
// An event id is like one byte that its signaller writes as it finishes, and that its waiters read
// as they start. It is reused too early where that byte would overlap or race.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/model/document.h"

namespace memreuse {

struct EventWait {
  std::uint64_t event = 0;
  KernelId signaller = 0;
  KernelId waiter = 0;
  bool next_trip = false;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
  auto operator<=>(const EventWait&) const = default;
};

// `next` signals the event again, and `wait` may not be over by then.
struct EventReuse {
  EventWait wait;
  KernelId next = 0;
  bool certain = false;  // The listed order itself has it too early, so no added sync can help.
  KernelPair unordered;  // Otherwise: the waiter and `next`, or `next` and the signaller.
};

// The early reuses among `syncs`, on the paths of `analysis`. Sorted by event and signaller.
std::vector<EventReuse> FindEventReuses(const Analysis& analysis, std::span<const Sync> syncs);

// Changes the event ids of the plan's syncs that take part in an early reuse, as few as it can. The
// syncs from `first_new` on have just been added: they get ids too if all the others, the graph's
// included, have one. It picks the lowest safe ids, since hardware has few.
//
// `analysis` is of the document that has this plan. Returns how many ids it replaced.
std::size_t NumberEvents(const Analysis& analysis, Plan& plan, std::size_t first_new);

}  // namespace memreuse
