// What every rule, planner and report knows about a graph, worked out once.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "checker/analysis/aliases.h"
#include "checker/analysis/control_flow.h"
#include "checker/analysis/fusion.h"
#include "checker/analysis/liveness.h"
#include "checker/analysis/order.h"
#include "checker/analysis/path.h"
#include "checker/model/document.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

class Analysis {
 public:
  // Validates the document, and throws InputError if it cannot be understood. Of the plan only the
  // syncs and fused kernels bear on the result. The graph must outlive this, unchanged.
  explicit Analysis(const Document& document);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Graph& graph() const { return graph_; }
  const ControlFlow& flow() const { return flow_; }
  const Aliases& aliases() const { return aliases_; }
  const Fusion& fusion() const { return fusion_; }
  // Streams, syncs and regions, and every data edge whether or not they back it.
  const Order& order() const { return *paths_.front().order; }
  // The listed path and, if loops without a barrier need it, a second.
  std::span<const Path> paths() const { return paths_; }
  // Whether no two kernels ever run at the same time.
  bool sequential() const { return paths_.back().order->sequential() && order().sequential(); }
  const Liveness& liveness() const { return liveness_; }

  // The kernels that list it as an output or a workspace, rising. Several only in different arms.
  std::span<const KernelId> Producers(TensorId tensor) const { return producers_[tensor]; }
  // The kernels that list it as an input, rising, once for each time that they do.
  std::span<const KernelId> Readers(TensorId tensor) const { return readers_[tensor]; }
  // The tensor whose producer stands for this one's: itself, unless it is a view with no kernel.
  TensorId MadeWith(TensorId tensor) const { return made_with_[tensor]; }
  bool IsGraphOutput(TensorId tensor) const { return is_output_[tensor]; }
  bool IsWorkspace(TensorId tensor) const { return is_workspace_[tensor]; }
  // Whether `input` is in the `may_overwrite` of `output`, however long that is.
  bool MayOverwrite(TensorId output, TensorId input) const;
  // False if its storage never leaves a fused kernel, and so needs no bytes.
  bool IsStored(TensorId tensor) const {
    return unstored_.empty() || !unstored_[aliases_.WindowOf(tensor).root];
  }
  std::span<const LiveRange> LiveRangesOf(TensorId storage) const;
  // Where, in its storage, the window starts that the live range is all or a piece of.
  Bytes WindowStart(const LiveRange& live_range) const {
    return (live_range.piece ? aliases_.WindowOf(live_range.via).bytes : live_range.bytes).begin;
  }

  // Calls `visit(tensor)` for each that `kernel` reads, or makes a view, ref or choice of.
  template <typename Visit>
  void ForEachNeed(KernelId kernel, Visit visit) const {
    for (const TensorId input : graph_.kernels[kernel].inputs) visit(input);
    for (const TensorId output : graph_.kernels[kernel].outputs) {
      const Tensor& tensor = graph_.tensors[output];
      if (tensor.alias) visit(tensor.alias->of);
      if (!tensor.choice) continue;
      for (const Binding& binding : *tensor.choice) {
        if (binding.kernel == kernel) visit(binding.of);
      }
    }
  }

  // The data edges that stay inside a block, by reader. Regions order the rest.
  std::vector<DataEdge> DataEdges() const;

 private:
  void IndexUses();
  void TracePaths(const Plan& plan);

  const Graph& graph_;
  ControlFlow flow_;
  Aliases aliases_;
  Fusion fusion_;
  FlatLists<KernelId> producers_;
  FlatLists<KernelId> readers_;
  std::vector<TensorId> made_with_;
  std::vector<bool> is_output_;
  std::vector<bool> is_workspace_;
  std::unordered_map<TensorId, std::vector<TensorId>> long_permissions_;  // Sorted.
  std::vector<bool> unstored_;
  Liveness liveness_;
  std::vector<std::size_t> first_live_range_;
  std::vector<Path> paths_;
  std::vector<Access> other_accesses_;  // The second path's.
};

}  // namespace memreuse
