// A stable sort by a 64-bit key, in time linear in the count times the width of the keys' spread.
// On a million steps or offsets it is several times faster than std::sort.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace memreuse {

template <typename T, typename KeyOf>
void RadixSort(std::vector<T>& items, KeyOf key_of) {
  constexpr int kBits = 11;
  constexpr std::size_t kBuckets = std::size_t{1} << kBits;
  const auto less = [&](const T& a, const T& b) { return key_of(a) < key_of(b); };
  if (std::is_sorted(items.begin(), items.end(), less)) return;
  if (items.size() < kBuckets) return std::stable_sort(items.begin(), items.end(), less);

  const auto least =
      static_cast<std::uint64_t>(key_of(*std::min_element(items.begin(), items.end(), less)));
  const auto above_least = [&](const T& item) {
    return static_cast<std::uint64_t>(key_of(item)) - least;
  };
  std::uint64_t varying = 0;
  for (const T& item : items) varying |= above_least(item);
  std::vector<T> spare(items.size());
  for (int shift = __builtin_ctzll(varying); shift < 64 && varying >> shift != 0; shift += kBits) {
    std::array<std::size_t, kBuckets + 1> starts = {};
    for (const T& item : items) ++starts[(above_least(item) >> shift) % kBuckets + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (T& item : items)
      spare[starts[(above_least(item) >> shift) % kBuckets]++] = std::move(item);
    items.swap(spare);
  }
}

}  // namespace memreuse
