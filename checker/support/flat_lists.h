// Many short lists in two allocations, indexed by a dense key.
#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace memreuse {

template <typename T>
class FlatLists {
 public:
  FlatLists() = default;

  // Calls `generate(add)` twice. Both times it must call `add(key, value)` for the same entries;
  // each list keeps the order in which they came.
  template <typename Generate>
  FlatLists(std::size_t key_count, Generate generate) : starts_(key_count + 2, 0) {
    generate([this](std::size_t key, const T&) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    values_.resize(starts_.back());
    generate([this](std::size_t key, const T& value) { values_[starts_[key + 1]++] = value; });
  }

  std::span<const T> operator[](std::size_t key) const {
    return {values_.data() + starts_[key], starts_[key + 1] - starts_[key]};
  }
  std::span<const T> all() const { return values_; }

 private:
  std::vector<std::size_t> starts_;
  std::vector<T> values_;
};

}  // namespace memreuse
