// Kernels that the plan runs as one. They keep their ids and steps: a group's accesses are its
// first member's, what one member needs live is live through all, and each edge leads from a
// group's last member to another's first.
#pragma once

#include <vector>

#include "checker/analysis/control_flow.h"
#include "checker/analysis/liveness.h"
#include "checker/model/document.h"

namespace memreuse {

class Analysis;

class Fusion {
 public:
  // Throws InputError unless each group is consecutive kernels of one stream and region.
  Fusion(const Graph& graph, const ControlFlow& flow, const Plan& plan);

  bool empty() const { return groups_.empty(); }
  bool IsFused(Step step) const {
    return step >= 0 && step < std::ssize(groups_) && groups_[step].end > 0;
  }
  // The steps of its group, or its own.
  StepRange GroupOf(Step step) const {
    return IsFused(step) ? groups_[step] : StepRange{step, step + 1};
  }
  KernelId FirstOf(KernelId kernel) const { return static_cast<KernelId>(GroupOf(kernel).first); }

 private:
  std::vector<StepRange> groups_;  // By kernel, if any is fused.
};

// By tensor: the storages that one group makes, and that only it uses, under any name. Empty if
// nothing is fused.
std::vector<bool> FindUnstored(const Analysis& analysis);

// Turns the liveness of the separate kernels into that of the groups, in no particular order.
void FuseLiveness(const Analysis& analysis, Liveness& liveness);

}  // namespace memreuse
