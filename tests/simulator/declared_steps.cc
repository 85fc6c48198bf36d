#include "tests/simulator/declared_steps.h"

#include <algorithm>
#include <set>
#include <vector>

#include "tests/simulator/places.h"

namespace memreuse::simulator {
namespace {

class DeclaredSteps {
 public:
  explicit DeclaredSteps(const Document& document) : graph_(document.graph), places_(document) {}

  bool AreUnverified() const {
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      const Tensor& tensor = graph_.tensors[id];
      if (tensor.size == 0 || tensor.container) continue;
      if (tensor.live ? IsUsedOutside(id) && CanShareBytes(id) : IsReusedInput(id)) return true;
    }
    return false;
  }

 private:
  bool Outlasts(TensorId id) const {
    return graph_.tensors[id].MustSurvive() || Lists(graph_.outputs, id);
  }

  bool CanShareBytes(TensorId id) const {
    for (const TensorId base : places_.Lineage(id)) {
      if (!graph_.tensors[base].IsStorage()) continue;
      if (places_.InPlan(base) || places_.CarriedTo(base)) return true;
      for (const Region& region : graph_.regions) {
        if (std::ranges::count(region.carries, base, &Carry::to) > 0) return true;
      }
    }
    return false;
  }

  // With no kernels, the run is as long as the declared steps make it.
  StepRange WholeRun() const {
    StepRange run = {0, std::ssize(graph_.kernels)};
    for (const Tensor& tensor : graph_.tensors) {
      if (!graph_.kernels.empty() || !tensor.live) continue;
      for (const StepRange& steps : *tensor.live) {
        run = {std::min(run.first, steps.first), std::max(run.end, steps.end)};
      }
    }
    return run;
  }

  // Whether the loop reads the tensor, and no trip gives it a new value.
  bool Rereads(const Region& loop, TensorId id) const {
    TensorId root = id;
    while (graph_.tensors[root].alias) root = graph_.tensors[root].alias->of;
    bool reads = false;
    for (KernelId kernel = loop.first(); kernel < loop.end(); ++kernel) {
      if (Lists(graph_.kernels[kernel].outputs, root)) return false;
      reads |= Lists(graph_.kernels[kernel].inputs, id);
    }
    return reads && std::ranges::count(loop.carries, root, &Carry::to) == 0;
  }

  std::set<Step> StepsOfUse(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    std::set<Step> steps;
    for (KernelId step = 0; step < graph_.kernels.size(); ++step) {
      const Kernel& kernel = graph_.kernels[step];
      const bool writes = (tensor.IsStorage() || tensor.IsRef()) && Lists(kernel.outputs, id);
      if (writes || Lists(kernel.inputs, id) || Lists(kernel.workspaces, id)) steps.insert(step);
    }
    for (const Region& region : graph_.regions) {
      if (region.kind != RegionKind::kLoop || !Rereads(region, id)) continue;
      for (KernelId step = region.first(); step < region.end(); ++step) steps.insert(step);
    }
    if (Outlasts(id)) steps.insert(WholeRun().end - 1);
    return steps;
  }

  bool IsUsedOutside(TensorId id) const {
    const auto outside = [&](Step step) { return !IsDeclaredAt(graph_.tensors[id], step); };
    const Step first = WholeRun().first;
    if (graph_.tensors[id].InPlaceAtStart() && outside(first) && outside(first - 1)) return true;
    return std::ranges::any_of(StepsOfUse(id), outside);
  }

  static bool AreZeroed(const Tensor& tensor, ByteRange bytes) {
    return tensor.zeroed && std::ranges::any_of(*tensor.zeroed, [&](ByteRange zeros) {
             return Intersect(zeros, bytes) == bytes;
           });
  }

  bool IsReusedInput(TensorId id) const {
    const Tensor& input = graph_.tensors[id];
    if (!graph_.kernels.empty() || input.kind != TensorKind::kInput || Outlasts(id)) return false;
    const Place place = *places_.Of(id);
    bool reused = false;
    for (TensorId other = 0; other < graph_.tensors.size(); ++other) {
      const Tensor& tensor = graph_.tensors[other];
      if (!tensor.live || tensor.live->empty()) continue;
      const Place theirs = *places_.Of(other);
      const ByteRange both = Intersect({place.offset, place.offset + input.size},
                                       {theirs.offset, theirs.offset + tensor.size});
      const Bytes shared = both.size();
      if (theirs.space != place.space || shared == 0) continue;
      const bool is_view_of_it = places_.AnchorOf(other) == id;
      // A view of all of it declares its steps for it.
      if (is_view_of_it && shared == input.size) return false;
      reused |=
          !is_view_of_it && !AreZeroed(input, {both.begin - place.offset, both.end - place.offset});
    }
    return reused;
  }

  const Graph& graph_;
  const Places places_;
};

}  // namespace

bool IsDeclaredAt(const Tensor& tensor, Step step) {
  return std::ranges::any_of(*tensor.live, [step](const StepRange& steps) {
    return steps.first <= step && step < steps.end;
  });
}

bool DeclaredStepsAreUnverified(const Document& document) {
  return DeclaredSteps(document).AreUnverified();
}

}  // namespace memreuse::simulator
