// One arena as MindSpore's legacy planner keeps it: blocks ("membufs") in address order, without
// gaps. It never shrinks, and a free block at its end is not extended.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "checker/model/document.h"

namespace memreuse::best_fit {

// The values are those that the membuf report prints.
enum class Reuse : std::uint8_t { kNew = 0, kSameStream = 1, kBetweenStreams = 2, kDependence = 3 };

inline constexpr std::int64_t kNoProducerTag = -1;
inline constexpr std::int64_t kRemainderTag = -2;

struct Membuf {
  ArenaId arena = 0;
  ByteRange bytes;
  bool busy = false;
  std::int64_t tag = kRemainderTag;  // Freeing keeps the tag and the owner.
  std::optional<KernelId> owner;     // Who last placed something in it, or split it off.
  Reuse reuse = Reuse::kNew;
  std::optional<TensorId> tensor;  // What the tag stands for.
};

class MembufList {
 public:
  // Whether the current kernel may have a block of this owner, and why.
  using Permit = std::function<std::optional<Reuse>(std::optional<KernelId> owner)>;

  const std::map<Bytes, Membuf>& blocks() const { return blocks_; }    // By their first byte.
  const std::vector<ByteRange>& free_blocks() const { return free_; }  // Rising.
  Bytes size() const { return blocks_.empty() ? 0 : blocks_.rbegin()->second.bytes.end; }

  // Adds a busy block. It lies in a free one, whose rest is split off, or at the list's end.
  void Take(const Membuf& block);
  // Frees the block that starts at `begin`. It absorbs the free neighbours that `permit` allows.
  void Release(Bytes begin, const Permit& permit);

 private:
  std::vector<ByteRange>::iterator FreeEntry(Bytes begin);

  std::map<Bytes, Membuf> blocks_;
  std::vector<ByteRange> free_;
};

enum class Moment : std::uint8_t {
  kGrown,  // The kernel's outputs have their blocks, and one of those was appended.
  kDone,   // The kernel has released what it was the last to need.
};

// Sees every arena's list. Returning false ends the planning, whose result then means nothing.
using Observer = std::function<bool(KernelId, Moment, std::span<const MembufList>)>;

}  // namespace memreuse::best_fit
