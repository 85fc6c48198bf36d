#include "checker/planners/graph_engine/fills.h"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "checker/analysis/hints.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::ge {
namespace {

// Per tensor: whether anything but reading it bears on its address or its lifetime.
std::vector<bool> FindEntangled(const Graph& graph) {
  std::vector<bool> entangled(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.alias) entangled[tensor.alias->of] = true;
    if (!tensor.choice) continue;
    for (const Binding& binding : *tensor.choice) entangled[binding.of] = true;
  }
  for (const TensorId output : graph.outputs) entangled[output] = true;
  return entangled;
}

class FillAnalysis {
 public:
  explicit FillAnalysis(const Problem& problem)
      : problem_(problem),
        analysis_(problem.analysis()),
        graph_(problem.graph()),
        entangled_(FindEntangled(graph_)),
        updated_(graph_.tensors.size()),
        anchored_(graph_.kernels.size()) {
    for (const Access& access : analysis_.liveness().accesses) {
      if (access.kind == AccessKind::kUpdate) updated_[access.storage] = true;
    }
    for (const Sync& sync : graph_.syncs) {
      anchored_[sync.from] = true;
      if (sync.event) anchored_[sync.to] = true;
    }
  }

  bool NeedsCopy(KernelId id) const {
    const Kernel& fill = graph_.kernels[id];
    const auto refuse = [&](const char* cause) {
      throw InputError("kernel " + Quote(fill.id), cause);
    };
    if (fill.outputs.empty() || !IsOrdinary(graph_.tensors[fill.outputs.front()])) {
      refuse("a buffer pool's fill needs a first output with bytes of its own to plan");
    }
    if (fill.inputs.size() == 1 && HasOneConsumer(id) && MayBeDelayed(id)) return false;
    if (fill.inputs.size() != 1 || fill.outputs.size() != 1) {
      refuse("a buffer pool's fill needs one input, and either one output or just one reader");
    }
    return true;
  }

 private:
  static bool IsOrdinary(const Tensor& tensor) {
    return tensor.IsStorage() && tensor.size > 0 && !tensor.container;
  }

  bool IsTied(TensorId tensor) const {
    const std::optional<Position> at = problem_.Find(tensor);
    return at ? problem_.groups()[at->group].members.size() > 1 : graph_.tensors[tensor].external;
  }

  bool HasOneConsumer(KernelId fill) const {
    const std::vector<TensorId>& outputs = graph_.kernels[fill].outputs;
    for (const TensorId output : outputs) {
      if (entangled_[output] || !graph_.tensors[output].IsStorage() || IsTied(output) ||
          analysis_.Producers(output).size() != 1 ||
          analysis_.Readers(output).size() != (output == outputs.front() ? 1 : 0)) {
        return false;
      }
    }
    const KernelId consumer = analysis_.Readers(outputs.front()).front();
    return consumer > fill &&
           analysis_.flow().BlockStart(consumer) == analysis_.flow().BlockStart(fill) &&
           !HintsOf(graph_.kernels[consumer]).buffer_pool;
  }

  bool MayBeDelayed(KernelId fill) const {
    const auto changes = [&](TensorId input) {
      return std::ranges::any_of(analysis_.aliases().StoragesOf(input), [&](const Window& window) {
        return updated_[window.root] || (problem_.Find(window.root) && IsTied(window.root));
      });
    };
    const Kernel& kernel = graph_.kernels[fill];
    return !anchored_[fill] && !changes(kernel.inputs.front()) &&
           std::ranges::none_of(kernel.workspaces, changes);
  }

  const Problem& problem_;
  const Analysis& analysis_;
  const Graph& graph_;
  std::vector<bool> entangled_;
  std::vector<bool> updated_;
  std::vector<bool> anchored_;  // A sync depends on where the kernel is listed.
};

template <typename Named>
class UniqueNames {
 public:
  explicit UniqueNames(const std::vector<Named>& items) {
    for (const Named& item : items) taken_.insert(item.id);
  }
  std::string Fresh(const std::string& wanted) {
    std::string name = wanted;
    for (int n = 2; !taken_.insert(name).second; ++n) name = wanted + "_" + std::to_string(n);
    return name;
  }

 private:
  std::unordered_set<std::string> taken_;
};

// A copy cannot run in place on the fill's input, but a producer in another arm still may.
void DropFillsPermissions(const Problem& problem, TensorId id, Tensor& tensor) {
  const auto lapses = [&](TensorId input) {
    return std::ranges::none_of(problem.analysis().Producers(id), [&](KernelId producer) {
      const Kernel& kernel = problem.graph().kernels[producer];
      return !HintsOf(kernel).buffer_pool && std::ranges::count(kernel.inputs, input) > 0;
    });
  };
  std::erase_if(tensor.may_overwrite, lapses);
  if (tensor.shifted_overwrite) {
    std::erase_if(*tensor.shifted_overwrite,
                  [&](const ShiftedOverwrite& entry) { return lapses(entry.of); });
  }
  if (!tensor.unproven_overwrite) return;
  std::erase_if(*tensor.unproven_overwrite,
                [&](const UnprovenOverwrite& entry) { return lapses(entry.of); });
}

// `last[old]` is the new id of the kernel, or of the copy behind it; `first[old]` always its own.
void Renumber(Document& document, std::span<const KernelId> first, std::span<const KernelId> last) {
  Graph& graph = document.graph;
  for (auto* syncs : {&graph.syncs, &document.plan.syncs}) {
    for (Sync& sync : *syncs) {
      sync.from = last[sync.from];
      sync.to = first[sync.to];
    }
  }
  for (Tensor& tensor : graph.tensors) {
    if (!tensor.choice) continue;
    for (Binding& binding : *tensor.choice) binding.kernel = first[binding.kernel];
  }
  for (UnverifiedNote& note : graph.unverified) {
    for (KernelId& kernel : note.kernels) kernel = first[kernel];
  }
}

}  // namespace

std::size_t InsertCopies(const Problem& problem, Document& document) {
  const FillAnalysis fill_analysis(problem);
  Graph& graph = document.graph;
  UniqueNames<Kernel> kernel_names(graph.kernels);
  UniqueNames<Tensor> tensor_names(graph.tensors);
  std::vector<Kernel> kernels;
  std::vector<KernelId> first;
  std::vector<KernelId> last;
  for (KernelId id = 0; id < graph.kernels.size(); ++id) {
    first.push_back(static_cast<KernelId>(kernels.size()));
    Kernel& kernel = kernels.emplace_back(std::move(graph.kernels[id]));
    if (HintsOf(kernel).buffer_pool && fill_analysis.NeedsCopy(id)) {
      const TensorId result = kernel.outputs.front();
      Tensor& old = graph.tensors[result];
      Tensor pooled{.id = tensor_names.Fresh(old.id + "_pooled"),
                    .size = old.size,
                    .alignment = old.alignment,
                    .shape = old.shape};
      const std::optional<Position> at = problem.Find(result);
      const ArenaId arena = at ? problem.groups()[at->group].arena : 0;
      if (arena != 0) pooled.arena = problem.arenas()[arena].id;
      DropFillsPermissions(problem, result, old);
      kernel.outputs = {static_cast<TensorId>(graph.tensors.size())};
      graph.tensors.push_back(std::move(pooled));
      Kernel copy{.id = kernel_names.Fresh(kernel.id + "_memcpy_async"),
                  .op = "MemcpyAsync",
                  .stream = kernel.stream,
                  .inputs = kernel.outputs,
                  .outputs = {result}};
      kernels.push_back(std::move(copy));
    }
    last.push_back(static_cast<KernelId>(kernels.size() - 1));
  }
  graph.kernels = std::move(kernels);
  Renumber(document, first, last);
  for (Region& region : graph.regions) {
    for (KernelSpan& arm : region.arms) {
      arm.first = first[arm.first];
      arm.end = last[arm.end - 1] + 1;
    }
  }
  return graph.kernels.size() - first.size();
}

std::vector<KernelId> Relist(Document& document, std::span<const KernelId> order) {
  std::vector<KernelId> renumbered(order.size());
  std::vector<Kernel> kernels;
  for (const KernelId id : order) {
    renumbered[id] = static_cast<KernelId>(kernels.size());
    kernels.push_back(std::move(document.graph.kernels[id]));
  }
  document.graph.kernels = std::move(kernels);
  Renumber(document, renumbered, renumbered);
  return renumbered;
}

}  // namespace memreuse::ge
