// Warnings about bytes that the graph or the plan could do without. Each has a threshold, so that a
// good plan is quiet; the reference entries state them.
#include <algorithm>

#include "checker/analysis/in_place.h"
#include "checker/rules/findings.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr Bytes kLeastWaste = 1024;
constexpr Bytes kUnreadPeakFraction = 4;    // A quarter of the peak.
constexpr Bytes kIdlePeakFraction = 4;      // A quarter.
constexpr Bytes kInPlacePeakFraction = 20;  // A twentieth.
constexpr Step kLeastIdleKernels = 8;

bool IsWorthSaving(Bytes bytes, const ArenaUsage& usage, Bytes peak_fraction) {
  return bytes >= kLeastWaste && bytes >= usage.peak_live / peak_fraction;
}

// How a storage is used, under any of its names.
struct StorageUse {
  bool needed = false;  // Something reads it, or it has to outlast the run or declared steps.
  bool declared = false;
  Step last_before_peak = -1;
  Step first_from_peak = 0;
};

std::vector<StorageUse> FindStorageUses(const CheckContext& context) {
  std::vector<StorageUse> uses(context.graph.tensors.size(),
                               {.first_from_peak = std::ssize(context.graph.kernels)});
  for (const Access& access : context.analysis.liveness().accesses) {
    const std::optional<Address> address = context.layout.AddressOf(access.storage);
    if (!address) continue;
    StorageUse& use = uses[access.storage];
    // A fused kernel's reads of its own results are not among the accesses.
    use.needed = use.needed || access.kind != AccessKind::kWrite ||
                 !context.analysis.Readers(access.storage).empty();
    if (access.kernel < context.usage[address->arena].peak_step) {
      use.last_before_peak = access.kernel;
    } else {
      use.first_from_peak = std::min<Step>(use.first_from_peak, access.kernel);
    }
  }
  for (const LiveRange& live_range : context.analysis.liveness().live_ranges) {
    StorageUse& use = uses[live_range.storage];
    use.declared = use.declared || live_range.declared;
    use.needed = use.needed || live_range.declared || live_range.zeroed ||
                 live_range.via != live_range.storage ||
                 context.analysis.IsGraphOutput(live_range.via);
  }
  return uses;
}

void CheckUnused(const CheckContext& context, TensorId id, const ArenaUsage& usage,
                 Findings& findings) {
  const Tensor& tensor = context.graph.tensors[id];
  const std::span<const KernelId> producers = context.analysis.Producers(id);
  const bool stands_for_others = tensor.container || (tensor.live && !tensor.live->empty());
  if (stands_for_others || context.analysis.IsWorkspace(id)) return;
  if (producers.empty() ? tensor.InPlaceAtStart() && tensor.size < kLeastWaste
                        : !IsWorthSaving(tensor.size, usage, kUnreadPeakFraction)) {
    return;
  }
  findings.Add(Rule::kUnusedTensor, [&] {
    const Message what = Say("{} ({})", context.TensorName(id), FormatCount(tensor.size, "byte"));
    if (producers.empty()) {
      return context.About(id, what + " has a place in the plan, but nothing uses it",
                           "leave it out of the graph and the plan");
    }
    return context.About(
        id,
        Say("kernel {} writes {}, but nothing reads it", context.KernelName(producers.front()),
            what),
        "use a form of the kernel without that output, or list it in the graph's outputs");
  });
}

void CheckIdle(const CheckContext& context, TensorId id, const StorageUse& use,
               const ArenaUsage& usage, Findings& findings) {
  const Step idle = use.first_from_peak - use.last_before_peak - 1;
  if (idle < kLeastIdleKernels || use.declared || use.first_from_peak == usage.peak_step) return;
  const Tensor& tensor = context.graph.tensors[id];
  const auto holds_peak = [&](const LiveRange& live_range) {
    return !live_range.zeroed && live_range.steps.first <= usage.peak_step &&
           usage.peak_step < live_range.steps.end &&
           IsWorthSaving(live_range.bytes.size(), usage, kIdlePeakFraction);
  };
  if (tensor.MustSurvive() || std::ranges::none_of(context.analysis.LiveRangesOf(id), holds_peak))
    return;
  findings.Add(Rule::kIdleAtPeak, [&] {
    const StepRange steps = {use.last_before_peak + 1, use.first_from_peak};
    Finding finding = context.About(
        id,
        Say("{} ({}) is held across the peak of {}, though none of the {} kernels at steps "
            "{} uses it",
            context.TensorName(id), FormatCount(tensor.size, "byte"),
            FormatCount(usage.peak_live, "byte"), idle, RangeText(steps)),
        "produce it later or use it sooner, recompute it, or keep it in another memory meanwhile");
    finding.steps = steps;
    return finding;
  });
}

// Whether the plan could take the option as it stands, without a new sync.
bool OtherUsesComeFirst(const CheckContext& context, const InPlaceOption& option) {
  const Order& order = context.analysis.order();
  if (context.analysis.paths().size() > 1) return context.analysis.sequential();
  return order.sequential() ||
         std::ranges::all_of(context.analysis.liveness().accesses, [&](const Access& access) {
           return access.storage != option.storage || access.kernel >= option.step ||
                  order.Before(access.kernel, static_cast<KernelId>(option.step));
         });
}

void CheckMissedInPlace(const CheckContext& context, Findings& findings) {
  if (std::ranges::all_of(context.usage, [](const ArenaUsage& usage) {
        return usage.lower_bound == usage.peak_live;
      }))
    return;
  std::optional<TensorId> reported;
  for (const InPlaceOption& option : FindInPlaceOptions(context.analysis)) {
    const std::optional<Address> output = context.layout.AddressOf(option.output);
    const std::optional<Address> input = context.layout.AddressOf(option.input);
    if (!option.proven || option.loose || !output || !input || output->arena != input->arena ||
        reported == option.output)
      continue;
    const ArenaUsage& usage = context.usage[output->arena];
    const auto in_place_on = [&](TensorId other) {
      return context.layout.AddressOf(other) == output;
    };
    if (option.step != usage.peak_step || usage.lower_bound == usage.peak_live ||
        !IsWorthSaving(option.covered.size(), usage, kInPlacePeakFraction) ||
        std::ranges::any_of(context.graph.tensors[option.output].may_overwrite, in_place_on) ||
        !OtherUsesComeFirst(context, option)) {
      continue;
    }
    reported = option.output;
    findings.Add(Rule::kMissedInPlace, [&] {
      const Message name = context.TensorName(option.output);
      Finding finding = context.About(
          option.output,
          Say("{} may overwrite {}, which dies there, but the plan keeps them apart: that "
              "costs {} at the peak",
              name, context.TensorName(option.input), FormatCount(option.covered.size(), "byte")),
          Say("give {} and {} one offset", name, context.TensorName(option.input)));
      finding.tensor_ids.push_back(option.input);
      finding.steps = {option.step, option.step + 1};
      return finding;
    });
  }
}

void CheckWaste(const CheckContext& context, Findings& findings) {
  const std::vector<StorageUse> uses = FindStorageUses(context);
  for (TensorId id = 0; id < uses.size(); ++id) {
    const std::optional<Address> address = context.layout.AddressOf(id);
    const Tensor& tensor = context.graph.tensors[id];
    if (!address || !tensor.IsStorage() || tensor.size == 0) continue;
    const ArenaUsage& usage = context.usage[address->arena];
    if (uses[id].needed) {
      CheckIdle(context, id, uses[id], usage, findings);
    } else if (!context.graph.kernels.empty() || tensor.live) {
      CheckUnused(context, id, usage, findings);
    }
  }
  CheckMissedInPlace(context, findings);
}

}  // namespace

RuleDefinition UnusedTensorRule() {
  return {.rule = Rule::kUnusedTensor,
          .summary = "a tensor takes space and is never used",
          .explanation =
              "A placed intermediate that no kernel touches; a placed input, constant or state of "
              "1 KiB or more that none reads; or an unread output of at least 1 KiB and a quarter "
              "of the peak.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "stale", "size": 4096}],
  "kernels": [{"id": "make", "outputs": ["a"]}], "outputs": ["a"]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "stale", "offset": 64}]}})",
          .check = CheckWaste,
          .stage = Stage::kIfSafe};
}

RuleDefinition IdleAtPeakRule() {
  return {.rule = Rule::kIdleAtPeak,
          .summary = "a large tensor is held idle across the peak",
          .explanation =
              "A tensor of at least 1 KiB and a quarter of the peak is live through eight or more "
              "kernels in a row that do not use it, and the peak is among them. Another schedule, "
              "or recomputing it, would lower the bound itself.",
          .example = R"({"graph": {
  "tensors": [{"id": "early", "size": 4096}, {"id": "t", "size": 4096}],
  "kernels": [{"id": "make", "outputs": ["early"]}, {"id": "k1", "workspaces": ["t"]},
              {"id": "k2"}, {"id": "k3"}, {"id": "k4"}, {"id": "k5"}, {"id": "k6"}, {"id": "k7"},
              {"id": "k8"}, {"id": "use", "inputs": ["early"]}]},
 "plan": {"placements": [{"tensor": "early", "offset": 0}, {"tensor": "t", "offset": 4096}]}})",
          .stage = Stage::kIfSafe};
}

RuleDefinition MissedInPlaceRule() {
  return {.rule = Rule::kMissedInPlace,
          .summary = "an in-place permission at the peak is not used",
          .explanation =
              "At the peak, an output may overwrite an input that dies there, but the plan gives "
              "it other bytes. It is reported if that costs at least 1 KiB and a twentieth of the "
              "peak, and the lower bound is below the peak.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 4096}, {"id": "b", "size": 4096, "may_overwrite": ["a"]}],
  "kernels": [{"id": "conv", "outputs": ["a"]}, {"id": "relu", "inputs": ["a"], "outputs": ["b"]}],
  "outputs": ["b"]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 4096}]}})",
          .stage = Stage::kIfSafe};
}

}  // namespace memreuse
