// Whether everything fits: workspaces in slots, tensors in arenas, arenas in memories and budgets.
#include <algorithm>

#include "checker/rules/findings.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

Message SlotName(const WorkspaceSlot& slot) {
  const Message name = Say("workspace slot {}", slot.index);
  return slot.stream ? Say("{} of stream {}", name, *slot.stream) : name;
}

Finding PastTheEnd(const CheckContext& context, const Message& what, ArenaId arena,
                   ByteRange bytes) {
  const Bytes size = context.layout.ArenaSize(arena);
  return {.message = Say("{} lies at {}, {} past the end of arena {}, whose size is {}", what,
                         RangeText(bytes), FormatCount(bytes.end - size, "byte"),
                         context.ArenaName(arena), FormatNumber(size)),
          .arena = context.plan.arenas[arena].id,
          .bytes = bytes,
          .fix = Say("raise the arena's size to {}, or place it lower",
                     FormatNumber(context.layout.HighestEnd(arena)))};
}

void CheckSlots(const CheckContext& context, Findings& findings) {
  const std::vector<WorkspaceSlot>& slots = context.plan.workspace_slots;
  const std::vector<Tensor>& tensors = context.graph.tensors;
  std::vector<std::optional<TensorId>> largest(slots.size());
  for (TensorId id = 0; id < tensors.size() && !slots.empty(); ++id) {
    const WorkspaceSlot* slot = context.layout.SlotOf(id);
    if (slot == nullptr) continue;
    std::optional<TensorId>& so_far = largest[slot - slots.data()];
    if (!so_far || tensors[id].size > tensors[*so_far].size) so_far = id;
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const WorkspaceSlot& slot = slots[i];
    const Bytes needed = largest[i] ? tensors[*largest[i]].size : 0;
    if (needed > slot.size) {
      findings.Add(Rule::kWorkspaceTooSmall, [&] {
        return context.About(
            *largest[i],
            Say("{} has {}, but kernel {} needs {} there for {}", SlotName(slot),
                FormatCount(slot.size, "byte"),
                context.KernelName(context.analysis.Producers(*largest[i]).front()),
                FormatNumber(needed), context.TensorName(*largest[i])),
            "make the slot " + FormatCount(needed, "byte"));
      });
    }
    // A workspace that is itself out of bounds has its own finding.
    const Bytes size = context.layout.ArenaSize(slot.arena);
    if (slot.size > 0 && slot.offset + slot.size > size &&
        (needed == 0 || slot.offset + needed <= size)) {
      findings.Add(Rule::kOutOfBounds, [&] {
        return PastTheEnd(context, SlotName(slot), slot.arena,
                          {slot.offset, slot.offset + slot.size});
      });
    }
  }
}

void CheckBounds(const CheckContext& context, Findings& findings) {
  for (TensorId id = 0; id < context.graph.tensors.size(); ++id) {
    const std::optional<Address> address = context.layout.AddressOf(id);
    const Bytes reach = context.layout.Reach(id);
    if (!address || reach == 0) continue;
    const Bytes size = context.layout.ArenaSize(address->arena);
    if (address->offset + reach <= size) continue;
    findings.Add(Rule::kOutOfBounds, [&] {
      const Tensor& tensor = context.graph.tensors[id];
      const Bytes reserved = context.layout.ReservedSize(id);
      Message what = context.TensorName(id);
      if (tensor.over_read > 0 && (reach > reserved || !tensor.IsStorage())) {
        what += Say(", with the {} that its readers may load past its end,",
                    FormatCount(tensor.over_read, "byte"));
      } else if (reserved > tensor.size) {
        what = "the reservation for " + what;
      }
      Finding finding =
          PastTheEnd(context, what, address->arena, {address->offset, address->offset + reach});
      Finding about = context.About(id, "", "");
      finding.tensor_ids = std::move(about.tensor_ids);
      finding.kernel_ids = std::move(about.kernel_ids);
      return finding;
    });
  }
}

void CheckLimit(const CheckContext& context, ArenaId arena, Rule rule, std::optional<Bytes> limit,
                Findings& findings) {
  const Bytes size = context.layout.ArenaSize(arena);
  if (!limit || size <= *limit) return;
  findings.Add(rule, [&] {
    const Bytes bound = context.usage[arena].lower_bound;
    const std::optional<RuntimeArena>& runtime = context.plan.runtime;
    const Message target =
        runtime && runtime->arena_bytes == size ? " --target " + Printable(runtime->target) : "";
    return Finding{
        .message =
            Say("arena {} takes {}, which is {} more than its {} of {}", context.ArenaName(arena),
                FormatCount(size, "byte"), FormatNumber(size - *limit),
                rule == Rule::kOverBudget ? "budget" : "capacity", FormatNumber(*limit)),
        .arena = context.plan.arenas[arena].id,
        .bytes = ByteRange{*limit, size},
        .fix = bound <= *limit ? Say("the lower bound is {}, so a tighter plan may fit; "
                                     "try `memreuse plan --capacity {}{}`",
                                     FormatCount(bound, "byte"), *limit, target)
                               : Say("no plan of these tensors can fit, as the lower bound "
                                     "is {}; shrink those at the "
                                     "peak, or move some to another arena",
                                     FormatCount(bound, "byte"))};
  });
}

// The first arena's size may leave out what the runtime adds to it.
void CheckRuntimeLimit(const CheckContext& context, std::string_view name,
                       std::optional<Bytes> limit, Findings& findings) {
  const std::optional<RuntimeArena>& runtime = context.plan.runtime;
  const Bytes size = context.layout.ArenaSize(0);
  if (!runtime || !limit || size > *limit || runtime->arena_bytes <= *limit) return;
  findings.Add(Rule::kUnverified, [&] {
    return Finding{
        .message = Say("the tensors of arena {} meet its {} of {}, but with kernel scratch "
                       "and its own records, {} needs {}",
                       context.ArenaName(0), name, FormatNumber(*limit), Printable(runtime->target),
                       FormatCount(runtime->arena_bytes, "byte")),
        .arena = context.plan.arenas[0].id,
        .bytes = ByteRange{*limit, runtime->arena_bytes},
        .fix = Say("give --target, so that the {} holds for the whole arena", name)};
  });
}

void CheckTotalBudget(const CheckContext& context, Findings& findings) {
  if (!context.options.total_budget) return;
  const Bytes budget = *context.options.total_budget;
  Bytes total = 0;
  Bytes bound = 0;
  for (ArenaId arena = 0; arena < context.plan.arenas.size(); ++arena) {
    total = std::min(total + context.layout.ArenaSize(arena), Bytes{1} << 63);
    bound = std::min(bound + context.usage[arena].lower_bound, Bytes{1} << 63);
  }
  if (total <= budget) {
    const Bytes others = total - context.layout.ArenaSize(0);
    return CheckRuntimeLimit(context, "share of the total budget", budget - others, findings);
  }
  findings.Add(Rule::kOverBudget, [&] {
    return Finding{
        .message =
            Say("the arenas take {} together, which is {} more than the total budget of {}",
                FormatCount(total, "byte"), FormatNumber(total - budget), FormatNumber(budget)),
        .fix = Say(
            bound <= budget
                ? "their lower bounds add up to {}, so a tighter plan may fit; try `memreuse plan`"
                : "their lower bounds add up to {}, so no plan that keeps each tensor in its arena "
                  "can fit; shrink those at the peaks",
            FormatCount(bound, "byte"))};
  });
}

void CheckSizes(const CheckContext& context, Findings& findings) {
  CheckBounds(context, findings);
  CheckSlots(context, findings);
  for (ArenaId arena = 0; arena < context.plan.arenas.size(); ++arena) {
    CheckLimit(context, arena, Rule::kOverCapacity, context.plan.arenas[arena].capacity, findings);
    CheckLimit(context, arena, Rule::kOverBudget, context.BudgetOf(arena), findings);
  }
  CheckRuntimeLimit(context, "capacity", context.plan.arenas[0].capacity, findings);
  CheckRuntimeLimit(context, "budget", context.BudgetOf(0), findings);
  CheckTotalBudget(context, findings);
}

}  // namespace

RuleDefinition WorkspaceTooSmallRule() {
  return {.rule = Rule::kWorkspaceTooSmall,
          .summary = "a workspace slot is smaller than its largest user",
          .explanation =
              "Each kernel's i-th workspace starts at slot i, unless it is placed itself. The slot "
              "has to hold the largest of them. The report's slot maxima give the sizes needed.",
          .example = R"({"graph": {
  "tensors": [{"id": "small", "size": 64}, {"id": "large", "size": 256}],
  "kernels": [{"id": "conv1", "workspaces": ["small"]}, {"id": "conv2", "workspaces": ["large"]}]},
 "plan": {"placements": [], "workspace_slots": [{"index": 0, "offset": 0, "size": 64}]}})",
          .check = CheckSizes};
}

RuleDefinition OutOfBoundsRule() {
  return {.rule = Rule::kOutOfBounds,
          .summary = "something ends past its arena's size",
          .explanation =
              "A tensor with its \"over_read\", a reservation or a workspace slot ends beyond the "
              "\"size\" that the plan "
              "allocates for its arena.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"arenas": [{"id": "main", "size": 64}], "placements": [{"tensor": "a", "offset": 16}]}})"};
}

RuleDefinition OverCapacityRule() {
  return {.rule = Rule::kOverCapacity,
          .summary = "an arena is larger than its memory",
          .explanation =
              "The arena's size, declared or taken from its highest end, exceeds its \"capacity\". "
              "The finding says whether the lower bound leaves room for a plan that fits.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"arenas": [{"id": "sram", "capacity": 48}], "placements": [{"tensor": "a", "offset": 0}]}})"};
}

RuleDefinition OverBudgetRule() {
  return {.rule = Rule::kOverBudget,
          .summary = "an arena is larger than its budget",
          .explanation =
              "The arena's size exceeds a --budget, or the sum of the arenas exceeds the "
              "--total-budget. A budget without an arena's id or name applies to "
              "each arena that has none of its own.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 2048}],
  "kernels": [{"id": "make", "outputs": ["a"]}], "outputs": ["a"]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})",
          .budget = "1KiB"};
}

}  // namespace memreuse
