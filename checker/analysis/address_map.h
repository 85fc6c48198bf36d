// The latest occupant of each byte of one address space. A write removes what it covers, so n
// writes cost O(n log n) however they overlap.
#pragma once

#include <cstdint>
#include <map>

#include "checker/model/document.h"

namespace memreuse {

class AddressMap {
 public:
  // Calls `visit(occupant, bytes)` for each occupied part of `range`, rising.
  template <typename Visit>
  void ForEach(ByteRange range, Visit visit) const {
    for (auto it = by_end_.upper_bound(range.begin);
         it != by_end_.end() && it->second.begin < range.end; ++it) {
      visit(it->second.occupant, Intersect({it->second.begin, it->first}, range));
    }
  }

  // Where the occupied run that holds `byte` starts; `byte` itself if it is free.
  Bytes StartOfRun(Bytes byte) const {
    const auto it = by_end_.upper_bound(byte);
    return it != by_end_.end() && it->second.begin < byte ? it->second.begin : byte;
  }

  // Gives `range` to `occupant`, and calls `displaced(occupant, bytes)` for those that had it.
  template <typename Visit>
  void Occupy(ByteRange range, std::uint32_t occupant, Visit displaced) {
    auto it = by_end_.upper_bound(range.begin);
    while (it != by_end_.end() && it->second.begin < range.end) {
      Segment& old = it->second;
      displaced(old.occupant, Intersect({old.begin, it->first}, range));
      if (old.begin < range.begin) by_end_.emplace_hint(it, range.begin, old);
      if (it->first == range.end) {
        old = {range.begin, occupant};
        return;
      }
      if (it->first > range.end) {
        old.begin = range.end;
        break;
      }
      it = by_end_.erase(it);
    }
    by_end_.emplace_hint(it, range.end, Segment{range.begin, occupant});
  }

 private:
  struct Segment {
    Bytes begin = 0;
    std::uint32_t occupant = 0;
  };

  std::map<Bytes, Segment> by_end_;
};

}  // namespace memreuse
