#include "checker/analysis/mindspore/membuf_list.h"

#include <algorithm>

namespace memreuse::best_fit {

void MembufList::Take(const Membuf& block) {
  auto entry = std::ranges::upper_bound(free_, block.bytes.begin, {}, &ByteRange::end);
  if (entry != free_.end()) {
    const ByteRange below = {entry->begin, block.bytes.begin};
    entry->begin = block.bytes.end;
    if (entry->empty()) {
      entry = free_.erase(entry);
    } else {
      blocks_[entry->begin] = {block.arena, *entry, false, kRemainderTag, block.owner, block.reuse};
    }
    if (!below.empty()) {
      blocks_[below.begin].bytes = below;
      free_.insert(entry, below);
    }
  }
  blocks_[block.bytes.begin] = block;
}

void MembufList::Release(Bytes begin, const Permit& permit) {
  const auto released = blocks_.find(begin);
  Membuf block = released->second;
  block.busy = false;
  const auto absorb = [&](std::map<Bytes, Membuf>::iterator neighbour) {
    const Membuf& other = neighbour->second;
    if (other.busy || !permit(other.owner)) return;
    block.bytes = {std::min(block.bytes.begin, other.bytes.begin),
                   std::max(block.bytes.end, other.bytes.end)};
    blocks_.erase(neighbour);
  };
  if (std::next(released) != blocks_.end()) absorb(std::next(released));
  if (released != blocks_.begin()) absorb(std::prev(released));
  blocks_.erase(released);
  blocks_[block.bytes.begin] = block;

  const auto first = FreeEntry(block.bytes.begin);
  const auto end = FreeEntry(block.bytes.end);
  if (first == end) {
    free_.insert(first, block.bytes);
  } else {
    *first = block.bytes;
    free_.erase(first + 1, end);
  }
}

std::vector<ByteRange>::iterator MembufList::FreeEntry(Bytes begin) {
  return std::ranges::lower_bound(free_, begin, {}, &ByteRange::begin);
}

}  // namespace memreuse::best_fit
