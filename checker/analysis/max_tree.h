// An array that can list its entries above a threshold without looking at the others. With ranges
// sorted by start and their ends as the values, that lists the ranges that meet a given one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

class MaxTree {
 public:
  // All entries are 0.
  explicit MaxTree(std::size_t size) {
    do {
      size = (size >> kBits) + 1;
      levels_.emplace_back(size << kBits, 0);
    } while (size > 1);
  }

  void Set(std::size_t index, Bytes value) {
    const Bytes old = std::exchange(levels_[0][index], value);
    for (std::size_t level = 1; level < levels_.size(); ++level) {
      index >>= kBits;
      Bytes& most = levels_[level][index];
      if (value < most) {
        if (old < most) return;
        const Bytes* const children = &levels_[level - 1][index << kBits];
        for (std::size_t i = 0; i < 1 << kBits; ++i) value = std::max(value, children[i]);
      }
      if (std::exchange(most, value) == value) return;
    }
  }

  void Prefetch(std::size_t index) const {
    const Bytes* const siblings = &levels_[0][index >> kBits << kBits];
    for (const std::size_t i : {0, 8, 15}) __builtin_prefetch(siblings + i);
  }

  // Calls `visit(index)`, rising, for each entry in [begin, end) that is above `threshold`.
  template <typename Visit>
  void ForEachAbove(std::size_t begin, std::size_t end, Bytes threshold, Visit visit) const {
    if (begin >= end) return;
    std::size_t level = 0;
    while (((end - 1) >> kBits * level) - (begin >> kBits * level) >= 1 << kBits) ++level;
    Descend(level, 0, levels_[level].size(), {begin, end - 1, threshold}, visit);
  }

 private:
  static constexpr std::size_t kBits = 4;  // Sixteen children: two cache lines.
  struct Query {
    std::size_t first;
    std::size_t last;
    Bytes threshold;
  };

  template <typename Visit>
  void Descend(std::size_t level, std::size_t from, std::size_t to, const Query& query,
               Visit& visit) const {
    to = std::min(to, (query.last >> kBits * level) + 1);
    for (std::size_t i = std::max(from, query.first >> kBits * level); i < to; ++i) {
      if (levels_[level][i] <= query.threshold) continue;
      level == 0 ? visit(i) : Descend(level - 1, i << kBits, (i + 1) << kBits, query, visit);
    }
  }

  std::vector<std::vector<Bytes>> levels_;  // Each holds the maxima of the one before.
};

}  // namespace memreuse
