// Happens-before among kernels: whether one has surely finished when another starts.
//
// Kernels are covered by chains (the streams, or under a parallel executor paths of data edges) and
// each has a vector clock over them, which shares with others what it can: see clocks.h. A question
// is then one look-up. Where the clocks would outgrow their memory allowance, the graph is
// `wide()`: a single question is a search, and AreOrdered() answers many at once, 512 sources to a
// pass of the edges.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "checker/analysis/clocks.h"
#include "checker/analysis/control_flow.h"
#include "checker/model/document.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

struct Edge {
  KernelId from = 0;
  KernelId to = 0;
};

// Whether all kernels run one by one, whatever the syncs and regions.
bool IsOneQueue(const Graph& graph);

// May be used from many threads.
class Order {
 public:
  // At most. A small graph gets less.
  static constexpr std::size_t kClockAllowanceBytes = std::size_t{320} << 20;

  // `edges` point forwards, and add to what the streams and the regions order.
  Order(const Graph& graph, const ControlFlow& flow, std::span<const Edge> edges,
        std::size_t clock_allowance_bytes = kClockAllowanceBytes);
  // The same for any sequence of the graph's kernels, which are then named by their positions in
  // it. `kernels` is empty for the listed one.
  Order(const Graph& graph, std::span<const KernelId> kernels, std::vector<KernelId> block_starts,
        std::span<const Edge> edges, std::size_t clock_allowance_bytes = kClockAllowanceBytes);

  // Whether `a` is listed before `b`, and no execution runs them together or the other way round.
  // Adds to `*work` the edges that it had to search, which is none unless wide().
  bool Before(KernelId a, KernelId b, std::uint64_t* work = nullptr) const;
  // Before() in constant time. If wide(), it may miss an ordering, but it invents none.
  bool SurelyBefore(KernelId a, KernelId b) const;
  // Before() for each question.
  std::vector<bool> AreOrdered(std::span<const Edge> questions) const;
  // The items for whose edge Before() is false, in their order.
  template <typename Item, typename EdgeOf = std::identity>
  std::vector<Item> Unordered(const std::vector<Item>& items, EdgeOf edge_of = {}) const {
    std::vector<Edge> questions;
    questions.reserve(items.size());
    for (const Item& item : items) questions.push_back(std::invoke(edge_of, item));
    const std::vector<bool> ordered = AreOrdered(questions);
    std::vector<Item> unordered;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!ordered[i]) unordered.push_back(items[i]);
    }
    return unordered;
  }

  // Whether the listed order is the only one.
  bool sequential() const { return sequential_; }
  bool wide() const { return wide_; }
  KernelId BlockStart(KernelId kernel) const { return block_starts_[kernel]; }
  // Within a block, the kernels of one chain run in the listed order.
  std::uint32_t ChainOf(KernelId kernel) const { return chain_of_[kernel]; }
  std::uint32_t chain_count() const { return chain_count_; }
  // The kernels of its own block that it waits for directly.
  std::span<const KernelId> Predecessors(KernelId kernel) const { return predecessors_[kernel]; }

 private:
  void ChainByStream(const Graph& graph, std::span<const KernelId> kernels);
  void ChainByPath();
  void ListPredecessors(bool by_stream, std::span<const Edge> edges);
  bool BuildClocks(bool choose_chains, std::size_t allowance_bytes);
  void AnswerByPass(std::span<const Edge> questions, std::span<const std::uint32_t> chosen,
                    std::vector<bool>& answers) const;
  bool PlainlyBefore(KernelId a, KernelId b) const;
  bool Search(KernelId a, KernelId b, std::uint64_t* work) const;

  std::vector<KernelId> block_starts_;
  FlatLists<KernelId> predecessors_;
  std::vector<std::uint32_t> chain_of_;
  std::uint32_t chain_count_ = 0;
  bool sequential_ = true;
  bool wide_ = false;
  std::vector<Clocks::Id> clock_of_;  // By kernel.
  Clocks clocks_;                     // Per chain, one more than the last kernel known done.
};

}  // namespace memreuse
