#include "checker/analysis/liveness.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "checker/analysis/analysis.h"
#include "checker/analysis/fusion.h"
#include "checker/analysis/gaps.h"
#include "checker/analysis/liveness_solver.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

using Point = DefUse::Point;

// All kernels and declared steps, with one step before for the start and one after for the caller.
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

// Each tensor is solved by itself. It needs its window of its storage from that storage's
// definition to the tensor's own last use, so a storage gets one set of live ranges for each name
// that it is used under (`via`). For example, with `v` a view of the first 16 of `a`'s 64 bytes:
//
//   step 0   a = f()            storage  via  bytes     steps
//   step 1   b = g(a)           a        a    [0, 64)   [0, 2)  written
//   step 2   loop { c = h(v)    a        v    [0, 16)   [0, 4)
//   step 3          k(c) }      b        b    all       [1, 2)  written
//                               c        c    all       [2, 4)  written
//
// After step 1 the last 48 bytes of `a` are free. The first 16 stay live through step 3, since the
// next trip reads them again. `b` is never read, but its write still takes a step.
//
// A tensor may also get its value from another tensor: from a carry's `from` at the end of a trip,
// from its `to` where the loop runs no trip, or from what an arm binds a choice to. If the value is
// needed after that point, then the source must be intact at that point. That is a Transfer: it is
// queued, and solved as one more use of the source, which may in turn queue others.
class LivenessBuilder {
 public:
  explicit LivenessBuilder(const Analysis& analysis)
      : analysis_(analysis),
        graph_(analysis.graph()),
        result_{.run = WholeRun(graph_)},
        solver_(graph_, analysis.flow(), result_.run) {
    for (RegionId id = 0; id < graph_.regions.size(); ++id) {
      for (const Carry& carry : graph_.regions[id].carries) {
        const BodyId loop = analysis.flow().LoopBody(id);
        carries_into_[carry.to].push_back({Point::kNextTrip, loop, carry.from});
        if (graph_.regions[id].optional)
          carries_into_[carry.from].push_back({Point::kNoTrip, loop, carry.to});
      }
    }
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      if (graph_.tensors[id].IsStorage()) continue;
      if (const auto& choice = graph_.tensors[id].choice) {
        for (const Binding& binding : *choice) alias_makers_[binding.of].push_back(binding.kernel);
      } else {
        const TensorId base = graph_.tensors[id].alias->of;
        for (const KernelId kernel : analysis.Producers(id)) {
          // A fused kernel may make a tensor and views of it at once. That is no use of the base.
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
      if (!graph_.tensors[id].container) AddTensor(id);
    }
    FuseLiveness(analysis_, result_);
    CutGaps(analysis_, result_);
    for (LiveRange& live_range : result_.live_ranges) {
      assert(!live_range.bytes.empty() && live_range.steps.first < live_range.steps.end);
      assert(graph_.tensors[live_range.storage].IsStorage());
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
    Point point = Point::kNextTrip;
    BodyId loop = 0;
    TensorId source = 0;
  };
  // A window that must be intact at one point, since another tensor takes its value there.
  struct Transfer {
    Window window;
    TensorId owner = 0;  // As in AddWindow().
    DefUse def_use;
  };

  // By kernel, reads first. A counting sort suits them: they are nearly in order already, so its
  // one pass stays in the cache.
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

  void AddTensor(TensorId id) {
    assert(transfers_.empty());
    via_ = id;
    queued_.clear();
    const Tensor& tensor = graph_.tensors[id];
    const bool maybe_undefined = FindUndefinedRead();
    const Window& window = analysis_.aliases().WindowOf(id);
    if (tensor.live) AddDeclaredRanges();

    uses_.clear();
    for (const KernelId kernel : analysis_.Readers(id))
      uses_.push_back({Point::kKernel, kernel, kUse});
    if (analysis_.IsGraphOutput(id) || tensor.MustSurvive())
      uses_.push_back({Point::kEnd, 0, kUse});
    if (maybe_undefined && analysis_.MadeWith(id) != window.root) AddPartlyDefinedAlias(window);
    if (tensor.IsRef()) {  // Its producer updates the old value, and so uses it.
      for (const KernelId kernel : analysis_.Producers(id)) {
        uses_.push_back({Point::kKernel, kernel, kUse});
      }
    }
    if (!uses_.empty() || tensor.IsStorage()) AddWindow(window, id);

    if (const auto makers = alias_makers_.find(id);
        makers != alias_makers_.end() && !carries_into_.empty()) {
      // Making an alias of this tensor reads none of its bytes, hence the empty window. But in a
      // loop, the value that is carried into it must exist.
      uses_.clear();
      for (const KernelId kernel : makers->second) uses_.push_back({Point::kKernel, kernel, kUse});
      AddWindow({window.root, {}}, id);
    }

    while (!transfers_.empty()) {
      const Transfer transfer = transfers_.back();
      transfers_.pop_back();
      uses_.assign(1, transfer.def_use);
      AddWindow(transfer.window, transfer.owner);
    }
  }

  // Starts `def_uses_` with the points at which `made` gets its value.
  void AddDefinitions(TensorId made) {
    def_uses_.clear();
    const Tensor& tensor = graph_.tensors[made];
    const std::span<const KernelId> producers = analysis_.Producers(made);
    if (producers.empty() && (tensor.InPlaceAtStart() || tensor.live)) {
      def_uses_.push_back({Point::kStart, 0, kDefine});
    }
    for (const KernelId kernel : producers) def_uses_.push_back({Point::kKernel, kernel, kDefine});
  }

  std::span<const CarryInto> CarriesInto(TensorId tensor) const {
    const auto found = carries_into_.find(tensor);
    return found == carries_into_.end() ? std::span<const CarryInto>() : found->second;
  }

  // Records the first use of the current tensor that some path reaches without a definition.
  // Returns whether there is one.
  bool FindUndefinedRead() {
    const TensorId made = analysis_.MadeWith(via_);
    if (graph_.tensors[via_].live && analysis_.Producers(made).empty()) return false;
    AddDefinitions(made);
    if (!def_uses_.empty() && def_uses_.front().point == Point::kStart) return false;
    for (const CarryInto& carry : CarriesInto(made)) {
      if (carry.point == Point::kNoTrip) def_uses_.push_back({carry.point, carry.loop, kDefine});
    }
    for (const KernelId kernel : analysis_.Readers(via_)) {
      def_uses_.push_back({Point::kKernel, kernel, kUse});
    }
    if (const auto makers = alias_makers_.find(via_); makers != alias_makers_.end()) {
      for (const KernelId kernel : makers->second)
        def_uses_.push_back({Point::kKernel, kernel, kUse});
    }
    if (analysis_.IsGraphOutput(via_)) def_uses_.push_back({Point::kEnd, 0, kUse});
    solver_.Trace(def_uses_);
    for (const DefUse& def_use : def_uses_) {
      if (def_use.effects != kUse || !def_use.maybe_undefined) continue;
      const auto step =
          static_cast<Step>(def_use.point == Point::kEnd ? graph_.kernels.size() : def_use.id);
      result_.undefined_reads.push_back(
          {.tensor = via_, .step = step, .always = !def_use.maybe_defined});
      return true;
    }
    return false;
  }

  // The steps in the tensor's `live`, merged where they overlap or touch. A choice gets them on
  // each storage that it may stand for, and only the first of those counts in sums of live bytes.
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

  // Adds the accesses and live ranges that `uses_` of `window` imply. If `owner` has declared
  // steps, those replace the live ranges, and only the accesses are added.
  void AddWindow(const Window& window, TensorId owner) {
    if (graph_.tensors[window.root].choice) return AddChoice(window, owner);

    AddDefinitions(window.root);
    const std::size_t first_carry = def_uses_.size();
    const std::span<const CarryInto> carries = CarriesInto(window.root);
    for (const CarryInto& carry : carries) def_uses_.push_back({carry.point, carry.loop, kDefine});
    def_uses_.insert(def_uses_.end(), uses_.begin(), uses_.end());
    const std::vector<LiveSegment>& segments = solver_.Trace(def_uses_);
    if (!window.bytes.empty()) {
      if (!graph_.tensors[owner].live) AddStorageRanges(window, segments);
      AddAccesses(window);
    }

    for (std::size_t i = 0; i < carries.size(); ++i) {
      if (!def_uses_[first_carry + i].needed_after) continue;
      // The carried value is needed, so its source must last until it is handed on. Declared
      // steps replace that live range only if both the source and `owner` have them.
      const TensorId source = carries[i].source;
      QueueTransfer({source, window.bytes}, graph_.tensors[source].live ? owner : source,
                    {carries[i].point, carries[i].loop, kUse});
    }
    // If this call solved a carry's transfer, some path may get there without defining the source.
    if (const DefUse& last = def_uses_.empty() ? DefUse() : def_uses_.back();
        last.OnLoopEdge() && last.effects == kUse && last.maybe_undefined) {
      const Step step = analysis_.flow().body(last.id).end - 1;
      result_.undefined_reads.push_back({.tensor = window.root, .step = step, .carried = true});
    }
  }

  void AddStorageRanges(const Window& window, const std::vector<LiveSegment>& segments) {
    const Tensor& storage = graph_.tensors[window.root];
    // The write is marked once, on the storage's own live range. If declared steps have replaced
    // that one, the aliases' live ranges are marked, as the write may lie outside those steps.
    const bool marks_write = via_ == window.root || storage.live;
    // A storage that only has declared steps gets its value at the first of them.
    Step earliest = result_.run.first;
    if (storage.live && !storage.live->empty() && !storage.InPlaceAtStart() &&
        analysis_.Producers(window.root).empty()) {
      earliest = std::ranges::min(*storage.live, {}, &StepRange::first).first;
    }
    for (const LiveSegment& segment : segments) {
      const StepRange steps = {std::max(segment.steps.first, earliest), segment.steps.end};
      const bool written = segment.defined && marks_write;
      const bool unused =
          segment.defined && segment.dies && segment.steps.end == segment.steps.first + 1;
      // An unused definition still takes a step, but once: under the storage's own name.
      if (steps.first >= steps.end || (unused && via_ != window.root)) continue;
      result_.live_ranges.push_back(
          {window.root, via_, window.bytes, steps, written, segment.dies});
    }
  }

  // Solves each arm's binding by itself: it defines the value, and the other bindings kill it.
  // After the branch every arm's storage is live, but only one holds the value, so only the first
  // counts.
  void AddChoice(const Window& window, TensorId owner) {
    const std::vector<Binding>& bindings = *graph_.tensors[window.root].choice;
    const std::span<const KernelId> binders = analysis_.Producers(window.root);
    for (const Binding& binding : bindings) {
      def_uses_.clear();
      for (const KernelId kernel : binders) {
        def_uses_.push_back({Point::kKernel, kernel, kernel == binding.kernel ? kDefine : kKill});
      }
      const Window chosen = Within(analysis_.aliases().WindowOf(binding.of), window.bytes);
      const bool first = binding.kernel == binders.front();
      AddNamedValue(chosen, owner, first ? result_.run.end : BranchEnd(binders));
    }
  }

  // For a view or ref that some path reads without having made it. It is live only from its own
  // producers on, not from its storage's, so such a path needs no bytes.
  void AddPartlyDefinedAlias(const Window& window) {
    AddDefinitions(analysis_.MadeWith(via_));
    AddNamedValue(window, via_, result_.run.end);
    uses_.clear();
  }

  // For a value that the kernels in `def_uses_` define without writing: they only give a name to
  // `window`. Adds live ranges from just after those kernels to `uses_`, and queues a transfer for
  // the time up to them. Steps from `counted_end` on are left out of the sums of live bytes.
  void AddNamedValue(const Window& window, TensorId owner, Step counted_end) {
    const std::size_t first_use = def_uses_.size();
    def_uses_.insert(def_uses_.end(), uses_.begin(), uses_.end());
    const std::vector<LiveSegment>& segments = solver_.Trace(def_uses_);
    std::vector<Window> storages;
    for (std::size_t i = 0; i < first_use; ++i) {
      if (def_uses_[i].effects != kDefine || !def_uses_[i].needed_after) continue;
      if (storages.empty()) AddStoragesAt(window, def_uses_[i].id, storages);
      QueueTransfer(window, owner, {Point::kKernel, def_uses_[i].id, kLiveOut});
    }
    for (const Window& storage : storages) {
      AddAccesses(storage);
      if (graph_.tensors[owner].live) continue;
      for (const LiveSegment& segment : segments) {
        const Step first = segment.steps.first + (segment.defined ? 1 : 0);
        const Step cut = std::max(first, std::min(counted_end, segment.steps.end));
        const auto add = [&](StepRange steps, bool counted) {
          if (steps.first >= steps.end) return;
          result_.live_ranges.push_back(
              {storage.root, via_, storage.bytes, steps, /*written=*/false,
               segment.dies && steps.end == segment.steps.end, /*declared=*/false,
               counted && &storage == storages.data()});
        };
        add({first, cut}, true);
        add({cut, segment.steps.end}, false);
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

  // The end of the innermost branch that holds all these kernels, which are in different arms.
  Step BranchEnd(std::span<const KernelId> binders) const {
    const ControlFlow& flow = analysis_.flow();
    BodyId arm = flow.BodyOf(binders.back());
    const BodyId around = flow.CommonBody(flow.BodyOf(binders.front()), arm);
    while (flow.body(arm).parent != around) arm = flow.body(arm).parent;
    return graph_.regions[flow.body(arm).region].end();
  }

  // Each transfer is queued once for the current tensor, so cycles of carries come to an end.
  void QueueTransfer(const Window& window, TensorId owner, DefUse def_use) {
    if (queued_
            .emplace(window.root, window.bytes.begin, window.bytes.end, def_use.point, def_use.id)
            .second) {
      transfers_.push_back({window, owner, def_use});
    }
  }

  // Turns the solved `def_uses_` into accesses. Left out are those outside declared steps, reads
  // that no definition reaches, and writes under any name but the storage's own.
  void AddAccesses(const Window& window) {
    const Tensor& tensor = graph_.tensors[via_];
    for (const DefUse& def_use : def_uses_) {
      if (def_use.point != Point::kKernel || (tensor.live && !IsDeclared(def_use.id))) continue;
      AccessKind kind = AccessKind::kWrite;
      if (def_use.effects == kUse && def_use.maybe_defined) {
        const bool updates =
            tensor.IsRef() && std::ranges::binary_search(analysis_.Producers(via_), def_use.id);
        kind = updates ? AccessKind::kUpdate : AccessKind::kRead;
      } else if (def_use.effects != kDefine || via_ != window.root) {
        continue;
      }
      result_.accesses.push_back({def_use.id, window.root, via_, kind, window.bytes});
    }
  }

  bool IsDeclared(Step step) const {
    const auto range = std::ranges::upper_bound(declared_, step, {}, &StepRange::end);
    return range != declared_.end() && range->first <= step;
  }

  const Analysis& analysis_;
  const Graph& graph_;
  Liveness result_;
  LivenessSolver solver_;
  std::unordered_map<TensorId, std::vector<CarryInto>> carries_into_;
  std::unordered_map<TensorId, std::vector<KernelId>> alias_makers_;  // By base.

  // Of the current tensor.
  TensorId via_ = 0;
  std::vector<StepRange> declared_;
  std::vector<DefUse> uses_;
  std::vector<DefUse> def_uses_;
  std::vector<Transfer> transfers_;
  std::set<std::tuple<TensorId, Bytes, Bytes, Point, std::uint32_t>> queued_;
};

}  // namespace

Liveness DeriveLiveness(const Analysis& analysis) { return LivenessBuilder(analysis).Build(); }

}  // namespace memreuse
