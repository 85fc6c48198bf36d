#include "tests/checker/planners/reorder/interpreter.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>
#include <vector>

namespace memreuse::reorder {
namespace {

std::uint64_t Stir(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t bits = (a ^ (a >> 31) ^ (b + 1) * 0x9e3779b97f4a7c15) * 0x94d049bb133111eb;
  return bits ^ (bits >> 29);
}

class Interpreter {
 public:
  Interpreter(const Graph& graph, std::size_t arm) : graph_(graph), arm_(arm) {
    for (const Region& region : graph.regions) {
      for (const Carry& carry : region.carries) carried_[carry.from] = carry.to;
    }
  }

  std::map<std::string, std::uint64_t> Run() && {
    RunSpan(0, static_cast<KernelId>(graph_.kernels.size()));
    for (const auto& [place, value] : memory_) read_[""] = Stir(read_[""], value);
    return std::move(read_);
  }

 private:
  using Place = std::pair<TensorId, Bytes>;

  Place PlaceOf(TensorId id, Bytes byte) const {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.alias) {
      const Bytes run = std::max<Bytes>(1, tensor.size / tensor.alias->rows);
      const Bytes within =
          tensor.IsStrided() ? byte / run * tensor.alias->stride + byte % run : byte;
      return PlaceOf(tensor.alias->of, tensor.alias->offset + within);
    }
    if (chosen_.contains(id)) return PlaceOf(chosen_.at(id), byte);
    return carried_.contains(id) ? PlaceOf(carried_.at(id), byte) : Place{id, byte};
  }

  void Read(TensorId id, std::uint64_t& sum) const {
    for (Bytes byte = 0; byte < graph_.tensors[id].size; ++byte) {
      const auto value = memory_.find(PlaceOf(id, byte));
      sum = Stir(sum, value == memory_.end() ? 0 : value->second);
    }
  }

  void RunKernel(KernelId id) {
    const Kernel& kernel = graph_.kernels[id];
    std::uint64_t& sum = read_[kernel.id];
    if (kernel.op == "random" || kernel.opaque || kernel.outputs.empty()) sum = Stir(sum, ++draws_);
    for (const TensorId input : kernel.inputs) Read(input, sum);
    for (const TensorId output : kernel.outputs) {
      if (graph_.tensors[output].IsRef()) Read(output, sum);
    }
    for (const TensorId output : kernel.outputs) {
      const Tensor& tensor = graph_.tensors[output];
      if (tensor.choice)
        chosen_[output] = std::ranges::find(*tensor.choice, id, &Binding::kernel)->of;
      if (tensor.choice || tensor.IsView()) continue;
      for (Bytes byte = 0; byte < tensor.size; ++byte)
        memory_[PlaceOf(output, byte)] = Stir(Stir(sum, std::hash<std::string>()(kernel.id)), byte);
    }
  }

  // The widest that starts here and has not been entered; of two such, the loop.
  const Region* RegionAt(KernelId id) const {
    const Region* found = nullptr;
    const auto rank = [](const Region& r) {
      return std::pair(r.end(), r.kind == RegionKind::kLoop);
    };
    for (const Region& region : graph_.regions) {
      if (region.first() != id || entered_.contains(&region)) continue;
      if (found == nullptr || rank(region) > rank(*found)) found = &region;
    }
    return found;
  }

  void RunSpan(KernelId first, KernelId end) {
    for (KernelId id = first; id < end;) {
      const Region* region = RegionAt(id);
      if (region == nullptr) {
        RunKernel(id++);
        continue;
      }
      entered_.insert(region);
      const KernelSpan& arm = region->arms[std::min(arm_, region->arms.size() - 1)];
      if (region->kind == RegionKind::kLoop) RunSpan(arm.first, arm.end);
      RunSpan(arm.first, arm.end);
      entered_.erase(region);
      id = region->end();
    }
  }

  const Graph& graph_;
  const std::size_t arm_;
  std::map<TensorId, TensorId> carried_;
  std::map<TensorId, TensorId> chosen_;
  std::set<const Region*> entered_;
  std::map<Place, std::uint64_t> memory_;
  std::uint64_t draws_ = 0;
  std::map<std::string, std::uint64_t> read_;
};

}  // namespace

std::map<std::string, std::uint64_t> Interpret(const Graph& graph, std::size_t arm) {
  return Interpreter(graph, arm).Run();
}

}  // namespace memreuse::reorder
