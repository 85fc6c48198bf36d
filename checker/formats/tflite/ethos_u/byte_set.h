// A set of bytes that can be cut out of ranges.
#pragma once

#include <algorithm>
#include <vector>

#include "checker/analysis/byte_ranges.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

inline bool Contains(ByteRange outer, ByteRange inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

class ByteSet {
 public:
  ByteSet() = default;
  explicit ByteSet(std::vector<ByteRange> ranges) {
    std::erase_if(ranges, [](ByteRange range) { return range.empty(); });
    ranges_ = Merged(std::move(ranges));
  }

  // Rising, and neither overlapping nor touching.
  const std::vector<ByteRange>& ranges() const { return ranges_; }

  bool Covers(ByteRange bytes) const {
    const auto range = FirstAfter(bytes.begin);
    return range != ranges_.end() && Contains(*range, bytes);
  }

  // Calls `visit(range)` for each part of `bytes` that is not in the set, rising.
  template <typename Visit>
  void ForEachGap(ByteRange bytes, Visit visit) const {
    for (auto range = FirstAfter(bytes.begin); range != ranges_.end() && range->begin < bytes.end;
         ++range) {
      if (bytes.begin < range->begin) visit(ByteRange{bytes.begin, range->begin});
      bytes.begin = range->end;
    }
    if (!bytes.empty()) visit(bytes);
  }

 private:
  std::vector<ByteRange>::const_iterator FirstAfter(Bytes address) const {
    return std::ranges::upper_bound(ranges_, address, {}, &ByteRange::end);
  }

  std::vector<ByteRange> ranges_;
};

}  // namespace memreuse::tflite::ethos_u
