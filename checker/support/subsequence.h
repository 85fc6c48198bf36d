// What kept its order when a list was rearranged.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace memreuse {

// The indices of a longest strictly rising subsequence. Given each item's former position, those
// are the items that stay: no fewer moves than the rest could give this order.
template <typename Values>
std::vector<std::size_t> LongestIncreasingSubsequence(const Values& values) {
  std::vector<std::size_t> ends;  // Of the lowest-ending subsequence of each length.
  std::vector<std::size_t> previous(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto place = std::partition_point(
        ends.begin(), ends.end(), [&](std::size_t end) { return values[end] < values[i]; });
    if (place != ends.begin()) previous[i] = *(place - 1);
    if (place == ends.end()) {
      ends.push_back(i);
    } else {
      *place = i;
    }
  }
  for (std::size_t length = ends.size(); length > 1; --length) {
    ends[length - 2] = previous[ends[length - 1]];
  }
  return ends;
}

}  // namespace memreuse
