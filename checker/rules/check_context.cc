#include "checker/rules/check_context.h"

#include <algorithm>

#include "checker/model/arena_identity.h"
#include "checker/support/text.h"

namespace memreuse {

std::size_t CheckContext::MaxClashPairs() const {
  return std::max<std::size_t>(trial ? 1 : 200'000, options.max_findings);
}

std::uint64_t CheckContext::MaxClashWork() const {
  constexpr std::uint64_t kMaxWork = 20'000'000;
  constexpr std::uint64_t kTrialWorkPerPair = 400;
  return trial ? std::min(kMaxWork, kTrialWorkPerPair * MaxClashPairs()) : kMaxWork;
}

Extent CheckContext::ExtentOf(TensorId storage, ByteRange bytes) const {
  const std::optional<Address> address = layout.AddressOf(storage);
  if (!address) {
    const OutsidePlace place =
        layout.TiedPlaceOf(storage).value_or(OutsidePlace{layout.AnchorOf(storage)});
    return {static_cast<std::uint32_t>(plan.arenas.size()) + place.space,
            {place.offset + bytes.begin, place.offset + bytes.end}};
  }
  return {address->arena, {address->offset + bytes.begin, address->offset + bytes.end}};
}

std::vector<bool> CheckContext::SharedStorages() const {
  std::vector<bool> shared(graph.tensors.size());
  for (TensorId id = 0; id < shared.size(); ++id) {
    shared[id] = !graph.tensors[id].unchecked && (layout.AddressOf(id) || layout.TiedPlaceOf(id));
  }
  for (const Region& region : graph.regions) {
    for (const Carry& carry : region.carries) shared[carry.from] = shared[carry.to] = true;
  }
  return shared;
}

bool CheckContext::LacksPlace(TensorId id) const {
  if (layout.AddressOf(id)) return false;
  const Tensor& anchor = graph.tensors[layout.AnchorOf(id)];
  return anchor.IsStorage() && !anchor.external && !anchor.InPlaceAtStart();
}

std::optional<Bytes> CheckContext::BudgetOf(ArenaId arena) const {
  std::optional<Bytes> own;
  std::optional<Bytes> general;
  for (const Budget& budget : options.budgets) {
    if (budget.arena &&
        !ArenaKey{plan.arenas[arena].id, plan.arenas[arena].name}.IsCalled(*budget.arena))
      continue;
    std::optional<Bytes>& least = budget.arena ? own : general;
    least = std::min(least.value_or(budget.size), budget.size);
  }
  return own ? own : general;
}

Message CheckContext::TensorName(TensorId id) const { return Message::Name(graph.tensors[id].id); }
Message CheckContext::KernelName(KernelId id) const { return Message::Name(graph.kernels[id].id); }
Message CheckContext::ArenaName(ArenaId id) const { return Message::Name(plan.arenas[id].id); }

Message CheckContext::AddressText(Address address) const {
  return Say("offset {} of arena {}", address.offset, ArenaName(address.arena));
}

Finding CheckContext::About(TensorId id, Message message, Message fix) const {
  Finding finding = {.message = std::move(message), .tensor_ids = {id}, .fix = std::move(fix)};
  if (const auto producers = analysis.Producers(id); !producers.empty()) {
    finding.kernel_ids = {producers.front()};
  }
  if (const std::optional<Address> address = layout.AddressOf(id)) {
    finding.arena = plan.arenas[address->arena].id;
    finding.bytes = {address->offset, address->offset + graph.tensors[id].Span()};
  }
  return finding;
}

Message RangeText(ByteRange bytes) { return Say("[{}, {})", bytes.begin, bytes.end); }
Message RangeText(StepRange steps) { return Say("[{}, {})", steps.first, steps.end); }

}  // namespace memreuse
