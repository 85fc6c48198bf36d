#include "checker/analysis/other_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/analysis/analysis.h"
#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace {

class PathTracer {
 public:
  PathTracer(const Analysis& analysis, std::span<const Sync> syncs)
      : analysis_(analysis),
        graph_(analysis.graph()),
        flow_(analysis.flow()),
        waits_(graph_.kernels.size(),
               [&](auto add) {
                 for (const Sync& sync : syncs) add(sync.to, &sync);
               }),
        skippable_(graph_.kernels.size(), ControlFlow::kTop),
        position_of_(graph_.kernels.size(), kNowhere) {}

  OtherPaths Trace() && {
    for (RegionId id = 0; id < graph_.regions.size(); ++id) {
      const Region& region = graph_.regions[id];
      if (region.barrier) continue;
      const BodyId loop = flow_.LoopBody(id);
      for (const Carry& carry : region.carries) {
        carried_from_[{loop, carry.to}] = carry.from;
        carried_to_[{loop, carry.from}] = carry.to;
      }
      if (region.optional)
        std::fill(skippable_.begin() + region.first(), skippable_.begin() + region.end(), loop);
      ListTwoTrips(loop);
    }
    ListSkips();
    for (const Stretch& stretch : stretches_) Walk(stretch);
    return std::move(result_);
  }

 private:
  static constexpr KernelId kNowhere = UINT32_MAX;
  // Runs [first, end). With `loop`, that is the end of a trip, and the next then runs to
  // `next_end`. Without, it skips each optional loop but the two in `running`.
  struct Stretch {
    KernelId first = 0;
    KernelId end = 0;
    BodyId loop = ControlFlow::kTop;
    KernelId next_end = 0;
    std::pair<BodyId, BodyId> running = {ControlFlow::kTop, ControlFlow::kTop};
  };

  void List(const Stretch& stretch, std::uint64_t stops) {
    stretches_.push_back(stretch);
    const std::uint64_t limit = kMaxExtraStops + 4 * graph_.kernels.size();
    if ((stop_count_ += stops) <= limit) return AnnounceTable(stop_count_);
    throw InputError(
        "/graph/regions",
        fmt::format("its loops without a barrier give paths of more than {} kernels to "
                    "check; part the optional ones with a loop that has its barrier",
                    FormatNumber(limit)));
  }

  void ListTwoTrips(BodyId loop) {
    const Body& body = flow_.body(loop);
    if (flow_.BarrierBefore(body.first, loop) || flow_.BarrierAfter(body.end - 1, loop)) return;
    const KernelId first = std::max(body.first, flow_.BlockStart(body.end - 1));
    KernelId next_end = body.first + 1;
    while (next_end < body.end && flow_.BlockStart(next_end) != next_end) ++next_end;
    List({first, body.end, loop, next_end}, body.end - first + next_end - body.first);
  }

  // Cuts the kernels at the barriers that every execution passes.
  void ListSkips() {
    const auto count = static_cast<KernelId>(graph_.kernels.size());
    std::vector<BodyId> loops;
    for (KernelId first = 0, end = 0; end < count;) {
      const BodyId loop = skippable_[end];
      if (loop != ControlFlow::kTop) loops.push_back(loop);
      end = loop == ControlFlow::kTop ? end + 1 : flow_.body(loop).end;
      if (end < count && !IsSureBarrier(end)) continue;
      ListSkipsAmong(loops, first, end);
      loops.clear();
      first = end;
    }
  }

  // Between `kernel` and the one before it, and not inside an optional loop that holds either.
  bool IsSureBarrier(KernelId kernel) const {
    const auto edge_outside = [&](KernelId beside, KernelId Body::*edge) {
      BodyId id =
          skippable_[beside] == ControlFlow::kTop ? flow_.BodyOf(beside) : skippable_[beside];
      for (; id != ControlFlow::kTop && flow_.body(id).*edge == kernel;
           id = flow_.body(id).parent) {
        if (flow_.body(id).barrier) return true;
      }
      return false;
    };
    return edge_outside(kernel - 1, &Body::end) || edge_outside(kernel, &Body::first);
  }

  void ListSkipsAmong(const std::vector<BodyId>& loops, KernelId first, KernelId end) {
    if (loops.empty()) return;
    const auto length = [&](BodyId loop) { return flow_.body(loop).end - flow_.body(loop).first; };
    std::uint64_t sure = end - first + loops.size();  // Passing a loop costs as much as a stop.
    for (const BodyId loop : loops) sure -= length(loop);
    List({first, end}, sure);
    for (std::size_t i = 0; i < loops.size() && loops.size() > 1; ++i) {
      List({.first = first, .end = end, .running = {loops[i], loops[i]}}, sure + length(loops[i]));
      const KernelId from = flow_.body(loops[i]).first;
      std::uint64_t skipped = 0;
      for (std::size_t j = i + 2; j < loops.size(); ++j) {
        skipped += length(loops[j - 1]) - 1;
        const KernelId to = flow_.body(loops[j]).end;
        List({.first = from, .end = to, .running = {loops[i], loops[j]}}, to - from - skipped);
      }
    }
  }

  bool IsSkipped(KernelId kernel) const {
    const BodyId loop = skippable_[kernel];
    return stretch_.loop == ControlFlow::kTop && loop != ControlFlow::kTop &&
           kernel >= stretch_.first && loop != stretch_.running.first &&
           loop != stretch_.running.second;
  }

  void Walk(const Stretch& stretch) {
    stretch_ = stretch;
    block_start_ = static_cast<KernelId>(result_.stops.size());
    std::optional<KernelId> last;
    for (KernelId kernel = stretch.first; kernel < stretch.end; ++kernel) {
      if (IsSkipped(kernel)) {
        kernel = flow_.body(skippable_[kernel]).end - 1;
        continue;
      }
      if (last && (flow_.BarrierAfter(*last) || flow_.BarrierBefore(kernel)))
        block_start_ = static_cast<KernelId>(result_.stops.size());
      Visit({kernel, stretch.loop});
      last = kernel;
    }
    for (KernelId kernel = flow_.body(stretch.loop).first; kernel < stretch.next_end; ++kernel)
      Visit({kernel, stretch.loop, /*next_trip=*/true});
  }

  void Visit(Stop stop) {
    const auto here = static_cast<KernelId>(result_.stops.size());
    for (const Sync* sync : waits_[stop.kernel]) {
      const bool waits_for_last_trip =
          stop.next_trip && sync->next_trip && flow_.CommonLoop(sync->from, sync->to) == stop.loop;
      const KernelId from = waits_for_last_trip ? InLastTrip(sync->from)
                            : sync->next_trip   ? kNowhere
                                                : InBlock(sync->from);
      if (from != kNowhere) result_.sync_edges.push_back({from, here});
    }
    analysis_.ForEachNeed(stop.kernel, [&](TensorId needed) { AddDataEdges(stop, here, needed); });
    const std::vector<Access>& accesses = analysis_.liveness().accesses;
    for (Access access :
         std::span(std::ranges::lower_bound(accesses, stop.kernel, {}, &Access::kernel),
                   std::ranges::upper_bound(accesses, stop.kernel, {}, &Access::kernel))) {
      const std::optional<TensorId> holder = HolderOf(access.storage, stop.kernel);
      if (!holder) continue;
      access.kernel = here;
      access.storage = *holder;
      result_.accesses.push_back(access);
    }
    position_of_[stop.kernel] = here;
    result_.stops.push_back(stop);
    result_.block_starts.push_back(block_start_);
  }

  void AddDataEdges(Stop stop, KernelId here, TensorId needed) {
    const std::optional<TensorId> made = HolderOf(analysis_.MadeWith(needed), stop.kernel);
    if (!made) return;
    const auto carry =
        stop.next_trip ? carried_from_.find({stop.loop, *made}) : carried_from_.end();
    const TensorId source = carry == carried_from_.end() ? *made : carry->second;
    for (const KernelId producer : analysis_.Producers(source)) {
      const KernelId from = source != *made          ? InLastTrip(producer)
                            : producer < stop.kernel ? InBlock(producer)
                                                     : kNowhere;
      if (from != kNowhere) result_.data_edges.push_back({{from, here}, source});
    }
  }

  KernelId InBlock(KernelId kernel) const {
    return position_of_[kernel] >= block_start_ ? position_of_[kernel] : kNowhere;
  }

  KernelId InLastTrip(KernelId kernel) const {
    return kernel >= stretch_.first && kernel < stretch_.end
               ? block_start_ + kernel - stretch_.first
               : kNowhere;
  }

  // What `user` finds under the name `tensor`. After a skipped loop, what it would have carried is
  // still the value from before, and whatever else it would have made is not there.
  std::optional<TensorId> HolderOf(TensorId tensor, KernelId user) const {
    for (;;) {
      const std::span<const KernelId> producers = analysis_.Producers(tensor);
      const auto later = std::ranges::upper_bound(producers, user);
      if (later == producers.begin() || !IsSkipped(*std::prev(later))) return tensor;
      const auto carry = carried_to_.find({skippable_[*std::prev(later)], tensor});
      if (carry == carried_to_.end()) return std::nullopt;
      tensor = carry->second;
      user = flow_.body(carry->first.first).first;
    }
  }

  const Analysis& analysis_;
  const Graph& graph_;
  const ControlFlow& flow_;
  FlatLists<const Sync*> waits_;   // By the kernel that waits.
  std::vector<BodyId> skippable_;  // By kernel: the optional loop without a barrier around it.
  std::map<std::pair<BodyId, TensorId>, TensorId> carried_from_;
  std::map<std::pair<BodyId, TensorId>, TensorId> carried_to_;
  std::vector<Stretch> stretches_;
  std::uint64_t stop_count_ = 0;
  OtherPaths result_;

  // Of the walk.
  Stretch stretch_;
  KernelId block_start_ = 0;
  std::vector<KernelId> position_of_;  // By kernel: its latest.
};

}  // namespace

OtherPaths TraceOtherPaths(const Analysis& analysis, std::span<const Sync> syncs) {
  if (std::ranges::all_of(analysis.graph().regions, &Region::barrier)) return {};
  return PathTracer(analysis, syncs).Trace();
}

}  // namespace memreuse
