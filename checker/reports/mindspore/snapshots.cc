#include "checker/reports/mindspore/snapshots.h"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

#include "checker/analysis/mindspore/tensor_table.h"
#include "checker/reports/mindspore/kernel_range.h"

namespace memreuse::best_fit {
namespace {

Snapshot SnapshotOfLists(KernelId kernel, std::span<const MembufList> lists) {
  Snapshot snapshot{.kernel = kernel};
  for (const MembufList& list : lists) {
    snapshot.allocated += list.size();
    for (const auto& [begin, block] : list.blocks()) {
      snapshot.blocks.push_back(block);
      if (block.busy) snapshot.used += block.bytes.size();
    }
  }
  return snapshot;
}

// Walks the live ranges of a plan in the listed order.
class LiveRangeSweep {
 public:
  explicit LiveRangeSweep(const CheckedPlan& plan)
      : analysis_(plan.analysis()),
        layout_(plan.layout()),
        table_(plan.analysis()),
        tops_(plan.document().plan.arenas.size()),
        reuse_(analysis_.graph().tensors.size()) {
    for (const LiveRange& live_range : analysis_.liveness().live_ranges)
      waiting_.push_back(&live_range);
    std::ranges::stable_sort(waiting_, {},
                             [this](const LiveRange* live_range) { return StartOf(*live_range); });
  }

  // Takes in what is needed when `kernel` starts, and its outputs. Whether those raise a top.
  bool Start(KernelId kernel) {
    AdmitBefore({kernel, false});
    DropBefore({kernel, false});
    return AdmitBefore({kernel, true});
  }

  // Takes in its workspaces, and lets go of all else that no later step needs.
  void Finish(KernelId kernel) {
    AdmitBefore({Step{kernel} + 1, false});
    DropBefore({kernel, true});
  }

  Snapshot Take(KernelId kernel) const {
    Snapshot snapshot{.kernel = kernel};
    auto next = live_.begin();
    for (ArenaId arena = 0; arena < tops_.size(); ++arena) {
      Bytes covered = 0;
      const auto fill_gap = [&](Bytes end) {
        if (covered >= end) return;
        snapshot.blocks.push_back(
            {arena, {covered, end}, false, kRemainderTag, kernel, Reuse::kSameStream});
      };
      for (; next != live_.end() && next->second.arena == arena; ++next) {
        const Membuf& block = next->second;
        fill_gap(block.bytes.begin);
        Membuf* last = snapshot.blocks.empty() ? nullptr : &snapshot.blocks.back();
        if (last != nullptr && last->tensor == block.tensor) {
          last->bytes.end = std::max(last->bytes.end, block.bytes.end);
        } else {
          snapshot.blocks.push_back(block);
        }
        if (block.bytes.end <= covered) continue;
        snapshot.used += block.bytes.end - std::max(covered, block.bytes.begin);
        covered = block.bytes.end;
      }
      fill_gap(tops_[arena]);
      snapshot.allocated += tops_[arena];
    }
    return snapshot;
  }

 private:
  using Time = std::pair<Step, bool>;  // Within a step, workspaces come and go last.
  using Key = std::tuple<ArenaId, Bytes, const LiveRange*>;
  using Ending = std::pair<Time, Key>;

  Time StartOf(const LiveRange& live_range) const {
    return {live_range.steps.first, analysis_.IsWorkspace(live_range.storage)};
  }

  bool AdmitBefore(Time time) {
    bool raised = false;
    for (; admitted_ < waiting_.size() && StartOf(*waiting_[admitted_]) < time; ++admitted_) {
      const LiveRange& live_range = *waiting_[admitted_];
      const std::optional<Address> address = layout_.AddressOf(live_range.storage);
      if (!address) continue;
      const ByteRange bytes = {address->offset + live_range.bytes.begin,
                               address->offset + live_range.bytes.end};
      Bytes& top = tops_[address->arena];
      std::optional<Reuse>& reuse = reuse_[live_range.storage];
      if (!reuse) reuse = bytes.begin >= top ? Reuse::kNew : Reuse::kSameStream;
      raised |= bytes.end > top;
      top = std::max(top, bytes.end);
      const Key key = {address->arena, bytes.begin, &live_range};
      live_[key] = {address->arena,
                    bytes,
                    true,
                    table_.TagOf(live_range.storage).value_or(kNoProducerTag),
                    OwnerOf(live_range),
                    *reuse,
                    live_range.storage};
      endings_.emplace(Time(live_range.steps.end - 1, analysis_.IsWorkspace(live_range.storage)),
                       key);
    }
    return raised;
  }

  void DropBefore(Time time) {
    for (; !endings_.empty() && endings_.top().first < time; endings_.pop()) {
      live_.erase(endings_.top().second);
    }
  }

  std::optional<KernelId> OwnerOf(const LiveRange& live_range) const {
    std::optional<KernelId> owner;
    for (const KernelId producer : analysis_.Producers(live_range.storage)) {
      if (!owner || producer <= live_range.steps.first) owner = producer;
    }
    return owner;
  }

  const Analysis& analysis_;
  const Layout& layout_;
  TensorTable table_;
  std::vector<Bytes> tops_;
  std::vector<std::optional<Reuse>> reuse_;
  std::vector<const LiveRange*> waiting_;
  std::size_t admitted_ = 0;
  std::map<Key, Membuf> live_;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings_;
};

}  // namespace

void ForEachSnapshot(const CheckedPlan& plan, const ReportOptions& options, Moment moment,
                     const std::function<bool(const Snapshot&)>& show) {
  const KernelSpan shown = ShownKernels(plan.document().graph, options);
  if (options.block_lists) {
    options.block_lists([&](KernelId kernel, Moment now, std::span<const MembufList> lists) {
      if (kernel >= shown.end) return false;
      return kernel < shown.first || now != moment || show(SnapshotOfLists(kernel, lists));
    });
    return;
  }
  LiveRangeSweep sweep(plan);
  for (KernelId kernel = 0; kernel < shown.end; ++kernel) {
    const bool wanted = kernel >= shown.first;
    const bool grown = sweep.Start(kernel);
    if (wanted && grown && moment == Moment::kGrown && !show(sweep.Take(kernel))) return;
    sweep.Finish(kernel);
    if (wanted && moment == Moment::kDone && !show(sweep.Take(kernel))) return;
  }
}

}  // namespace memreuse::best_fit
