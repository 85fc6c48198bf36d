// Lines up two sequences.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace memreuse::diff {

// What an element looks like. Equal `exact` labels have equal `loose` ones.
struct Label {
  std::uint64_t exact = 0;
  std::uint64_t loose = 0;
};

using IndexPair = std::pair<std::size_t, std::size_t>;

// The pairs, rising, of a shortest edit script in which dropping an element, adding one, and
// pairing two that are only loosely alike each cost one. The search follows diagonals, in time
// length x edits. To stay linear it settles for its furthest path every few hundred edits.
std::vector<IndexPair> Align(std::span<const Label> olds, std::span<const Label> news);

}  // namespace memreuse::diff
