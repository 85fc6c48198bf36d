// What every rule, planner and report knows about a graph, worked out once.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/aliases.h"
#include "checker/analysis/control_flow.h"
#include "checker/analysis/liveness.h"
#include "checker/analysis/order.h"
#include "checker/model/document.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

struct DataEdge {
  Edge edge;
  TensorId tensor = 0;  // What `edge.from` produces.
};

class Analysis {
 public:
  // Validates the document, and throws InputError if it cannot be understood. Of the plan only the
  // syncs bear on the result. The graph must outlive this, unchanged.
  explicit Analysis(const Document& document);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Graph& graph() const { return graph_; }
  const ControlFlow& flow() const { return flow_; }
  const Aliases& aliases() const { return aliases_; }
  // Streams, syncs and regions, and every data edge whether or not they back it.
  const Order& order() const { return *order_; }
  const Liveness& liveness() const { return liveness_; }

  // The kernels that list it as an output or a workspace, rising. Several only in different arms.
  std::span<const KernelId> Producers(TensorId tensor) const { return producers_[tensor]; }
  // The kernels that list it as an input, rising, once for each time that they do.
  std::span<const KernelId> Readers(TensorId tensor) const { return readers_[tensor]; }
  // The tensor whose producer stands for this one's: itself, unless it is a view with no kernel.
  TensorId MadeWith(TensorId tensor) const { return made_with_[tensor]; }
  bool IsGraphOutput(TensorId tensor) const { return is_output_[tensor]; }
  bool IsWorkspace(TensorId tensor) const { return is_workspace_[tensor]; }
  std::span<const LiveRange> LiveRangesOf(TensorId storage) const;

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

  const Graph& graph_;
  ControlFlow flow_;
  Aliases aliases_;
  FlatLists<KernelId> producers_;
  FlatLists<KernelId> readers_;
  std::vector<TensorId> made_with_;
  std::vector<bool> is_output_;
  std::vector<bool> is_workspace_;
  std::optional<Order> order_;
  Liveness liveness_;
  std::vector<std::size_t> first_live_range_;
};

}  // namespace memreuse
