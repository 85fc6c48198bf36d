#include "checker/analysis/liveness.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "checker/analysis/analysis.h"
#include "checker/analysis/life_tracer.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

using Point = LifeEvent::Point;

StepRange WholeRun(const Graph& graph) {
  StepRange run = {0, static_cast<Step>(graph.kernels.size())};
  for (const Tensor& tensor : graph.tensors) {
    if (!tensor.live) continue;
    for (const StepRange steps : *tensor.live) {
      if (steps.first == steps.end) continue;
      run = {std::min(run.first, steps.first), std::max(run.end, steps.end)};
    }
  }
  return {run.first - 1, run.end + 1};
}

// Each tensor is traced by itself, as a window that must be held from its storage's definition to
// its own uses. Where a carry or a choice hands it its value, the need passes to the giver.
class LivenessBuilder {
 public:
  explicit LivenessBuilder(const Analysis& analysis)
      : analysis_(analysis),
        graph_(analysis.graph()),
        result_{.run = WholeRun(graph_)},
        tracer_(graph_, analysis.flow(), result_.run) {
    for (RegionId id = 0; id < graph_.regions.size(); ++id) {
      for (const Carry& carry : graph_.regions[id].carries) {
        carries_into_[carry.to].push_back({analysis.flow().LoopBody(id), carry.from});
      }
    }
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      if (graph_.tensors[id].IsStorage()) continue;
      if (const auto& choice = graph_.tensors[id].choice) {
        for (const Binding& binding : *choice) alias_makers_[binding.of].push_back(binding.kernel);
      } else {
        const TensorId base = graph_.tensors[id].alias->of;
        for (const KernelId kernel : analysis.Producers(id)) {
          // A fused kernel may make a tensor and views of it at once.
          if (graph_.tensors[id].IsView() &&
              std::ranges::binary_search(analysis.Producers(analysis.MadeWith(base)), kernel)) {
            continue;
          }
          alias_makers_[base].push_back(kernel);
        }
      }
    }
  }

  Liveness Build() && {
    result_.live_ranges.reserve(graph_.tensors.size());
    result_.accesses.reserve(graph_.tensors.size() * 3);
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      if (!graph_.tensors[id].container) TraceTensor(id);
    }
    for (LiveRange& live_range : result_.live_ranges) {
      live_range.counted = live_range.counted && !graph_.tensors[live_range.storage].uncounted;
    }
    RadixSort(result_.live_ranges, [](const LiveRange& live_range) { return live_range.storage; });
    SortAccesses();
    std::vector<UndefinedRead>& reads = result_.undefined_reads;
    std::ranges::stable_sort(reads, {}, &UndefinedRead::tensor);
    reads.erase(std::unique(reads.begin(), reads.end(),
                            [](auto& a, auto& b) { return a.tensor == b.tensor; }),
                reads.end());
    std::ranges::stable_sort(reads, {}, &UndefinedRead::step);
    return std::move(result_);
  }

 private:
  struct CarryInto {
    BodyId loop = 0;
    TensorId from = 0;
  };
  // A window that must be whole at one point, since its value is handed on there.
  struct Handover {
    Window window;
    TensorId owner = 0;
    LifeEvent event;
  };

  // A counting sort: they are nearly in order already, so its one pass stays in the cache.
  void SortAccesses() {
    const auto key = [](const Access& access) {
      return std::size_t{access.kernel} * 2 + (access.kind == AccessKind::kWrite ? 1 : 0);
    };
    std::vector<std::size_t> next(graph_.kernels.size() * 2 + 1);
    for (const Access& access : result_.accesses) ++next[key(access) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<Access> sorted(result_.accesses.size());
    for (const Access& access : result_.accesses) sorted[next[key(access)]++] = access;
    result_.accesses = std::move(sorted);
  }

  void TraceTensor(TensorId id) {
    via_ = id;
    handed_over_.clear();
    const Tensor& tensor = graph_.tensors[id];
    const bool maybe_undefined = FindUndefinedRead();
    const Window& window = analysis_.aliases().WindowOf(id);
    if (tensor.live) AddDeclaredRanges();

    uses_.clear();
    for (const KernelId kernel : analysis_.Readers(id))
      uses_.push_back({Point::kKernel, kernel, kUse});
    if (analysis_.IsGraphOutput(id) || tensor.MustSurvive())
      uses_.push_back({Point::kEnd, 0, kUse});
    if (maybe_undefined && analysis_.MadeWith(id) != window.root) HoldFromOwnKernels(window);
    if (tensor.IsRef()) {
      for (const KernelId kernel : analysis_.Producers(id)) {
        uses_.push_back({Point::kKernel, kernel, kUse});
      }
    }
    if (!uses_.empty() || tensor.IsStorage()) Hold(window, id);

    if (const auto makers = alias_makers_.find(id);
        makers != alias_makers_.end() && !carries_into_.empty()) {
      // Making an alias needs no bytes, but it does need a value to have been carried.
      uses_.clear();
      for (const KernelId kernel : makers->second) uses_.push_back({Point::kKernel, kernel, kUse});
      Hold({window.root, {}}, id);
    }

    while (!handovers_.empty()) {
      const Handover handover = handovers_.back();
      handovers_.pop_back();
      uses_.assign(1, handover.event);
      Hold(handover.window, handover.owner);
    }
  }

  // Starts `events_` with the points at which `made` gets its value.
  void AddDefinitions(TensorId made) {
    events_.clear();
    const Tensor& tensor = graph_.tensors[made];
    const std::span<const KernelId> producers = analysis_.Producers(made);
    if (producers.empty() && (tensor.InPlaceAtStart() || tensor.live)) {
      events_.push_back({Point::kStart, 0, kDefine});
    }
    for (const KernelId kernel : producers) events_.push_back({Point::kKernel, kernel, kDefine});
  }

  bool FindUndefinedRead() {
    const TensorId made = analysis_.MadeWith(via_);
    if (graph_.tensors[via_].live && analysis_.Producers(made).empty()) return false;
    AddDefinitions(made);
    if (!events_.empty() && events_.front().point == Point::kStart) return false;
    for (const KernelId kernel : analysis_.Readers(via_)) {
      events_.push_back({Point::kKernel, kernel, kUse});
    }
    if (const auto makers = alias_makers_.find(via_); makers != alias_makers_.end()) {
      for (const KernelId kernel : makers->second)
        events_.push_back({Point::kKernel, kernel, kUse});
    }
    if (analysis_.IsGraphOutput(via_)) events_.push_back({Point::kEnd, 0, kUse});
    tracer_.Trace(events_);
    for (const LifeEvent& event : events_) {
      if (event.effects != kUse || !event.maybe_undefined) continue;
      const auto step =
          static_cast<Step>(event.point == Point::kEnd ? graph_.kernels.size() : event.id);
      result_.undefined_reads.push_back(
          {.tensor = via_, .step = step, .always = !event.maybe_defined});
      return true;
    }
    return false;
  }

  void AddDeclaredRanges() {
    std::vector<StepRange> ranges = *graph_.tensors[via_].live;
    std::ranges::sort(ranges, {}, &StepRange::first);
    declared_.clear();
    for (const StepRange steps : ranges) {
      if (steps.first == steps.end) continue;
      if (!declared_.empty() && steps.first <= declared_.back().end) {
        declared_.back().end = std::max(declared_.back().end, steps.end);
      } else {
        declared_.push_back(steps);
      }
    }
    bool counted = true;
    for (const Window& window : analysis_.aliases().StoragesOf(via_)) {
      if (window.bytes.empty()) continue;
      for (const StepRange steps : declared_) {
        result_.live_ranges.push_back({window.root, via_, window.bytes, steps, /*written=*/true,
                                       /*dies=*/true, /*declared=*/true, counted});
      }
      counted = false;
    }
  }

  // Holds `window` for `uses_`, unless `owner` declares its own steps.
  void Hold(const Window& window, TensorId owner) {
    if (graph_.tensors[window.root].choice) return HoldChoice(window, owner);

    AddDefinitions(window.root);
    const std::size_t first_carry = events_.size();
    const auto found = carries_into_.find(window.root);
    const std::span<const CarryInto> carries =
        found == carries_into_.end() ? std::span<const CarryInto>() : found->second;
    for (const CarryInto& carry : carries)
      events_.push_back({Point::kNextTrip, carry.loop, kDefine});
    events_.insert(events_.end(), uses_.begin(), uses_.end());
    const std::vector<LifeSpan>& spans = tracer_.Trace(events_);
    if (!window.bytes.empty()) {
      if (!graph_.tensors[owner].live) AddStorageRanges(window, spans);
      AddAccesses(window);
    }

    for (std::size_t i = 0; i < carries.size(); ++i) {
      if (!events_[first_carry + i].needed_after) continue;
      // The value is left to declared steps only if both its names have them.
      const TensorId from = carries[i].from;
      HandOver({from, window.bytes}, graph_.tensors[from].live ? owner : from,
               {Point::kNextTrip, carries[i].loop, kUse});
    }
    if (const LifeEvent& last = events_.empty() ? LifeEvent() : events_.back();
        last.point == Point::kNextTrip && last.effects == kUse && last.maybe_undefined) {
      const Step step = analysis_.flow().body(last.id).end - 1;
      result_.undefined_reads.push_back({.tensor = window.root, .step = step, .carried = true});
    }
  }

  void AddStorageRanges(const Window& window, const std::vector<LifeSpan>& spans) {
    const Tensor& storage = graph_.tensors[window.root];
    // A storage's own live range speaks for its write, unless declared steps have replaced that
    // live range.
    const bool speaks_for_write = via_ == window.root || storage.live;
    Step earliest = result_.run.first;
    if (storage.live && !storage.live->empty() && !storage.InPlaceAtStart() &&
        analysis_.Producers(window.root).empty()) {
      earliest = std::ranges::min(*storage.live, {}, &StepRange::first).first;
    }
    for (const LifeSpan& span : spans) {
      const StepRange steps = {std::max(span.steps.first, earliest), span.steps.end};
      const bool written = span.defined && speaks_for_write;
      const bool needless = span.defined && span.dies && span.steps.end == span.steps.first + 1;
      if (steps.first >= steps.end || (needless && via_ != window.root)) continue;
      result_.live_ranges.push_back({window.root, via_, window.bytes, steps, written, span.dies});
    }
  }

  void HoldChoice(const Window& window, TensorId owner) {
    const std::vector<Binding>& bindings = *graph_.tensors[window.root].choice;
    const std::span<const KernelId> binders = analysis_.Producers(window.root);
    for (const Binding& binding : bindings) {
      events_.clear();
      for (const KernelId kernel : binders) {
        events_.push_back({Point::kKernel, kernel, kernel == binding.kernel ? kDefine : kForget});
      }
      const Window chosen = Within(analysis_.aliases().WindowOf(binding.of), window.bytes);
      const bool first = binding.kernel == binders.front();
      HoldHandedValue(chosen, owner, first ? result_.run.end : BranchEnd(binders));
    }
  }

  // A view or ref that is read on paths that have not made it needs no bytes on those paths.
  void HoldFromOwnKernels(const Window& window) {
    AddDefinitions(analysis_.MadeWith(via_));
    HoldHandedValue(window, via_, result_.run.end);
    uses_.clear();
  }

  // Holds `window` from the kernels defined in `events_`, which write nothing, to `uses_`; up to
  // those kernels it is held as usual. From `counted_end` on, it is left out of the sums.
  void HoldHandedValue(const Window& window, TensorId owner, Step counted_end) {
    const std::size_t first_use = events_.size();
    events_.insert(events_.end(), uses_.begin(), uses_.end());
    const std::vector<LifeSpan>& spans = tracer_.Trace(events_);
    std::vector<Window> storages;
    for (std::size_t i = 0; i < first_use; ++i) {
      if (events_[i].effects != kDefine || !events_[i].needed_after) continue;
      if (storages.empty()) AddStoragesAt(window, events_[i].id, storages);
      HandOver(window, owner, {Point::kKernel, events_[i].id, kKeep});
    }
    for (const Window& storage : storages) {
      AddAccesses(storage);
      if (graph_.tensors[owner].live) continue;
      for (const LifeSpan& span : spans) {
        const Step first = span.steps.first + (span.defined ? 1 : 0);
        const Step cut = std::max(first, std::min(counted_end, span.steps.end));
        const auto add = [&](StepRange steps, bool counted) {
          if (steps.first >= steps.end) return;
          result_.live_ranges.push_back(
              {storage.root, via_, storage.bytes, steps, /*written=*/false,
               span.dies && steps.end == span.steps.end, /*declared=*/false,
               counted && &storage == storages.data()});
        };
        add({first, cut}, true);
        add({cut, span.steps.end}, false);
      }
    }
  }

  // The storages that `window` may stand for when `kernel` runs.
  void AddStoragesAt(const Window& window, KernelId kernel, std::vector<Window>& storages) const {
    if (window.bytes.empty()) return;
    const auto& choice = graph_.tensors[window.root].choice;
    if (!choice) return storages.push_back(window);
    for (const Binding& binding : *choice) {
      if (analysis_.flow().Exclusive(binding.kernel, kernel)) continue;
      AddStoragesAt(Within(analysis_.aliases().WindowOf(binding.of), window.bytes), binding.kernel,
                    storages);
    }
  }

  Step BranchEnd(std::span<const KernelId> binders) const {
    const ControlFlow& flow = analysis_.flow();
    BodyId arm = flow.BodyOf(binders.back());
    const BodyId around = flow.CommonBody(flow.BodyOf(binders.front()), arm);
    while (flow.body(arm).parent != around) arm = flow.body(arm).parent;
    return graph_.regions[flow.body(arm).region].end();
  }

  void HandOver(const Window& window, TensorId owner, LifeEvent event) {
    if (handed_over_
            .emplace(window.root, window.bytes.begin, window.bytes.end, event.point, event.id)
            .second) {
      handovers_.push_back({window, owner, event});
    }
  }

  void AddAccesses(const Window& window) {
    const Tensor& tensor = graph_.tensors[via_];
    for (const LifeEvent& event : events_) {
      if (event.point != Point::kKernel || (tensor.live && !IsDeclared(event.id))) continue;
      AccessKind kind = AccessKind::kWrite;
      if (event.effects == kUse && event.maybe_defined) {
        const bool updates =
            tensor.IsRef() && std::ranges::binary_search(analysis_.Producers(via_), event.id);
        kind = updates ? AccessKind::kUpdate : AccessKind::kRead;
      } else if (event.effects != kDefine || via_ != window.root) {
        continue;
      }
      result_.accesses.push_back({event.id, window.root, via_, kind, window.bytes});
    }
  }

  bool IsDeclared(Step step) const {
    const auto range = std::ranges::upper_bound(declared_, step, {}, &StepRange::end);
    return range != declared_.end() && range->first <= step;
  }

  const Analysis& analysis_;
  const Graph& graph_;
  Liveness result_;
  LifeTracer tracer_;
  std::unordered_map<TensorId, std::vector<CarryInto>> carries_into_;
  std::unordered_map<TensorId, std::vector<KernelId>> alias_makers_;

  // Of the tensor in hand.
  TensorId via_ = 0;
  std::vector<StepRange> declared_;
  std::vector<LifeEvent> uses_;
  std::vector<LifeEvent> events_;
  std::vector<Handover> handovers_;
  std::set<std::tuple<TensorId, Bytes, Bytes, Point, std::uint32_t>> handed_over_;
};

}  // namespace

Liveness DeriveLiveness(const Analysis& analysis) { return LivenessBuilder(analysis).Build(); }

}  // namespace memreuse
