#include "server/api/plan_hash.h"

#include <initializer_list>

namespace memreuse::api {
namespace {

// The finaliser of SplitMix64, folded over the words.
std::uint64_t MixWords(std::initializer_list<std::uint64_t> words) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) {
    hash += word + 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    hash ^= hash >> 31;
  }
  return hash;
}

}  // namespace

std::uint64_t HashPlan(const CheckedPlan& plan) {
  // A sum, so that the order of a file's lists does not count.
  std::uint64_t sum = 0;
  const std::vector<Tensor>& tensors = plan.document().graph.tensors;
  const std::vector<ArenaReport>& arenas = plan.report().arenas;
  for (const ArenaReport& arena : arenas) sum += MixWords({arena.size});
  for (TensorId id = 0; id < tensors.size(); ++id) {
    const std::optional<Address> address = plan.layout().AddressOf(id);
    if (!address) continue;
    const std::span<const LiveRange> live_ranges = plan.analysis().LiveRangesOf(id);
    const std::uint64_t first_step = live_ranges.empty() ? 0 : live_ranges.front().steps.first;
    sum += MixWords({arenas[address->arena].size, address->offset, tensors[id].size, first_step});
  }
  for (const Sync& sync : plan.document().plan.syncs)
    sum += sync.next_trip ? MixWords({sync.from, sync.to, 1}) : MixWords({sync.from, sync.to});
  for (const std::vector<KernelId>& group : plan.document().plan.fused) {
    if (!group.empty()) sum += MixWords({group.front(), group.back(), 2});
  }
  return sum;
}

}  // namespace memreuse::api
