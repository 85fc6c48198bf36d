// Whether two storages may share bytes. Rules, planners and fix all decide that with these.
//
// They may, unless
//   - a live range of one clobbers a live range of the other, and in_place.h gives no permission
//     (an `overlap`), or
//   - an access to one races with an access to the other (a `race`).
//
// The predicates look only at time. Callers add the addresses: a rule asks about windows that lie
// on the same bytes, and a planner keeps apart the windows that interfere.
#pragma once

#include <algorithm>
#include <optional>

#include "checker/analysis/liveness.h"
#include "checker/analysis/order.h"

namespace memreuse {

inline bool IsLiveAt(const LiveRange& live_range, Step step) {
  return live_range.steps.first <= step && step < live_range.steps.end;
}

// Whether `opening` starts while `held` is live, and may destroy it. A live range that starts
// without a write, such as one that resumes in the second arm of a branch, destroys nothing. But
// declared steps say nothing of paths or writes, so a declared live range tolerates no other.
inline bool Clobbers(const LiveRange& opening, const LiveRange& held) {
  return IsLiveAt(held, opening.steps.first) && (opening.written || held.declared);
}

inline bool Interfere(const LiveRange& a, const LiveRange& b) {
  return Clobbers(a, b) || Clobbers(b, a);
}

// Whether the two have a step in common. All that interfere do, so this is a safe substitute. It is
// stricter for values that are live on different paths, such as the results of a branch's arms.
inline bool LiveTogether(const LiveRange& a, const LiveRange& b) {
  return IsLiveAt(a, b.steps.first) || IsLiveAt(b, a.steps.first);
}

// The ordering that two accesses need if they touch the same bytes, from the kernel listed first to
// the other. Two reads need none, and a kernel does not race with itself.
inline std::optional<Edge> RequiredOrder(const Access& a, const Access& b) {
  if (a.kernel == b.kernel || (a.kind == AccessKind::kRead && b.kind == AccessKind::kRead)) {
    return std::nullopt;
  }
  return Edge{std::min(a.kernel, b.kernel), std::max(a.kernel, b.kernel)};
}

// Whether the two need an ordering that `order` lacks. `work` is as in Order::Before().
inline bool Races(const Access& a, const Access& b, const Order& order,
                  std::uint64_t* work = nullptr) {
  const std::optional<Edge> edge = RequiredOrder(a, b);
  return edge && !order.Before(edge->from, edge->to, work);
}

// Races() in constant time, for planners. In a wide() graph it may see a race where there is none.
inline bool MayRace(const Access& a, const Access& b, const Order& order) {
  const std::optional<Edge> edge = RequiredOrder(a, b);
  return edge && !order.SurelyBefore(edge->from, edge->to);
}

}  // namespace memreuse
