#include "checker/planners/occupants.h"

namespace memreuse {

std::optional<Bytes> Occupants::FirstRace(ByteRange bytes, const Lifetime& lifetime) {
  if (occupants_.empty()) return std::nullopt;
  if (tests_left_ == 0) {
    const Bytes top = occupants_.rbegin()->second.end;
    return top > bytes.begin ? std::optional(top) : std::nullopt;
  }
  --tests_left_;
  auto occupant = occupants_.upper_bound(bytes.begin);
  if (occupant != occupants_.begin() && std::prev(occupant)->second.end > bytes.begin) --occupant;
  while (occupant != occupants_.end() && occupant->first < bytes.end) {
    if (occupant->second.lifetime->settled <= lifetime.steps.first) {
      occupant = occupants_.erase(occupant);
    } else if (problem_->Precedes(*occupant->second.lifetime, lifetime)) {
      if (tests_left_ > 0) --tests_left_;
      ++occupant;
    } else {
      return occupant->second.end;
    }
  }
  return std::nullopt;
}

void Occupants::Record(ByteRange bytes, const Lifetime& lifetime) {
  constexpr std::uint64_t kTestsPerRecord = 400;
  if (problem_->sequential() || lifetime.empty() || bytes.empty()) return;
  tests_left_ += kTestsPerRecord;
  CutAt(bytes.begin);
  CutAt(bytes.end);
  occupants_.erase(occupants_.lower_bound(bytes.begin), occupants_.lower_bound(bytes.end));
  occupants_.emplace(bytes.begin, Occupant{bytes.end, &lifetime});
}

void Occupants::CutAt(Bytes address) {
  const auto next = occupants_.lower_bound(address);
  if (next == occupants_.begin()) return;
  Occupant& occupant = std::prev(next)->second;
  if (occupant.end <= address) return;
  occupants_.emplace_hint(next, address, occupant);
  occupant.end = address;
}

}  // namespace memreuse
