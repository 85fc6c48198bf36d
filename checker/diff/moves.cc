#include "checker/diff/moves.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "checker/analysis/byte_ranges.h"

namespace memreuse::diff {
namespace {

// One arena of one plan, while one kernel runs.
struct Moment {
  const CheckedPlan& plan;
  ArenaId arena = 0;
  Step step = 0;

  std::int64_t BytesOf(TensorId storage) const {
    const std::optional<Address> address = plan.layout().AddressOf(storage);
    if (!address || address->arena != arena) return 0;
    std::vector<ByteRange> held;
    for (const LiveRange& range : plan.analysis().LiveRangesOf(storage)) {
      if (range.counted && range.steps.first <= step && step < range.steps.end)
        held.push_back(range.bytes);
    }
    return static_cast<std::int64_t>(UnionSize(std::move(held)));
  }

  // The storage's producer if `early`, else the last kernel that needs it.
  KernelId KernelThatHolds(TensorId storage, bool early) const {
    StepRange life;
    for (const LiveRange& range : plan.analysis().LiveRangesOf(storage))
      life = Hull(life, range.steps);
    return static_cast<KernelId>(std::clamp<Step>(early ? life.first : life.end - 1, 0,
                                                  std::ssize(plan.document().graph.kernels) - 1));
  }
  bool HasMade(TensorId storage) const {
    const std::span<const KernelId> producers = plan.analysis().Producers(storage);
    return producers.empty() || producers.front() <= step;
  }
};

ArenaId ArenaWithId(const CheckedPlan& plan, const ArenaState& state) {
  const std::vector<ArenaReport>& arenas = plan.report().arenas;
  return static_cast<ArenaId>(std::ranges::find(arenas, state.id, &ArenaReport::id) -
                              arenas.begin());
}

// By kernel of the new graph.
std::map<KernelId, std::int64_t> BlameKernels(const Moment& before, const Moment& after,
                                              const Matching& matching) {
  std::map<KernelId, std::int64_t> deltas;
  for (TensorId a = 0; a < before.plan.document().graph.tensors.size(); ++a) {
    const TensorId b = matching.tensors.NewOf(a);
    const std::int64_t delta = after.BytesOf(b) - before.BytesOf(a);
    if (delta > 0) deltas[after.KernelThatHolds(b, !before.HasMade(a))] += delta;
    if (delta < 0)
      deltas[matching.kernels.NewOf(before.KernelThatHolds(a, !after.HasMade(b)))] += delta;
  }
  return deltas;
}

}  // namespace

OrderChange ExplainOrder(const CheckedPlan& old_plan, const CheckedPlan& new_plan,
                         const Matching& matching, const PlanDiff& diff) {
  const ArenaDiff& arena = *std::ranges::max_element(
      diff.arenas, {}, [](const ArenaDiff& one) { return std::abs(one.lower_bound_delta_bytes); });
  if (arena.lower_bound_delta_bytes == 0 || !arena.old_arena || !arena.new_arena) return {};
  const bool rose = arena.lower_bound_delta_bytes > 0;
  Moment before{old_plan, ArenaWithId(old_plan, *arena.old_arena)};
  Moment after{new_plan, ArenaWithId(new_plan, *arena.new_arena)};
  const Moment& higher = rose ? after : before;
  const std::vector<Kernel>& kernels = new_plan.document().graph.kernels;
  const auto step = static_cast<KernelId>(std::clamp<Step>(
      higher.plan.usage()[higher.arena].bound_step.value_or(0), 0, std::ssize(kernels) - 1));
  const KernelId peak = rose ? step : matching.kernels.NewOf(step);
  after.step = peak;
  before.step = matching.kernels.OldOf(peak);

  OrderChange change{.arena = arena.id, .peak_kernel = kernels[peak].id};
  for (const auto& [kernel, delta] : BlameKernels(before, after, matching)) {
    const KernelId old_step = matching.kernels.OldOf(kernel);
    if (delta == 0 || (kernel < peak) == (old_step < before.step)) continue;
    change.moves.push_back({{kernels[kernel].id, kernels[kernel].op, kernel},
                            old_step,
                            /*before_peak=*/kernel < peak,
                            delta});
  }
  std::stable_sort(change.moves.begin(), change.moves.end(), [&](const auto& a, const auto& b) {
    return rose ? a.peak_delta_bytes > b.peak_delta_bytes : a.peak_delta_bytes < b.peak_delta_bytes;
  });
  change.move_count = change.moves.size();
  change.moves.resize(std::min(change.moves.size(), kMaxDiffEntries));
  return change;
}

}  // namespace memreuse::diff
