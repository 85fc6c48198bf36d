#include "checker/rules/loop_assumptions.h"

#include <utility>

#include "checker/analysis/order.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"

namespace memreuse {
namespace {

// `relax(loop)` returns whether it changed the loop.
template <typename Relax>
bool FailsWhenRelaxed(Document& document, Relax relax) {
  std::vector<Region> regions = document.graph.regions;
  bool changed = false;
  for (Region& region : regions) changed |= region.kind == RegionKind::kLoop && relax(region);
  if (!changed) return false;
  // Loops that cannot be judged count as failing, as the pass is not known to hold for them.
  bool fails = true;
  document.graph.regions.swap(regions);
  try {
    fails = !CheckTrial(document, 0).report.passed;
  } catch (const InputError&) {
  }
  document.graph.regions.swap(regions);
  return fails;
}

}  // namespace

std::vector<std::string> LoopAssumptions(Document& document) {
  std::vector<std::string> sentences;
  if (!IsOneQueue(document.graph) &&
      FailsWhenRelaxed(document, [](Region& loop) { return std::exchange(loop.barrier, false); })) {
    sentences.emplace_back(
        "Entering or leaving a loop, and each new trip, waits for all streams. Where the code has "
        "no such barrier, give the loop \"barrier\": false.");
  }
  if (FailsWhenRelaxed(document,
                       [](Region& loop) { return !std::exchange(loop.optional, true); })) {
    sentences.emplace_back(
        "Each loop runs at least once. Where one may not, give it \"optional\": true.");
  }
  return sentences;
}

}  // namespace memreuse
