// An array of kernels that can list those of a range that are not ordered with a given kernel,
// without looking at the others. A read of a whole cache then need not ask about each of its rows.
//
// Each node of a tree over the array keeps the nearest kernel of each chain below it: if those are
// ordered, all are. Where the chains are too many, it keeps a gate, which is a kernel that all
// below it are known to be ordered with, such as the join after a parallel stage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "checker/analysis/order.h"

namespace memreuse {

class KernelTree {
 public:
  static constexpr KernelId kNone = UINT32_MAX;
  // Where its kernels should be, as seen from those that are asked about.
  enum class Side : std::uint8_t { kEarlier, kLater };
  // kNearest may leave out a kernel if it lists a nearer one of the same chain.
  enum class Listing : std::uint8_t { kAll, kNearest };
  using Visit = std::function<bool(std::size_t slot)>;  // Returns false to stop.

  // All slots hold kNone.
  KernelTree(const Order& order, std::size_t size, Side side);

  void Set(std::size_t slot, KernelId kernel);

  // Visits the slots in [first, end) whose kernel is neither `kernel` nor surely on its side of it;
  // for kAll, rising. Returns false if it was stopped.
  bool ForEachUnordered(std::size_t first, std::size_t end, KernelId kernel, Listing listing,
                        const Visit& visit);

  // How many questions it has put to the order.
  std::uint64_t work() const { return work_; }

 private:
  struct Node {
    std::vector<std::uint32_t> nearest;  // Slots, by chain.
    KernelId gate = kNone;
    bool stale = false;
    bool crowded = false;  // It has a gate, or will get one, in place of `nearest`.
  };
  // A node and its slots.
  struct Subtree {
    std::size_t index = 0;
    std::size_t first = 0;
    std::size_t end = 0;

    Subtree left() const { return {2 * index, first, (first + end) / 2}; }
    Subtree right() const { return {2 * index + 1, (first + end) / 2, end}; }
  };
  struct Query {
    std::size_t first = 0;
    std::size_t end = 0;
    KernelId kernel = 0;
    Listing listing = Listing::kAll;
    const Visit& visit;
    bool stopped = false;
  };

  bool IsOrdered(KernelId held, KernelId kernel);
  void Refresh(Subtree tree);
  bool Descend(Subtree tree, Query& query, bool may_seek_gate);
  KernelId NearestGate(Subtree tree, KernelId gate);

  const Order& order_;
  Side side_;
  std::vector<KernelId> kernels_;
  std::vector<Node> nodes_;
  std::uint64_t work_ = 0;
};

}  // namespace memreuse
