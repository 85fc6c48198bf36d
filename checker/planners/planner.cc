#include "checker/planners/planner.h"

#include <algorithm>
#include <array>

namespace memreuse {

Planner BumpPlanner();
Planner FirstFitPlanner();
Planner WicPlanner();
Planner BestFitPlanner();
Planner BinaryBlockPlanner();
Planner MaxBlockPlanner();
Planner HybridPlanner();
Planner BufferPoolPlanner();
Planner TightPlanner();

std::string_view PlanStatusName(PlanStatus status) {
  static constexpr std::array<std::string_view, 5> kNames = {"planned", "too-large", "cannot-fit",
                                                             "timed-out", "graph-fault"};
  return kNames[static_cast<std::size_t>(status)];
}

std::span<const Planner> Planners() {
  static const std::array planners = {
      BumpPlanner(),    FirstFitPlanner(),    WicPlanner(),
      BestFitPlanner(), BinaryBlockPlanner(), MaxBlockPlanner(),
      HybridPlanner(),  BufferPoolPlanner(),  TightPlanner(),
  };
  return planners;
}

const Planner* FindPlanner(std::string_view name) {
  for (const Planner& planner : Planners()) {
    if (planner.name == name) return &planner;
  }
  return nullptr;
}

const Planner& DefaultPlanner() { return *FindPlanner("tight"); }

}  // namespace memreuse
