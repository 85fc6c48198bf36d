// A storage cut at the ends of its windows, so that each window is a run of whole segments.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "checker/model/document.h"

namespace memreuse::reorder {

class Segments {
 public:
  // Each item has `bytes`, which is not empty. There is at least one.
  template <typename Windows>
  explicit Segments(const Windows& windows) {
    for (const auto& window : windows)
      cuts_.insert(cuts_.end(), {window.bytes.begin, window.bytes.end});
    std::sort(cuts_.begin(), cuts_.end());
    cuts_.erase(std::unique(cuts_.begin(), cuts_.end()), cuts_.end());
    exact_ = cuts_.size() <= kMaxCuts;
    if (!exact_) cuts_ = {cuts_.front(), cuts_.back()};
  }

  // False if there were so many that it is left in one piece, which keeps the cost linear.
  bool exact() const { return exact_; }
  std::size_t count() const { return cuts_.size() - 1; }
  Bytes SizeOf(std::size_t segment) const { return cuts_[segment + 1] - cuts_[segment]; }
  // The first segment that has any of these bytes, and one past the last.
  std::pair<std::size_t, std::size_t> Under(ByteRange bytes) const {
    return {std::upper_bound(cuts_.begin() + 1, cuts_.end(), bytes.begin) - cuts_.begin() - 1,
            std::lower_bound(cuts_.begin(), cuts_.end() - 1, bytes.end) - cuts_.begin()};
  }

 private:
  static constexpr std::size_t kMaxCuts = 130;

  std::vector<Bytes> cuts_;
  bool exact_ = true;
};

}  // namespace memreuse::reorder
