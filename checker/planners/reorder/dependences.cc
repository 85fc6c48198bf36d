#include "checker/planners/reorder/dependences.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "checker/analysis/syncs.h"
#include "checker/planners/reorder/hidden_effects.h"
#include "checker/planners/reorder/segments.h"

namespace memreuse::reorder {
namespace {

class DependenceFinder {
 public:
  DependenceFinder(const Analysis& analysis, const std::vector<bool>& hidden)
      : analysis_(analysis),
        graph_(analysis.graph()),
        hidden_(hidden),
        leaders_(graph_.tensors.size()),
        tied_(graph_.tensors.size()),
        pivots_(graph_.kernels.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  Dependences Find(const Plan& plan) && {
    TieStorages();
    const FlatLists<Touch> touches(graph_.tensors.size(), [this](auto add) { ListTouches(add); });
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) OrderTouches(touches[id]);
    // No planner adds syncs for what the graph does not show, so every path between streams stays.
    OrderData(/*pivot_crossings=*/OrderEffects() || hidden_writes_);
    OrderSyncs(plan);
    OrderAroundPivots();
    return std::move(result_);
  }

 private:
  struct Touch {
    KernelId kernel = 0;
    ByteRange bytes;
    bool writes = false;
  };

  void Add(KernelId from, KernelId to) { result_.edges.push_back({from, to}); }
  bool Crosses(KernelId a, KernelId b) const {
    return graph_.kernels[a].stream != graph_.kernels[b].stream;
  }

  TensorId LeaderOf(TensorId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  void TieStorages() {
    const auto tie = [this](TensorId a, TensorId b) {
      const TensorId leader = LeaderOf(analysis_.aliases().WindowOf(a).root);
      leaders_[LeaderOf(analysis_.aliases().WindowOf(b).root)] = leader;
      tied_[leader] = true;
      result_.exact = false;
    };
    for (const std::vector<TensorId>& group : graph_.same_address) {
      for (const TensorId member : group) tie(group.front(), member);
    }
    for (const Region& region : graph_.regions) {
      for (const Carry& carry : region.carries) tie(carry.to, carry.from);
    }
  }

  template <typename AddTouch>
  void ListTouches(AddTouch add) {
    for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
      const auto touch = [&](TensorId tensor, bool writes) {
        for (const Window& window : analysis_.aliases().StoragesOf(tensor)) {
          if (window.bytes.empty()) continue;
          const bool may_write = hidden_[id] && IsExposedToEffects(graph_.tensors[window.root]);
          hidden_writes_ = hidden_writes_ || (may_write && !writes);
          if (hidden_writes_ || graph_.tensors[tensor].IsStrided()) result_.exact = false;
          const TensorId leader = LeaderOf(window.root);
          add(leader,
              Touch{id, tied_[leader] ? ByteRange{0, 1} : window.bytes, writes || may_write});
        }
      };
      const Kernel& kernel = graph_.kernels[id];
      for (const TensorId input : kernel.inputs) touch(input, false);
      for (const TensorId workspace : kernel.workspaces) touch(workspace, true);
      for (const TensorId output : kernel.outputs) {
        if (graph_.tensors[output].IsStorage() || graph_.tensors[output].IsRef())
          touch(output, true);
      }
    }
  }

  void OrderTouches(std::span<const Touch> touches) {
    // After a storage's first write alone, the data edges say it all.
    if (touches.empty() || std::ranges::none_of(touches.subspan(1), &Touch::writes)) {
      for (const Touch& touch : touches) {
        if (touches.front().writes) Add(touches.front().kernel, touch.kernel);
      }
      return;
    }
    const Segments segments(touches);
    result_.exact = result_.exact && segments.exact();
    std::vector<std::optional<KernelId>> writers(segments.count());
    std::vector<std::vector<KernelId>> readers(segments.count());
    for (const Touch& touch : touches) {
      for (auto [i, end] = segments.Under(touch.bytes); i < end; ++i) {
        if (const std::optional<KernelId> writer = writers[i]) Add(*writer, touch.kernel);
        readers[i].push_back(touch.kernel);
        if (!touch.writes) continue;
        for (const KernelId reader : std::exchange(readers[i], {})) Add(reader, touch.kernel);
        writers[i] = touch.kernel;
      }
    }
  }

  // Returns whether they lie on several streams.
  bool OrderEffects() {
    std::optional<KernelId> last;
    bool spread = false;
    for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
      if (!hidden_[id]) continue;
      if (last) Add(*last, id);
      spread = spread || (last && Crosses(*last, id));
      last = id;
    }
    return spread;
  }

  void OrderData(bool pivot_crossings) {
    for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
      analysis_.ForEachNeed(id, [&](TensorId tensor) {
        for (const KernelId producer : analysis_.Producers(analysis_.MadeWith(tensor))) {
          Add(std::min(producer, id), std::max(producer, id));
          if (pivot_crossings && Crosses(producer, id)) pivots_[producer] = pivots_[id] = true;
        }
      });
    }
  }

  void OrderSyncs(const Plan& plan) {
    for (const Sync& sync : AllSyncs(graph_, plan)) {
      if (!sync.next_trip) Add(sync.from, sync.to);
      if (sync.next_trip || sync.event || Crosses(sync.from, sync.to))
        pivots_[sync.from] = pivots_[sync.to] = true;
    }
  }

  void OrderAroundPivots() {
    std::map<StreamId, std::vector<KernelId>> streams;  // The last pivot, and the kernels since.
    for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
      std::vector<KernelId>& recent = streams[graph_.kernels[id].stream];
      if (pivots_[id]) {
        for (const KernelId before : std::exchange(recent, {})) Add(before, id);
        result_.exact = false;
      } else if (!recent.empty() && pivots_[recent.front()]) {
        Add(recent.front(), id);
      }
      recent.push_back(id);
    }
  }

  const Analysis& analysis_;
  const Graph& graph_;
  const std::vector<bool>& hidden_;
  std::vector<TensorId> leaders_;  // A forest over tied storages.
  std::vector<bool> tied_;         // By leader.
  std::vector<bool> pivots_;       // Kernels that no other of their stream may pass.
  bool hidden_writes_ = false;
  Dependences result_;
};

}  // namespace

Dependences FindDependences(const Analysis& analysis, const Plan& plan,
                            const std::vector<bool>& hidden) {
  return DependenceFinder(analysis, hidden).Find(plan);
}

}  // namespace memreuse::reorder
