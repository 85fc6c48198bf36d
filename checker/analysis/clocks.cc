#include "checker/analysis/clocks.h"

#include <algorithm>
#include <array>
#include <utility>

#include "checker/support/work_scope.h"

namespace memreuse {

Clocks::Clocks(std::size_t chain_count, std::size_t allowance_bytes)
    : width_(chain_count <= kWidestRow ? chain_count : kFanOut),
      max_cells_(allowance_bytes / sizeof(std::uint32_t)),
      joined_into_(1) {
  while (width_ << top_shift_ < chain_count) top_shift_ += kBits;
  cells_.reserve(max_cells_ + 2 * chain_count);  // Only what is used becomes resident.
  cells_.resize(width_);
}

void Clocks::Begin() {
  first_own_ = static_cast<Id>(joined_into_.size());
  ++clock_count_;
}

Clocks::Id Clocks::Writable(Id row) {
  if (row >= first_own_) return row;
  AnnounceTable(cells_.size(), sizeof(std::uint32_t));
  const auto copy = static_cast<Id>(joined_into_.size());
  joined_into_.push_back(0);
  cells_.resize(cells_.size() + width_);
  std::copy_n(&cells_[row * width_], width_, &cells_[copy * width_]);
  return copy;
}

Clocks::Id Clocks::Join(Id own, Id other, int shift) {
  if (own == other || other == kZero) return own;
  if (own == kZero) return other;
  if (std::exchange(joined_into_[other], clock_count_) == clock_count_) return own;
  if (top_shift_ > 0) joined_cells_ += width_;
  std::array<std::uint32_t, kWidestRow> joined;
  for (std::size_t i = 0; i < width_; ++i) {
    const std::uint32_t mine = cells_[own * width_ + i];
    const std::uint32_t theirs = cells_[other * width_ + i];
    joined[i] = shift == 0 ? std::max(mine, theirs) : Join(mine, theirs, shift - kBits);
  }
  // Of two equal rows the older is kept, so that clocks that come to agree also come to share.
  for (const Id row : {std::min(own, other), std::max(own, other)}) {
    if (top_shift_ > 0 && std::equal(joined.data(), joined.data() + width_, &cells_[row * width_]))
      return row;
  }
  own = Writable(own);
  std::copy_n(joined.data(), width_, &cells_[own * width_]);
  return own;
}

Clocks::Id Clocks::Raise(Id own, std::uint32_t chain, KernelId value, int shift) {
  own = Writable(own);
  const std::size_t cell = own * width_ + (top_shift_ == 0 ? chain : (chain >> shift) % kFanOut);
  const std::uint32_t raised =
      shift == 0 ? std::max(cells_[cell], value) : Raise(cells_[cell], chain, value, shift - kBits);
  cells_[cell] = raised;
  return own;
}

}  // namespace memreuse
