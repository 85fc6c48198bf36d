#include "checker/planners/onert/lowest_gap.h"

#include <algorithm>
#include <limits>
#include <queue>

#include "checker/planners/occupants.h"

namespace memreuse::onert {
namespace {

class GapList {
 public:
  GapList(const Problem& problem, Bytes floor)
      : gaps_{{floor, std::numeric_limits<Bytes>::max()}}, occupants_(problem) {}

  Bytes Take(const Group& group, const Lifetime& lifetime) {
    for (auto gap = gaps_.begin();; ++gap) {  // The last gap has no end.
      if (gap->size() < group.size) continue;
      for (Bytes at = group.Align(gap->begin); at + group.size <= gap->end;) {
        const ByteRange bytes = {at, at + group.size};
        if (const std::optional<Bytes> race_end = occupants_.FirstRace(bytes, lifetime)) {
          at = group.Align(*race_end);
          continue;
        }
        Carve(gap, bytes);
        occupants_.Record(bytes, lifetime);
        return at;
      }
    }
  }

  void Release(ByteRange bytes) {
    const auto next = std::ranges::lower_bound(gaps_, bytes.end, {}, &ByteRange::begin);
    const bool joins_previous = next != gaps_.begin() && std::prev(next)->end == bytes.begin;
    if (joins_previous && next->begin == bytes.end) {
      std::prev(next)->end = next->end;
      gaps_.erase(next);
    } else if (joins_previous) {
      std::prev(next)->end = bytes.end;
    } else if (next->begin == bytes.end) {
      next->begin = bytes.begin;
    } else {
      gaps_.insert(next, bytes);
    }
  }

 private:
  void Carve(std::vector<ByteRange>::iterator gap, ByteRange bytes) {
    const ByteRange below = {gap->begin, bytes.begin};
    gap->begin = bytes.end;
    if (gap->empty()) gap = gaps_.erase(gap);
    if (!below.empty()) gaps_.insert(gap, below);
  }

  std::vector<ByteRange> gaps_;  // Rising.
  Occupants occupants_;
};

}  // namespace

void PlaceInLowestGaps(const Problem& problem, std::span<const Claim> claims,
                       std::span<const Bytes> floors, std::vector<Bytes>& offsets) {
  std::vector<GapList> arenas;
  arenas.reserve(floors.size());
  for (const Bytes floor : floors) arenas.emplace_back(problem, floor);
  using Ending = std::pair<Step, GroupId>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> live;
  for (const Claim& claim : claims) {
    for (; !live.empty() && live.top().first <= claim.lifetime.steps.first; live.pop()) {
      const Group& dead = problem.groups()[live.top().second];
      const Bytes offset = offsets[live.top().second];
      arenas[dead.arena].Release({offset, offset + dead.size});
    }
    const Group& group = problem.groups()[claim.group];
    offsets[claim.group] = arenas[group.arena].Take(group, claim.lifetime);
    live.emplace(claim.lifetime.steps.end, claim.group);
  }
}

}  // namespace memreuse::onert
