// Happens-before among kernels: whether one has surely finished when another starts.
//
// Kernels are covered by chains (the streams, or under a parallel executor paths of data edges) and
// each has a vector clock over them, shared until a new edge arrives. A question is then one
// comparison. Where the clocks would outgrow their memory allowance, the graph is `wide()`: a
// single question is a search, and AreOrdered() answers many at once, 512 sources to a pass of the
// edges.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "checker/analysis/control_flow.h"
#include "checker/model/document.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

struct Edge {
  KernelId from = 0;
  KernelId to = 0;
};

// Not for use from two threads at once if wide().
class Order {
 public:
  static constexpr std::size_t kClockAllowanceBytes = std::size_t{320} << 20;

  // `edges` point forwards, and add to what the streams and the regions order.
  Order(const Graph& graph, const ControlFlow& flow, std::span<const Edge> edges,
        std::size_t clock_allowance_bytes = kClockAllowanceBytes);

  // Whether `a` is listed before `b`, and no execution runs them together or the other way round.
  bool Before(KernelId a, KernelId b) const;
  // Before() for each question.
  std::vector<bool> AreOrdered(std::span<const Edge> questions) const;

  // Whether the listed order is the only one.
  bool sequential() const { return sequential_; }
  bool wide() const { return wide_; }
  // Within a block, the kernels of one chain run in the listed order.
  std::uint32_t ChainOf(KernelId kernel) const { return chain_of_[kernel]; }
  std::uint32_t chain_count() const { return chain_count_; }
  // The kernels of its own block that it waits for directly.
  std::span<const KernelId> Predecessors(KernelId kernel) const { return predecessors_[kernel]; }
  // Kernels visited by searches so far, for callers that bound their work.
  std::uint64_t search_work() const { return search_work_; }

 private:
  void ChainByStream(const Graph& graph);
  void ChainByPath();
  void LinkPredecessors(bool by_stream, std::span<const Edge> edges);
  bool BuildClocks(bool choose_chains, std::size_t allowance_bytes);
  void AnswerByPass(std::span<const Edge> questions, std::span<const std::uint32_t> chosen,
                    std::vector<bool>& answers) const;
  bool PlainlyBefore(KernelId a, KernelId b) const;
  bool Search(KernelId a, KernelId b) const;

  const ControlFlow* flow_;
  FlatLists<KernelId> predecessors_;
  std::vector<std::uint32_t> chain_of_;
  std::uint32_t chain_count_ = 0;
  bool sequential_ = true;
  bool wide_ = false;
  std::vector<std::uint32_t> clock_of_;  // Which row of `clocks_` a kernel has.
  std::vector<KernelId> clocks_;         // Per chain, one more than the last kernel known done.
  mutable std::vector<std::uint64_t> visited_;
  mutable std::uint64_t search_work_ = 0;
};

}  // namespace memreuse
