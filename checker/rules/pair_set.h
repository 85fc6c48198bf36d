#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_set>

#include "checker/model/document.h"

namespace memreuse {

// Pairs of tensors, in either order.
class PairSet {
 public:
  bool Insert(TensorId a, TensorId b) { return keys_.insert(Key(a, b)).second; }
  bool Contains(TensorId a, TensorId b) const { return keys_.contains(Key(a, b)); }
  std::size_t size() const { return keys_.size(); }

 private:
  static std::uint64_t Key(TensorId a, TensorId b) {
    return std::uint64_t{std::min(a, b)} << 32 | std::max(a, b);
  }

  std::unordered_set<std::uint64_t> keys_;
};

}  // namespace memreuse
