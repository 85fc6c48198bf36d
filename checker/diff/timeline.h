// A clock that two plans share. Its ticks are the kernels that are in both and kept their order, or
// without kernels the births of such tensors. So a tensor that spans an inserted layer lives for
// more steps, but is not longer-lived.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "checker/diff/matching.h"

namespace memreuse::diff {

enum Side : std::uint8_t { kOld, kNew };

class Timeline {
 public:
  Timeline(const Graph& old_graph, const Graph& new_graph, const Matching& matching);

  // 2i + 1 at tick i, and 2i for the steps just before it.
  std::int64_t TimeOf(Side side, Step step) const;
  // Whether what happens at `step` is in this plan only.
  bool IsUnpaired(Side side, Step step) const;
  // The moment of the other plan that answers to `step`: one step, or the two that it falls
  // between.
  StepRange Across(Side side, Step step) const;

 private:
  void TickAtKernels(const Graph& old_graph, const Graph& new_graph, const Matching& matching);
  void TickAtBirths(const Graph& old_graph, const Graph& new_graph, const Pairing& tensors);

  std::array<std::vector<Step>, 2> ticks_;
  std::array<std::vector<Step>, 2> unpaired_;  // Rising.
};

}  // namespace memreuse::diff
