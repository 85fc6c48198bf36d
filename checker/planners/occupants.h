// Who last used each byte of one arena, for planners that place lifetimes in the order of their
// first steps. Problem::Precedes() is transitive, so a newcomer need only follow the last
// occupants.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "checker/planners/problem.h"

namespace memreuse {

class Occupants {
 public:
  explicit Occupants(const Problem& problem) : problem_(&problem) {}

  // The end of the first occupant of `bytes` that may still be running when `lifetime` begins; none
  // if there is no such. The bytes must be free in the listed order. Each Record() allows a fixed
  // number of tests, so that many streams cannot make planning quadratic; when they are used up,
  // whatever was ever occupied counts as running.
  std::optional<Bytes> FirstRace(ByteRange bytes, const Lifetime& lifetime);

  // `lifetime` must outlive this.
  void Record(ByteRange bytes, const Lifetime& lifetime);

 private:
  struct Occupant {
    Bytes end = 0;
    const Lifetime* lifetime = nullptr;
  };

  void CutAt(Bytes address);

  const Problem* problem_;
  std::map<Bytes, Occupant> occupants_;  // By their first byte.
  std::uint64_t tests_left_ = std::uint64_t{1} << 22;
};

}  // namespace memreuse
