#include "checker/planners/needed_syncs.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "checker/analysis/events.h"
#include "checker/analysis/interference.h"
#include "checker/analysis/syncs.h"

namespace memreuse {
namespace {

// The accesses to one group's bytes, in one block, that a later one may still have to wait for.
class OpenAccesses {
 public:
  // Appends an edge from each access that `access` must follow.
  void Add(const Access& access, const Analysis& analysis, std::vector<Edge>& edges) {
    if (analysis.flow().BlockOf(access.kernel) != block_) *this = {};
    block_ = analysis.flow().BlockOf(access.kernel);
    const auto follow = [&](const std::vector<Access>& earlier) {
      for (const Access& other : earlier) {
        const std::optional<Edge> required = RequiredOrder(other, access);
        if (required && !Intersect(other.bytes, access.bytes).empty()) edges.push_back(*required);
      }
    };
    follow(changes_);
    if (access.kind == AccessKind::kRead) {
      reads_.push_back(access);
      return;
    }
    follow(reads_);
    const auto covered = [&](const Access& other) {
      return Intersect(other.bytes, access.bytes) == other.bytes;
    };
    std::erase_if(reads_, covered);
    std::erase_if(changes_, covered);
    changes_.push_back(access);
  }

 private:
  std::uint32_t block_ = 0;
  std::vector<Access> reads_;
  std::vector<Access> changes_;
};

std::vector<Edge> UnorderedChanges(const Analysis& analysis, std::span<const Group> groups) {
  if (analysis.order().sequential()) return {};
  // For the storages whose bytes change more than once: a storage that stands for all that overlap
  // it, and its offset among them.
  std::map<TensorId, std::pair<TensorId, Bytes>> watched;
  for (const Access& access : analysis.liveness().accesses) {
    if (access.kind == AccessKind::kUpdate) watched[access.storage] = {access.storage, 0};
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
  std::map<TensorId, OpenAccesses> open;
  std::vector<Edge> edges;
  for (Access access : analysis.liveness().accesses) {
    const auto entry = watched.find(access.storage);
    if (entry == watched.end()) continue;
    const auto [key, offset] = entry->second;
    access.bytes = {access.bytes.begin + offset, access.bytes.end + offset};
    open[key].Add(access, analysis, edges);
  }
  return analysis.order().Unordered(edges);
}

// Drops each edge that an earlier one between the same two streams implies.
std::vector<Sync> FewestSyncs(const Graph& graph, std::vector<Edge> edges) {
  std::ranges::sort(edges,
                    [](Edge a, Edge b) { return std::tie(a.to, b.from) < std::tie(b.to, a.from); });
  const auto queue_of = [&](KernelId kernel) -> StreamId {
    return graph.ordered_by.streams ? graph.kernels[kernel].stream : kernel;
  };
  std::map<std::pair<StreamId, StreamId>, KernelId> latest;
  std::vector<Sync> syncs;
  for (const Edge edge : edges) {
    const auto [known, fresh] =
        latest.try_emplace({queue_of(edge.from), queue_of(edge.to)}, edge.from);
    if (!fresh && known->second >= edge.from) continue;
    known->second = edge.from;
    syncs.push_back({.from = edge.from, .to = edge.to});
  }
  return syncs;
}

}  // namespace

std::vector<Sync> NeededSyncs(const Analysis& analysis, const Plan& plan,
                              std::span<const Group> groups) {
  std::vector<Edge> edges = UnorderedChanges(analysis, groups);
  for (const DataEdge& data : UnsynchronizedDataEdges(analysis, plan)) edges.push_back(data.edge);
  for (const EventReuse& reuse : FindEventReuses(analysis, analysis.graph().syncs)) {
    if (!reuse.certain) edges.push_back({reuse.wait.waiter, reuse.next});
  }
  return FewestSyncs(analysis.graph(), std::move(edges));
}

}  // namespace memreuse
