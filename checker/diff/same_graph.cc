#include <functional>
#include <set>

#include "checker/analysis/byte_ranges.h"
#include "checker/diff/labelled_graph.h"
#include "checker/diff/matching.h"

namespace memreuse::diff {
namespace {

// A hash of all that the rules read in a graph, with its tensors numbered by `number` and its
// kernels by `step`. Lists whose order means nothing are summed.
class Fingerprint {
 public:
  Fingerprint(std::function<TensorId(TensorId)> number, std::function<KernelId(KernelId)> step)
      : number_(std::move(number)), step_(std::move(step)) {}

  Hash Of(const Graph& graph) const {
    Hash sum = Mix(graph.ordered_by.streams, graph.ordered_by.data, Set(graph.outputs));
    for (TensorId id = 0; id < graph.tensors.size(); ++id) {
      sum += Mix(number_(id), Of(graph.tensors[id]));
    }
    for (const Sync& sync : graph.syncs) {
      sum += Mix(step_(sync.from), step_(sync.to), sync.event.has_value(), sync.event.value_or(0),
                 sync.next_trip);
    }
    for (const std::vector<TensorId>& members : graph.contiguous) sum += List(members);
    for (const std::vector<TensorId>& members : graph.same_address) sum += Mix(Set(members));
    std::set<KernelId> edges = {0};
    for (const Region& region : graph.regions) {
      sum += Of(region);
      for (const KernelSpan& arm : region.arms) edges.insert({arm.first, arm.end});
    }
    for (KernelId id = 0; id < graph.kernels.size(); ++id) {
      const Kernel& kernel = graph.kernels[id];
      sum += Mix(step_(id), *std::prev(edges.upper_bound(id)), kernel.stream, kernel.opaque,
                 List(kernel.inputs), List(kernel.outputs), List(kernel.workspaces));
    }
    return sum;
  }

 private:
  Hash List(const std::vector<TensorId>& tensors) const {
    Hash hash = tensors.size();
    for (const TensorId tensor : tensors) hash = Mix(hash, number_(tensor));
    return hash;
  }

  Hash Set(const std::vector<TensorId>& tensors) const {
    Hash sum = 0;
    for (const TensorId tensor : tensors) sum += Mix(number_(tensor));
    return sum;
  }

  Hash Of(const Tensor& tensor) const {
    Hash hash = Mix(HashOwnKeys(tensor), Set(tensor.may_overwrite));
    if (tensor.alias) hash = Mix(hash, number_(tensor.alias->of));
    if (tensor.choice) {
      for (const Binding& binding : *tensor.choice) {
        hash += Mix(step_(binding.kernel), number_(binding.of), 0);
      }
    }
    if (tensor.shifted_overwrite) {
      for (const ShiftedOverwrite& use : *tensor.shifted_overwrite)
        hash += Mix(number_(use.of), use.lead, 1);
    }
    if (tensor.unproven_overwrite) {
      for (const UnprovenOverwrite& use : *tensor.unproven_overwrite) hash += Mix(number_(use.of));
    }
    return hash;
  }

  Hash Of(const Region& region) const {
    Hash hash = Mix(region.kind, region.optional, region.barrier);
    for (const KernelSpan& arm : region.arms) hash = Mix(hash, arm.first, arm.end);
    for (const Carry& carry : region.carries) hash += Mix(number_(carry.from), number_(carry.to));
    return hash;
  }

  std::function<TensorId(TensorId)> number_;
  std::function<KernelId(KernelId)> step_;
};

}  // namespace

Hash HashOwnKeys(const Tensor& tensor) {
  Hash hash = Mix(tensor.size, tensor.alignment, tensor.kind, tensor.preserve, tensor.external,
                  tensor.container, tensor.unchecked, tensor.uncounted, tensor.over_read,
                  static_cast<bool>(tensor.live), tensor.arena ? HashText(*tensor.arena) : 0);
  if (tensor.alias) hash = Mix(hash, tensor.alias->kind, tensor.alias->offset);
  if (tensor.IsStrided()) hash = Mix(hash, tensor.alias->rows, tensor.alias->stride);
  if (tensor.zeroed) {
    for (const ByteRange bytes : Merged(*tensor.zeroed)) hash = Mix(hash, bytes.begin, bytes.end);
  }
  if (tensor.live) {
    for (const StepRange& steps : *tensor.live) hash += Mix(steps.first, steps.end);
  }
  return hash;
}

bool SameButForOrder(const Graph& old_graph, const Graph& new_graph, const Matching& matching) {
  const Pairing& kernels = matching.kernels;
  const Pairing& tensors = matching.tensors;
  if (kernels.added_count() + kernels.removed_count() > 0 ||
      tensors.added_count() + tensors.removed_count() > 0) {
    return false;
  }
  const auto own = [](std::uint32_t id) { return id; };
  return Fingerprint([&](TensorId id) { return tensors.NewOf(id); },
                     [&](KernelId id) { return kernels.NewOf(id); })
             .Of(old_graph) == Fingerprint(own, own).Of(new_graph);
}

bool SameGraph(const Graph& old_graph, const Graph& new_graph, const Matching& matching) {
  return matching.kernels_in_order.size() == old_graph.kernels.size() &&
         SameButForOrder(old_graph, new_graph, matching);
}

}  // namespace memreuse::diff
