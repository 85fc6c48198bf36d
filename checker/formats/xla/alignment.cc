#include "checker/formats/xla/alignment.h"

#include <algorithm>
#include <set>

namespace memreuse::xla {
namespace {

constexpr Bytes kMaxHostOrGpuAlignment = 256;
constexpr Bytes kTpuAlignment = Bytes{16} << 10;
constexpr Bytes kMaxAlignment = Bytes{64} << 10;

// One gap below a round offset may be a hole. An alignment that a back end is known for needs
// fewer.
std::ptrdiff_t GapsNeededFor(Bytes alignment) {
  return alignment <= kMaxHostOrGpuAlignment ? 1 : alignment == kTpuAlignment ? 2 : 3;
}

}  // namespace

Bytes InferAlignment(const Assignment& assignment, const Allocation& allocation) {
  Bytes bits = kMaxAlignment;
  std::set<Bytes> boundaries;
  std::set<Bytes> ends;
  for (const TensorId id : allocation.values) {
    const Value& value = assignment.values[id];
    bits |= value.offset;
    if (value.size == 0) continue;
    if (value.offset > 0) boundaries.insert(value.offset);
    ends.insert(value.offset + value.size);
  }
  if (boundaries.empty()) return 1;
  const Bytes alignment = bits & ~(bits - 1);
  if (allocation.size == RoundUp(*ends.rbegin(), alignment)) boundaries.insert(allocation.size);
  // Where a value ends at a boundary, its size alone explains it.
  const std::ptrdiff_t gaps =
      std::ranges::count_if(boundaries, [&](Bytes boundary) { return !ends.contains(boundary); });
  return gaps >= GapsNeededFor(alignment) ? alignment : 1;
}

}  // namespace memreuse::xla
