#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "checker/analysis/events.h"
#include "checker/analysis/hints.h"
#include "checker/analysis/syncs.h"
#include "checker/model/limits.h"
#include "checker/planners/graph_engine/block_plan.h"
#include "checker/planners/graph_engine/fills.h"
#include "checker/planners/graph_engine/ring.h"
#include "checker/planners/graph_engine/translation.h"
#include "checker/planners/planner.h"
#include "checker/planners/refused_keys.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace ge {
namespace {

struct Pool {
  Bytes size = 0;
  ArenaId arena = 0;
  std::vector<Fill> fills;  // By consumer, then slot.
};

// Each batch has pools of its own, which lie over those of the others.
using Pools = std::map<std::pair<Batch, std::uint64_t>, Pool>;

GroupId PooledGroup(const Problem& problem, KernelId fill) {
  return problem.Find(problem.graph().kernels[fill].outputs.front()).value_or(Position()).group;
}

Pools GatherPools(const Problem& problem) {
  const Graph& graph = problem.graph();
  std::map<TensorId, std::pair<KernelId, PoolHint>> pooled;
  for (KernelId id = 0; id < graph.kernels.size(); ++id) {
    if (const auto hint = HintsOf(graph.kernels[id]).buffer_pool) {
      pooled.emplace(graph.kernels[id].outputs.front(), std::pair(id, *hint));
    }
  }
  const std::vector<Batch> batches = BatchesOf(problem.analysis());
  Pools pools;
  for (KernelId consumer = 0; consumer < graph.kernels.size(); ++consumer) {
    for (const TensorId input : graph.kernels[consumer].inputs) {
      const auto entry = pooled.find(input);
      if (entry == pooled.end()) continue;
      const auto [fill, hint] = entry->second;
      const Group& group = problem.groups()[PooledGroup(problem, fill)];
      Pool& pool = pools.try_emplace({batches[consumer], hint.id}, Pool{hint.size, group.arena})
                       .first->second;
      if (pool.size != hint.size || pool.arena != group.arena) {
        throw InputError("kernel " + Quote(graph.kernels[fill].id),
                         fmt::format("it gives buffer pool {} another {} than kernel {} does",
                                     hint.id, pool.size != hint.size ? "size" : "arena",
                                     Quote(graph.kernels[pool.fills.front().kernel].id)));
      }
      const Bytes slack = SuitsAnyBlock(group) ? 0 : group.alignment - 1;
      pool.fills.push_back({fill, consumer, Up(group.size + slack) + 2 * kGrain});
    }
  }
  return pools;
}

std::optional<PlanResult> RefuseSmallPools(const Graph& graph, const Pools& pools) {
  PlanResult result{.status = PlanStatus::kTooLarge};
  for (const auto& [key, pool] : pools) {
    const Bytes least = LeastPoolSize(pool.fills);
    if (least <= pool.size) continue;
    std::map<KernelId, Bytes> needs;
    for (const Fill& fill : pool.fills) needs[fill.consumer] += fill.slot;
    const KernelId consumer =
        std::ranges::max_element(needs, {}, [](const auto& need) { return need.second; })->first;
    if (!result.reason.empty()) result.reason += '\n';
    result.reason += fmt::format(
        "Buffer pool {} has {}, but needs {} to hold what kernel {} reads, with guards.",
        key.second, FormatCount(pool.size, "byte"), FormatNumber(least),
        Quote(graph.kernels[consumer].id));
    for (const Fill& fill : pool.fills) {
      if (fill.consumer != consumer) continue;
      result.tensors.push_back(graph.tensors[graph.kernels[fill.kernel].outputs.front()].id);
    }
  }
  return result.reason.empty() ? std::nullopt : std::optional(std::move(result));
}

// Each fill sinks to just behind the last kernel that it waits for; all else keeps its order.
std::vector<KernelId> SinkFills(std::size_t kernel_count, const RingOrder& ring) {
  std::vector<Edge> edges = ring.assumed;
  for (const Sync& sync : ring.syncs) edges.push_back({sync.from, sync.to});
  std::vector<std::size_t> awaited(kernel_count);
  for (const Edge edge : edges) ++awaited[edge.to];
  const FlatLists<KernelId> waiters(kernel_count, [&](auto add) {
    for (const Edge edge : edges) add(edge.from, edge.to);
  });
  std::vector<KernelId> order;
  for (KernelId reached = 0; reached < kernel_count; ++reached) {
    if (awaited[reached] > 0) continue;
    order.push_back(reached);
    for (std::size_t i = order.size() - 1; i < order.size(); ++i) {
      for (const KernelId waiter : waiters[order[i]]) {
        if (--awaited[waiter] == 0 && waiter < reached) order.push_back(waiter);
      }
    }
  }
  return order;
}

// Relists the kernels and adds the ring's syncs, with events that nothing else in the document has.
void ImposeOrder(Document& document, Pools& pools, RingOrder ring,
                 std::vector<std::string>& notes) {
  const std::vector<KernelId> order = SinkFills(document.graph.kernels.size(), ring);
  std::vector<Sync>& syncs = document.plan.syncs;
  const std::size_t kept = syncs.size();
  std::set<std::uint64_t> taken;
  for (const Sync& sync : AllSyncs(document.graph, document.plan)) {
    if (sync.event) taken.insert(*sync.event);
  }
  syncs.insert(syncs.end(), ring.syncs.begin(), ring.syncs.end());
  const std::vector<KernelId> renumbered = Relist(document, order);
  for (auto& [key, pool] : pools) {
    for (Fill& fill : pool.fills) fill.kernel = renumbered[fill.kernel];
  }
  for (Edge& edge : ring.assumed) edge = {renumbered[edge.from], renumbered[edge.to]};
  for (const Edge edge : Analysis(document).order().Unordered(ring.assumed))
    syncs.push_back({edge.from, edge.to, ring.next_event++});

  // The ring's ids are upstream's. They stay, unless they are taken or turn out to be unsafe.
  std::vector<std::uint64_t> events;
  for (std::uint64_t event = 0; events.size() < ring.next_event; ++event) {
    if (!taken.contains(event)) events.push_back(event);
  }
  for (Sync& sync : std::span(syncs).subspan(kept)) {
    if (sync.event) sync.event = events[*sync.event];
  }
  NumberEvents(Analysis(document), document.plan, syncs.size());
  std::set<std::uint64_t> used;
  for (const Sync& sync : std::span(syncs).subspan(kept)) {
    if (sync.event) used.insert(*sync.event);
  }
  notes.push_back(fmt::format("The buffer pools need {} and {}.",
                              FormatCount(syncs.size() - kept, "sync"),
                              FormatCount(used.size(), "event id")));
  if (!std::ranges::is_sorted(order)) {
    notes.emplace_back(
        "The graph changed: fills that wait for a consumer are now listed after it.");
  }
}

void PlacePools(const Problem& problem, const Pools& pools, BlockPlan& plan) {
  const std::vector<Bytes> blocks_end = plan.totals;
  std::map<std::pair<Batch, ArenaId>, Bytes> cursors;
  for (const auto& [key, pool] : pools) {
    const Bytes base = Up(blocks_end[pool.arena]) + kGrain;
    Bytes& cursor = cursors.try_emplace({key.first, pool.arena}, base).first->second;
    for (const Fill& fill : pool.fills) {
      const GroupId group = PooledGroup(problem, fill.kernel);
      plan.offsets[group] = problem.groups()[group].Align(cursor + fill.offset);
    }
    cursor += Up(pool.size) + kGrain;
    if (cursor > kMaxTotalBytes) throw InputError("", "the buffer pools take more than 2^62 bytes");
    plan.totals[pool.arena] = std::max(plan.totals[pool.arena], cursor);
  }
}

// The document with its copies, and without the syncs of an earlier ring.
Document PrepareFills(const Document& input, std::vector<std::string>& notes) {
  for (const Tensor& tensor : input.graph.tensors) {
    if (!tensor.live) continue;
    throw InputError("tensor " + Quote(tensor.id),
                     "its declared `live` steps would be wrong once buffer-pool moves kernels");
  }
  const Problem problem(input);
  Document document = problem.document();
  document.plan.syncs = input.plan.syncs;
  const auto is_fill = [&](KernelId id) {
    return HintsOf(input.graph.kernels[id]).buffer_pool.has_value();
  };
  std::erase_if(document.plan.syncs,
                [&](const Sync& sync) { return is_fill(sync.from) || is_fill(sync.to); });
  if (const std::size_t copies = InsertCopies(problem, document); copies > 0) {
    notes.push_back(fmt::format("The graph changed: added {} out of the pools.",
                                FormatCount(copies, "copy kernel")));
  }
  return document;
}

PlanResult PlanBufferPools(const Document& input, const PlanOptions& options) {
  RefuseKeysThatChangeLifetimes(input);
  if (std::ranges::none_of(input.graph.kernels,
                           [](const Kernel& k) { return HintsOf(k).buffer_pool.has_value(); })) {
    PlanResult result = PlanWithBlocks(input, Grading::kBetterOfBoth, options);
    result.notes.emplace_back("No kernel has attrs.buffer_pool, so this is hybrid's plan.");
    return result;
  }
  std::vector<std::string> notes;
  Document document = PrepareFills(input, notes);
  Pools pools;
  RingOrder ring;
  {
    const Problem copied(document);
    pools = GatherPools(copied);
    if (auto refusal = RefuseSmallPools(copied.graph(), pools)) return std::move(*refusal);
    for (auto& [key, pool] : pools)
      AllocateRing(pool.fills, pool.size, copied.analysis().flow(), ring);
  }
  ImposeOrder(document, pools, std::move(ring), notes);

  const Problem problem(std::move(document), kProblemOptions);
  BlockPlan plan = PlaceInBlocks(problem, Grading::kBetterOfBoth, true, options);
  if (options.cancelled()) return CancelledResult();
  PlacePools(problem, pools, plan);
  plan.notes.insert(plan.notes.begin(), notes.begin(), notes.end());
  return CompletePlan(problem, std::move(plan));
}

}  // namespace
}  // namespace ge

Planner BufferPoolPlanner() {
  return {.name = "buffer-pool",
          .summary = "GraphEngine: prefetches in rings with added syncs, all else as hybrid",
          .pads = true,
          .plan = ge::PlanBufferPools};
}

}  // namespace memreuse
