#include "checker/formats/pte/arenas.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace memreuse::pte {
namespace {

constexpr Bytes kDefaultAlignment = 16;
// Up to here an alignment costs little, so it is kept even if it may be chance.
constexpr Bytes kCheapAlignment = 64;
constexpr Bytes kLargestAlignment = 64 << 10;

struct Boundaries {
  std::vector<Bytes> starts;
  std::vector<Bytes> ends = {0};
};

// The widest gap between a start and the nearest end below it, which only alignment explains.
Bytes WidestGap(Boundaries& arena) {
  std::ranges::sort(arena.ends);
  Bytes widest = 0;
  for (const Bytes start : arena.starts) {
    widest = std::max(widest, start - *std::prev(std::ranges::upper_bound(arena.ends, start)));
  }
  return widest;
}

Bytes AlignmentOf(Boundaries arena, Bytes size) {
  if (arena.starts.empty()) return kDefaultAlignment;
  Bytes common = kLargestAlignment;
  for (const Bytes start : arena.starts) common = std::gcd(common, start);
  if (common <= kDefaultAlignment) return common;
  arena.starts.push_back(size);
  common = std::max(kDefaultAlignment, std::gcd(common, size));
  return std::min(common, std::max(kCheapAlignment, std::bit_ceil(WidestGap(arena) + 1)));
}

}  // namespace

Bytes PaddingOf(const Method& method) {
  Bytes padding = 0;
  for (const Instruction& call : method.instructions) {
    if (call.kind != InstructionKind::kDelegate) continue;
    padding = std::max(padding, ArenaPadding(call.name));
  }
  return padding;
}

std::vector<Bytes> AlignmentsOf(const Method& method) {
  std::vector<Boundaries> arenas(method.memory_sizes.size());
  for (const Value& value : method.values) {
    if (!value.tensor) continue;
    const TensorValue& tensor = *value.tensor;
    // An offset that is itself a fault says nothing of what was asked for.
    if (!tensor.allocation || tensor.allocation->offset % tensor.Alignment() != 0) continue;
    Boundaries& arena = arenas[tensor.allocation->memory - 1];
    arena.starts.push_back(tensor.allocation->offset);
    arena.ends.push_back(tensor.allocation->offset + tensor.size);
  }
  const Bytes padding = PaddingOf(method);
  std::vector<Bytes> alignments;
  alignments.reserve(arenas.size());
  for (std::size_t i = 0; i < arenas.size(); ++i) {
    const Bytes size = method.memory_sizes[i];
    alignments.push_back(AlignmentOf(std::move(arenas[i]), size - std::min(size, padding)));
  }
  return alignments;
}

}  // namespace memreuse::pte
