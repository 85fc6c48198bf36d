// Which accesses to some bytes must be ordered with which, where those bytes change many times.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "checker/analysis/kernel_tree.h"
#include "checker/analysis/liveness.h"
#include "checker/analysis/order.h"

namespace memreuse {

// A change is a write or an update. If each access is ordered with the nearest change of each of
// its bytes on either side, then all that need it are, as order is transitive.
class ChangePairs {
 public:
  using Visit = std::function<bool(const Access& change, const Access& other)>;

  // `access_count` is that of the whole path.
  ChangePairs(const Order& order, KernelTree::Listing listing, std::size_t access_count);

  // Visits each such pair that may not be ordered: first by access with the change before it, then
  // by access from the last with the change after it. `group` is in the path's order, and in one
  // block. Returns false once `visit` does.
  //
  // Whether each of many changes comes before each of many reads is, through a middle layer of
  // kernels, the orthogonal vectors problem, which is believed to need quadratic time. So this
  // throws InputError past kMaxOrderQuestions.
  bool ForEachUnordered(std::span<const Access* const> group, const Visit& visit);

 private:
  bool Sweep(std::span<const Access* const> group, std::span<const Bytes> cuts,
             KernelTree::Side side, const Visit& visit);

  const Order& order_;
  KernelTree::Listing listing_;
  std::uint64_t limit_;
  std::uint64_t work_ = 0;
};

}  // namespace memreuse
