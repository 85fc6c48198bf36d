#include "checker/diff/timeline.h"

#include <algorithm>
#include <utility>

#include "checker/diff/labelled_graph.h"

#include "checker/support/subsequence.h"

namespace memreuse::diff {

Timeline::Timeline(const Graph& old_graph, const Graph& new_graph, const Matching& matching) {
  if (old_graph.kernels.empty() && new_graph.kernels.empty()) {
    TickAtBirths(old_graph, new_graph, matching.tensors);
  } else {
    TickAtKernels(old_graph, new_graph, matching);
  }
}

void Timeline::TickAtKernels(const Graph& old_graph, const Graph& new_graph,
                             const Matching& matching) {
  for (const auto& [a, b] : matching.kernels_in_order) {
    ticks_[kOld].push_back(static_cast<Step>(a));
    ticks_[kNew].push_back(static_cast<Step>(b));
  }
  for (KernelId a = 0; a < old_graph.kernels.size(); ++a) {
    if (!matching.kernels.HasOld(a)) unpaired_[kOld].push_back(a);
  }
  for (KernelId b = 0; b < new_graph.kernels.size(); ++b) {
    if (!matching.kernels.HasNew(b)) unpaired_[kNew].push_back(b);
  }
}

void Timeline::TickAtBirths(const Graph& old_graph, const Graph& new_graph,
                            const Pairing& tensors) {
  std::vector<std::pair<Step, Step>> births;
  for (TensorId a = 0; a < old_graph.tensors.size(); ++a) {
    const Step birth = DeclaredSpan(old_graph.tensors[a]).first;
    if (tensors.HasOld(a)) {
      // Negated, so that of several born at one old step at most one can be in a rising run.
      births.emplace_back(birth, -DeclaredSpan(new_graph.tensors[tensors.NewOf(a)]).first);
    } else {
      unpaired_[kOld].push_back(birth);
    }
  }
  for (TensorId b = 0; b < new_graph.tensors.size(); ++b) {
    if (!tensors.HasNew(b)) unpaired_[kNew].push_back(DeclaredSpan(new_graph.tensors[b]).first);
  }
  for (std::vector<Step>& steps : unpaired_) std::sort(steps.begin(), steps.end());
  std::sort(births.begin(), births.end());
  std::vector<Step> new_births;
  new_births.reserve(births.size());
  for (const auto& birth : births) new_births.push_back(-birth.second);
  for (const std::size_t index : LongestIncreasingSubsequence(new_births)) {
    ticks_[kOld].push_back(births[index].first);
    ticks_[kNew].push_back(new_births[index]);
  }
}

std::int64_t Timeline::TimeOf(Side side, Step step) const {
  const std::vector<Step>& ticks = ticks_[side];
  const auto next = std::lower_bound(ticks.begin(), ticks.end(), step);
  return 2 * (next - ticks.begin()) + (next != ticks.end() && *next == step);
}

bool Timeline::IsUnpaired(Side side, Step step) const {
  return std::binary_search(unpaired_[side].begin(), unpaired_[side].end(), step);
}

StepRange Timeline::Across(Side side, Step step) const {
  const std::vector<Step>& here = ticks_[side];
  const std::vector<Step>& there = ticks_[1 - side];
  const std::int64_t time = TimeOf(side, step);
  const auto next = static_cast<std::size_t>(time / 2);
  const auto at = [](Step moment) { return StepRange{moment, moment + 1}; };
  if (time % 2 == 1) return at(there[next]);
  if (there.empty()) return at(step);
  if (next == 0) return at(there[0] - 1);
  if (next == there.size()) return at(there.back() + 1);
  if (there[next - 1] + 1 == there[next]) return {there[next - 1], there[next] + 1};
  return at(std::min(there[next - 1] + (step - here[next - 1]), there[next] - 1));
}

}  // namespace memreuse::diff
