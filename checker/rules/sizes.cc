// Whether everything fits: workspaces in slots, tensors in arenas, arenas in memories and budgets.
#include <fmt/core.h>

#include "checker/model/text.h"
#include "checker/rules/families.h"

namespace memreuse {
namespace {

std::string SlotName(const WorkspaceSlot& slot) {
  const std::string name = fmt::format("workspace slot {}", slot.index);
  return slot.stream ? fmt::format("{} of stream {}", name, *slot.stream) : name;
}

Finding PastTheEnd(const Subject& subject, const std::string& what, ArenaId arena,
                   ByteRange bytes) {
  const Bytes size = subject.layout.ArenaSize(arena);
  return {.message = fmt::format("{} lies at {}, {} past the end of arena {}, whose size is {}",
                                 what, RangeText(bytes), Counted(bytes.end - size, "byte"),
                                 subject.ArenaName(arena), Grouped(size)),
          .arena = subject.plan.arenas[arena].id,
          .bytes = bytes,
          .fix = fmt::format("raise the arena's size to {}, or place it lower",
                             Grouped(subject.layout.HighestEnd(arena)))};
}

void CheckSlots(const Subject& subject, Findings& findings) {
  const std::vector<WorkspaceSlot>& slots = subject.plan.workspace_slots;
  const std::vector<Tensor>& tensors = subject.graph.tensors;
  std::vector<std::optional<TensorId>> largest(slots.size());
  for (TensorId id = 0; id < tensors.size() && !slots.empty(); ++id) {
    const WorkspaceSlot* slot = subject.layout.SlotOf(id);
    if (slot == nullptr) continue;
    std::optional<TensorId>& so_far = largest[slot - slots.data()];
    if (!so_far || tensors[id].size > tensors[*so_far].size) so_far = id;
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const WorkspaceSlot& slot = slots[i];
    const Bytes needed = largest[i] ? tensors[*largest[i]].size : 0;
    if (needed > slot.size) {
      findings.Add(Rule::kWorkspaceTooSmall, [&] {
        return subject.About(
            *largest[i],
            fmt::format("{} has {}, but kernel {} needs {} there for {}", SlotName(slot),
                        Counted(slot.size, "byte"),
                        subject.KernelName(subject.analysis.Producers(*largest[i]).front()),
                        Grouped(needed), subject.TensorName(*largest[i])),
            "make the slot " + Counted(needed, "byte"));
      });
    }
    // A workspace that is itself out of bounds has its own finding.
    const Bytes size = subject.layout.ArenaSize(slot.arena);
    if (slot.size > 0 && slot.offset + slot.size > size &&
        (needed == 0 || slot.offset + needed <= size)) {
      findings.Add(Rule::kOutOfBounds, [&] {
        return PastTheEnd(subject, SlotName(slot), slot.arena,
                          {slot.offset, slot.offset + slot.size});
      });
    }
  }
}

void CheckBounds(const Subject& subject, Findings& findings) {
  for (TensorId id = 0; id < subject.graph.tensors.size(); ++id) {
    const std::optional<Address> address = subject.layout.AddressOf(id);
    const Bytes reserved = subject.layout.ReservedSize(id);
    if (!address || reserved == 0 ||
        address->offset + reserved <= subject.layout.ArenaSize(address->arena))
      continue;
    if (!subject.graph.tensors[id].IsStorage() || subject.graph.tensors[id].uncounted) continue;
    findings.Add(Rule::kOutOfBounds, [&] {
      const std::string name = subject.TensorName(id);
      Finding finding = PastTheEnd(
          subject, reserved > subject.graph.tensors[id].size ? "the reservation for " + name : name,
          address->arena, {address->offset, address->offset + reserved});
      Finding about = subject.About(id, "", "");
      finding.tensors = std::move(about.tensors);
      finding.kernels = std::move(about.kernels);
      return finding;
    });
  }
}

void CheckLimit(const Subject& subject, ArenaId arena, Rule rule, std::optional<Bytes> limit,
                Findings& findings) {
  const Bytes size = subject.layout.ArenaSize(arena);
  if (!limit || size <= *limit) return;
  findings.Add(rule, [&] {
    const Bytes bound = subject.usage[arena].lower_bound;
    return Finding{
        .message =
            fmt::format("arena {} takes {}, which is {} more than its {} of {}",
                        subject.ArenaName(arena), Counted(size, "byte"), Grouped(size - *limit),
                        rule == Rule::kOverBudget ? "budget" : "capacity", Grouped(*limit)),
        .arena = subject.plan.arenas[arena].id,
        .bytes = ByteRange{*limit, size},
        .fix = bound <= *limit ? fmt::format("the lower bound is {}, so a tighter plan may fit; "
                                             "try `memreuse plan --capacity {}`",
                                             Counted(bound, "byte"), *limit)
                               : fmt::format("no plan of these tensors can fit, as the lower bound "
                                             "is {}; shrink those at the "
                                             "peak, or move some to another arena",
                                             Counted(bound, "byte"))};
  });
}

// The first arena's size may leave out what the runtime adds to it.
void CheckRuntimeLimit(const Subject& subject, std::string_view name, std::optional<Bytes> limit,
                       Findings& findings) {
  const std::optional<RuntimeArena>& runtime = subject.plan.runtime;
  const Bytes size = subject.layout.ArenaSize(0);
  if (!runtime || !limit || size > *limit || runtime->arena_bytes <= *limit) return;
  findings.Add(Rule::kUnverified, [&] {
    return Finding{
        .message = fmt::format("the tensors of arena {} meet its {} of {}, but with kernel scratch "
                               "and its own records, {} needs {}",
                               subject.ArenaName(0), name, Grouped(*limit),
                               Printable(runtime->target), Counted(runtime->arena_bytes, "byte")),
        .arena = subject.plan.arenas[0].id,
        .bytes = ByteRange{*limit, runtime->arena_bytes},
        .fix = fmt::format("give --target, so that the {} holds for the whole arena", name)};
  });
}

}  // namespace

void CheckSizes(const Subject& subject, Findings& findings) {
  CheckBounds(subject, findings);
  CheckSlots(subject, findings);
  for (ArenaId arena = 0; arena < subject.plan.arenas.size(); ++arena) {
    CheckLimit(subject, arena, Rule::kOverCapacity, subject.plan.arenas[arena].capacity, findings);
    CheckLimit(subject, arena, Rule::kOverBudget, subject.BudgetOf(arena), findings);
  }
  CheckRuntimeLimit(subject, "capacity", subject.plan.arenas[0].capacity, findings);
  CheckRuntimeLimit(subject, "budget", subject.BudgetOf(0), findings);
}

}  // namespace memreuse
