#include "checker/rules/free_offset.h"

#include <algorithm>
#include <numeric>

#include "checker/analysis/byte_ranges.h"
#include "checker/analysis/interference.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::uint64_t kMaxFreeOffsetWork = 40'000'000;

// Past kMaxNumber it no longer matters by how much.
Bytes CommonMultiple(Bytes a, Bytes b) {
  Bytes multiple = 0;
  const bool overflow = __builtin_mul_overflow(a / std::gcd(a, b), b, &multiple);
  return overflow ? kMaxNumber + 1 : std::min(multiple, kMaxNumber + 1);
}

}  // namespace

FreeOffsets::Move FreeOffsets::For(TensorId storage) {
  if (context_.trial) return {};
  if (mobilities_.empty()) FindMobilities();
  const Message name = context_.TensorName(storage);
  const std::optional<Address> address = context_.layout.AddressOf(storage);
  if (!address || mobilities_[storage].tied) {
    return {.advice = Say("move {}, with the tensors that are tied to it, to other bytes", name)};
  }
  const std::optional<Bytes> offset = Lowest(storage, *address);
  if (!offset) {
    return {.advice = Say("no free bytes for {} fit the arena's limit; `memreuse fix` moves "
                          "other tensors too",
                          name)};
  }
  const Message move = Say("move {} to offset {}", name, *offset);
  const Bytes end = *offset + mobilities_[storage].reach;
  if (end <= context_.layout.ArenaSize(address->arena))
    return {offset, true, move + ", which is free"};
  if (context_.plan.arenas[address->arena].size) {
    return {std::nullopt, true, Say("{}, and raise the arena's size to {}", move, end)};
  }
  return {offset, true, Say("{}, which grows the arena to {}", move, FormatCount(end, "byte"))};
}

std::optional<Bytes> FreeOffsets::Lowest(TensorId storage, Address address) {
  std::vector<ByteRange> taken;
  if (!Exhausted()) AddLiveTogether(storage, address.arena, taken);
  if (!context_.analysis.order().sequential()) AddUnordered(storage, address.arena, taken);
  // Without barriers, only bytes that nothing else has are sure to be free.
  if (Exhausted() || context_.analysis.paths().size() > 1)
    taken = {{0, context_.layout.HighestEnd(address.arena)}};

  const Arena& arena = context_.plan.arenas[address.arena];
  const Tensor& tensor = context_.graph.tensors[storage];
  // Moving by a multiple of every alignment keeps each view as well aligned as it is.
  const Bytes stride = CommonMultiple(arena.alignment, mobilities_[storage].alignment);
  const bool aligned = address.offset % CommonMultiple(arena.alignment, tensor.alignment) == 0;
  const Bytes phase = aligned ? address.offset % stride : 0;
  Bytes offset = phase;
  for (const ByteRange range : Merged(std::move(taken))) {
    if (range.begin >= offset + tensor.size) break;
    if (range.end > offset) offset = RoundUp(range.end - phase, stride) + phase;
  }
  const Bytes limit = std::min(arena.capacity.value_or(kMaxNumber),
                               context_.BudgetOf(address.arena).value_or(kMaxNumber));
  if (offset + mobilities_[storage].reach > limit) return std::nullopt;
  return offset;
}

void FreeOffsets::FindMobilities() {
  const Graph& graph = context_.graph;
  mobilities_.resize(graph.tensors.size());
  const auto of = [this](TensorId id) -> Mobility& {
    return mobilities_[context_.analysis.aliases().WindowOf(id).root];
  };
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    if (const Bytes reach = context_.layout.Reach(id); reach > 0) {
      of(id).reach =
          std::max(of(id).reach, context_.analysis.aliases().WindowOf(id).bytes.begin + reach);
    }
    if (graph.tensors[id].alignment == 1) continue;
    of(id).alignment = CommonMultiple(of(id).alignment, graph.tensors[id].alignment);
  }
  for (const auto* groups : {&graph.contiguous, &graph.same_address}) {
    for (const std::vector<TensorId>& group : *groups) {
      for (const TensorId member : group) of(member).tied |= group.size() > 1;
    }
  }
  for (const Region& region : graph.regions) {
    for (const Carry& carry : region.carries) of(carry.from).tied = of(carry.to).tied = true;
  }
}

void FreeOffsets::AddLiveTogether(TensorId storage, ArenaId arena, std::vector<ByteRange>& taken) {
  const std::span<const LiveRange> own = context_.analysis.LiveRangesOf(storage);
  const std::vector<LiveRange>& all = context_.analysis.liveness().live_ranges;
  work_ += all.size() * own.size();
  if (Exhausted()) return;
  for (const LiveRange& other : all) {
    const auto meets = [&](const LiveRange& mine) { return LiveTogether(mine, other); };
    if (other.storage == storage || std::ranges::none_of(own, meets)) continue;
    const Extent extent = context_.ExtentOf(other.storage, other.bytes);
    if (extent.space == arena) taken.push_back(extent.bytes);
  }
  constexpr std::uint64_t kSortingCost = 8;
  work_ += taken.size() * kSortingCost;
}

void FreeOffsets::AddUnordered(TensorId storage, ArenaId arena, std::vector<ByteRange>& taken) {
  if (Exhausted()) return;
  const std::vector<Access>& all = context_.analysis.liveness().accesses;
  const Order& order = context_.analysis.order();
  std::vector<Access> own;
  for (const Access& access : all) {
    if (access.storage == storage) own.push_back(access);
  }
  for (const Access& other : all) {
    const auto races = [&](const Access& mine) { return Races(mine, other, order, &work_); };
    if (other.storage != storage && std::ranges::any_of(own, races)) {
      const Extent extent = context_.ExtentOf(other.storage, other.bytes);
      if (extent.space == arena) taken.push_back(extent.bytes);
    }
    work_ += 1 + own.size();
    if (Exhausted()) return;
  }
}

bool FreeOffsets::Exhausted() const { return work_ > kMaxFreeOffsetWork; }

}  // namespace memreuse
