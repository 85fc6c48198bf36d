// Whether everything fits: workspaces in slots, tensors in arenas, arenas in memories and budgets.
#include <fmt/core.h>

#include "checker/rules/families.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

std::string SlotName(const WorkspaceSlot& slot) {
  const std::string name = fmt::format("workspace slot {}", slot.index);
  return slot.stream ? fmt::format("{} of stream {}", name, *slot.stream) : name;
}

Finding PastTheEnd(const CheckContext& context, const std::string& what, ArenaId arena,
                   ByteRange bytes) {
  const Bytes size = context.layout.ArenaSize(arena);
  return {.message = fmt::format("{} lies at {}, {} past the end of arena {}, whose size is {}",
                                 what, RangeText(bytes), FormatCount(bytes.end - size, "byte"),
                                 context.ArenaName(arena), FormatNumber(size)),
          .arena = context.plan.arenas[arena].id,
          .bytes = bytes,
          .fix = fmt::format("raise the arena's size to {}, or place it lower",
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
            fmt::format("{} has {}, but kernel {} needs {} there for {}", SlotName(slot),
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
    const Bytes reserved = context.layout.ReservedSize(id);
    if (!address || reserved == 0 ||
        address->offset + reserved <= context.layout.ArenaSize(address->arena))
      continue;
    if (!context.graph.tensors[id].IsStorage() || context.graph.tensors[id].uncounted) continue;
    findings.Add(Rule::kOutOfBounds, [&] {
      const std::string name = context.TensorName(id);
      Finding finding = PastTheEnd(
          context, reserved > context.graph.tensors[id].size ? "the reservation for " + name : name,
          address->arena, {address->offset, address->offset + reserved});
      Finding about = context.About(id, "", "");
      finding.tensors = std::move(about.tensors);
      finding.kernels = std::move(about.kernels);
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
    return Finding{
        .message = fmt::format(
            "arena {} takes {}, which is {} more than its {} of {}", context.ArenaName(arena),
            FormatCount(size, "byte"), FormatNumber(size - *limit),
            rule == Rule::kOverBudget ? "budget" : "capacity", FormatNumber(*limit)),
        .arena = context.plan.arenas[arena].id,
        .bytes = ByteRange{*limit, size},
        .fix = bound <= *limit ? fmt::format("the lower bound is {}, so a tighter plan may fit; "
                                             "try `memreuse plan --capacity {}`",
                                             FormatCount(bound, "byte"), *limit)
                               : fmt::format("no plan of these tensors can fit, as the lower bound "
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
        .message =
            fmt::format("the tensors of arena {} meet its {} of {}, but with kernel scratch "
                        "and its own records, {} needs {}",
                        context.ArenaName(0), name, FormatNumber(*limit),
                        Printable(runtime->target), FormatCount(runtime->arena_bytes, "byte")),
        .arena = context.plan.arenas[0].id,
        .bytes = ByteRange{*limit, runtime->arena_bytes},
        .fix = fmt::format("give --target, so that the {} holds for the whole arena", name)};
  });
}

}  // namespace

void CheckSizes(const CheckContext& context, Findings& findings) {
  CheckBounds(context, findings);
  CheckSlots(context, findings);
  for (ArenaId arena = 0; arena < context.plan.arenas.size(); ++arena) {
    CheckLimit(context, arena, Rule::kOverCapacity, context.plan.arenas[arena].capacity, findings);
    CheckLimit(context, arena, Rule::kOverBudget, context.BudgetOf(arena), findings);
  }
  CheckRuntimeLimit(context, "capacity", context.plan.arenas[0].capacity, findings);
  CheckRuntimeLimit(context, "budget", context.BudgetOf(0), findings);
}

}  // namespace memreuse
