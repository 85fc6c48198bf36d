#include "checker/planners/needed_syncs.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "checker/analysis/change_pairs.h"
#include "checker/analysis/events.h"
#include "checker/analysis/interference.h"
#include "checker/analysis/syncs.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

std::vector<Edge> UnorderedChanges(const Path& path, std::span<const Group> groups) {
  if (path.order->sequential()) return {};
  // For the storages whose bytes change more than once: a storage that stands for all that overlap
  // it, and its offset among them.
  std::map<TensorId, std::pair<TensorId, Bytes>> watched;
  for (const Access& access : path.accesses) {
    if (access.kind == AccessKind::kUpdate || !path.listed())
      watched[access.storage] = {access.storage, 0};
  }
  for (const Group& group : groups) {
    const Member* first = nullptr;
    Bytes end = 0;
    for (const Member& member : group.members) {
      if (first != nullptr && member.offset < end) {
        watched[first->storage] = {first->storage, 0};
        watched[member.storage] = {first->storage, member.offset - first->offset};
      } else {
        first = &member;
      }
      end = std::max(end, member.offset + member.size);
    }
  }
  std::vector<Access> accesses;
  for (Access access : path.accesses) {
    const auto entry = watched.find(access.storage);
    if (entry == watched.end()) continue;
    const auto [key, offset] = entry->second;
    access.storage = key;
    access.bytes = {access.bytes.begin + offset, access.bytes.end + offset};
    accesses.push_back(access);
  }
  RadixSort(accesses, [](const Access& access) { return access.storage; });
  std::vector<Edge> edges;
  const ChangePairs::Visit add = [&](const Access& change, const Access& other) {
    const std::optional<Edge> required = RequiredOrder(change, other);
    if (required && path.Judges(*required)) edges.push_back(*required);
    return true;
  };
  ChangePairs pairs(*path.order, KernelTree::Listing::kNearest, path.accesses.size());
  std::vector<const Access*> group;
  for (const Access& access : accesses) {
    if (!group.empty() &&
        (access.storage != group[0]->storage ||
         path.order->BlockStart(access.kernel) != path.order->BlockStart(group[0]->kernel))) {
      pairs.ForEachUnordered(group, add);
      group.clear();
    }
    group.push_back(&access);
  }
  pairs.ForEachUnordered(group, add);
  return path.order->Unordered(edges);
}

// Drops each edge that an earlier one between the same two streams implies.
std::vector<KernelPair> FewestPairs(const Graph& graph, const Path& path, std::vector<Edge> edges) {
  std::ranges::sort(edges,
                    [](Edge a, Edge b) { return std::tie(a.to, b.from) < std::tie(b.to, a.from); });
  const auto queue_of = [&](KernelId position) -> StreamId {
    return graph.ordered_by.streams ? graph.kernels[path.KernelAt(position)].stream : position;
  };
  std::map<std::pair<StreamId, StreamId>, KernelId> latest;
  std::vector<KernelPair> pairs;
  for (const Edge edge : edges) {
    const auto [known, fresh] =
        latest.try_emplace({queue_of(edge.from), queue_of(edge.to)}, edge.from);
    if (!fresh && known->second >= edge.from) continue;
    known->second = edge.from;
    pairs.push_back(path.PairOf(edge));
  }
  return pairs;
}

}  // namespace

std::vector<Sync> NeededSyncs(const Analysis& analysis, std::span<const Group> groups) {
  std::vector<Sync> syncs;
  std::set<std::tuple<KernelId, KernelId, bool>> added;
  const auto add = [&](const KernelPair& pair) {
    for (const Sync& sync : SyncsToOrder(analysis.flow(), pair)) {
      if (added.emplace(sync.from, sync.to, sync.next_trip).second) syncs.push_back(sync);
    }
  };
  const std::vector<EventReuse> reuses = FindEventReuses(analysis, analysis.graph().syncs);
  for (const Path& path : analysis.paths()) {
    std::vector<Edge> edges = UnorderedChanges(path, groups);
    for (const DataEdge& data : path.unbacked_edges) edges.push_back(data.edge);
    for (const EventReuse& reuse : reuses) {
      if (!reuse.certain && analysis.paths().size() == 1)
        edges.push_back({reuse.unordered.first, reuse.unordered.second});
    }
    std::ranges::for_each(FewestPairs(analysis.graph(), path, std::move(edges)), add);
  }
  for (const EventReuse& reuse : reuses) {
    if (!reuse.certain && analysis.paths().size() > 1) add(reuse.unordered);
  }
  return syncs;
}

}  // namespace memreuse
