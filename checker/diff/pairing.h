// Which things of an old graph are which of a new one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "checker/diff/alignment.h"
#include "checker/support/subsequence.h"

namespace memreuse::diff {

// One to one, between some of the old ids and some of the new.
class Pairing {
 public:
  Pairing(std::size_t old_count, std::size_t new_count)
      : new_of_(old_count, kUnpaired), old_of_(new_count, kUnpaired) {}

  // Does nothing, and returns false, if either already has a partner.
  bool Pair(std::uint32_t old_id, std::uint32_t new_id) {
    if (HasOld(old_id) || HasNew(new_id)) return false;
    new_of_[old_id] = new_id;
    old_of_[new_id] = old_id;
    ++size_;
    return true;
  }

  bool HasOld(std::uint32_t old_id) const { return new_of_[old_id] != kUnpaired; }
  bool HasNew(std::uint32_t new_id) const { return old_of_[new_id] != kUnpaired; }
  std::uint32_t NewOf(std::uint32_t old_id) const { return new_of_[old_id]; }  // If HasOld().
  std::uint32_t OldOf(std::uint32_t new_id) const { return old_of_[new_id]; }  // If HasNew().

  std::size_t size() const { return size_; }
  std::size_t removed_count() const { return new_of_.size() - size_; }
  std::size_t added_count() const { return old_of_.size() - size_; }

  // The most pairs that keep their order, among those whose old id is `first` or more.
  std::vector<IndexPair> InOrder(std::uint32_t first = 0) const {
    std::vector<std::uint32_t> olds;
    std::vector<std::int64_t> news;
    for (std::uint32_t old_id = first; old_id < new_of_.size(); ++old_id) {
      if (!HasOld(old_id)) continue;
      olds.push_back(old_id);
      news.push_back(NewOf(old_id));
    }
    std::vector<IndexPair> pairs;
    for (const std::size_t index : LongestIncreasingSubsequence(news))
      pairs.emplace_back(olds[index], news[index]);
    return pairs;
  }

 private:
  static constexpr std::uint32_t kUnpaired = UINT32_MAX;

  std::vector<std::uint32_t> new_of_;
  std::vector<std::uint32_t> old_of_;
  std::size_t size_ = 0;
};

}  // namespace memreuse::diff
