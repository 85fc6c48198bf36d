// The plain packing problem: rectangles that are fixed in time and slide in address.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

// An address, a size or a difference of them, in bytes.
using Height = std::int64_t;
inline constexpr Height kNoLimit = std::numeric_limits<Height>::max();

// The offsets that leave the remainder `phase` when divided by `step`.
struct Grid {
  Height step = 1;
  Height phase = 0;

  // The first from `from` on.
  Height Align(Height from) const {
    if (from <= phase) return phase;
    return step == 1 ? from : from + (step - 1 - (from - phase - 1) % step);
  }
  auto operator<=>(const Grid&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Box {
  std::int64_t first = 0;  // It is there from `first` until just before `end`, which is later.
  std::int64_t end = 0;
  Height size = 0;  // Positive.
  Grid grid;

  auto operator<=>(const Box&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Packing {
  std::vector<Height> offsets;
  Height height = kNoLimit;
};

// Boxes made ready for searching. Time is cut into sections, one for each maximal set of boxes that
// are there together, and the boxes are sorted, so that their given order has no bearing.
class Boxes {
 public:
  struct Item {
    int first = 0;  // Sections.
    int end = 0;
    Height padded = 0;  // Its size, rounded up to the unit.
    Height size = 0;
    Grid grid;
    int source = 0;  // Its index among the given boxes.
  };

  explicit Boxes(std::span<const Box> boxes);

  // By first section, then by end, then by size.
  const std::vector<Item>& items() const { return items_; }
  int count() const { return static_cast<int>(items_.size()); }
  int sections() const { return static_cast<int>(loads_.size()); }
  // The first item that starts in `section` or later.
  int FirstFrom(int section) const { return first_from_[section]; }
  // The padded bytes in each section.
  const std::vector<Height>& loads() const { return loads_; }

  int most_at_once() const { return most_at_once_; }
  // Whether the average section has at least nine tenths of the highest load.
  bool NearlyFull() const;

  // Some best packing has only multiples of this as offsets.
  Height unit() const { return unit_; }
  // Whether every multiple of the unit suits every box, so that stacked boxes may change places.
  bool freely_stacked() const { return freely_stacked_; }
  // No packing is lower. Unlike the peak of live bytes, it counts the padding that must occur.
  Height lower_bound() const { return lower_bound_; }
  int fullest() const { return fullest_; }  // A section that needs that much.
  // The nearest heights that a packing on multiples of the unit can have.
  Height RoundDown(Height height) const;
  Height RoundUp(Height height) const;

  // From offsets by item to offsets by given box.
  Packing InGivenOrder(std::span<const Height> offsets) const;

 private:
  void CutSections(std::span<const Box> boxes);
  void FindUnit();
  void MeasureLoads();

  std::vector<Item> items_;
  std::vector<int> first_from_;
  std::vector<Height> loads_;
  std::vector<Height> tails_;  // The distinct amounts of padding, rising.
  Height unit_ = 1;
  bool freely_stacked_ = true;
  Height lower_bound_ = 0;
  int fullest_ = 0;
  int most_at_once_ = 0;
};

// The binary logarithm of a positive number in 1/1024ths, straight between powers of two. Whole
// numbers give the same ranks on every machine.
std::int64_t ScaledLog(std::int64_t value);

// How to rank boxes: by a weighted sum of the logarithms of length and size, plus noise.
struct Ranking {
  static constexpr int kDoubling = 1024;  // What twice the length or size adds, at full weight.

  int length_percent = 100;
  int size_percent = 100;
  int noise = 0;

  static Ranking Draw(Random& random);
  // The higher, the sooner it is placed.
  std::int64_t PriorityOf(std::int64_t length, Height size, Random& random) const;
  std::int64_t PriorityOf(const Boxes::Item& item, Random& random) const {
    return PriorityOf(item.end - item.first, item.size, random);
  }
};

}  // namespace memreuse::search
