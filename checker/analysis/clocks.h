// Vector clocks that share what they have in common.
//
// A clock over few chains is one row. A clock over many is a tree of rows of 16, of which a new
// clock copies only those that it changes. So 50,000 kernels that each learn of one more chain than
// their predecessor take four rows each, and not 50,000 entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

class Clocks {
 public:
  using Id = std::uint32_t;
  static constexpr Id kZero = 0;  // All its entries are 0.
  static constexpr std::size_t kWidestRow = 128;

  Clocks() = default;
  Clocks(std::size_t chain_count, std::size_t allowance_bytes);

  KernelId Get(Id clock, std::uint32_t chain) const {
    if (top_shift_ == 0) return cells_[clock * width_ + chain];
    for (int shift = top_shift_; shift >= 0; shift -= kBits)
      clock = cells_[clock * kFanOut + (chain >> shift) % kFanOut];
    return clock;
  }

  // Starts a new clock, which Join() and Raise() then build up: each takes what the last returned
  // as `own`. Earlier clocks stay as they are.
  void Begin();
  Id Join(Id own, Id other) { return Join(own, other, top_shift_); }
  Id Raise(Id own, std::uint32_t chain, KernelId value) {
    return Raise(own, chain, value, top_shift_);
  }

  // Whether they have outgrown their allowance, or taken time out of proportion to it.
  bool Exhausted() const { return cells_.size() > max_cells_ || joined_cells_ > 4 * max_cells_; }

 private:
  static constexpr int kBits = 4;
  static constexpr std::size_t kFanOut = std::size_t{1} << kBits;

  Id Join(Id own, Id other, int shift);
  Id Raise(Id own, std::uint32_t chain, KernelId value, int shift);
  Id Writable(Id row);

  std::size_t width_ = 0;  // Of a row.
  int top_shift_ = 0;      // Which bits of a chain pick a cell in the top row.
  std::size_t max_cells_ = 0;
  std::size_t joined_cells_ = 0;
  std::vector<std::uint32_t> cells_;  // Entries in the lowest rows, and ids of rows above them.
  Id first_own_ = 0;                  // Rows from here on belong to the new clock alone.
  std::uint32_t clock_count_ = 0;
  std::vector<std::uint32_t> joined_into_;  // By row: the last clock that took it in.
};

}  // namespace memreuse
