// HLO's shapes: "f32[8,32]{1,0}", "s4[<=7]{0:T(128)E(4)}", "(s32[], /*index=1*/pred[2]{0})".
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/bytes.h"

namespace memreuse::xla {

// An element of an array, by dimension.
using Index = std::vector<std::int64_t>;

struct ArrayShape {
  Index dimensions;        // A dynamic one has its bound.
  Index minor_to_major;    // A permutation of the dimensions' numbers.
  std::int64_t count = 1;  // Of elements; at most kMaxNumber.
  std::uint64_t bits = 0;  // Of an element in memory; 0 for a token or an unknown type.
  Bytes alignment = 1;     // Of an element.
  bool tiled = false;      // Then the two functions below do not give the order in memory.

  std::int64_t PositionOf(const Index& index) const;
  Index IndexAt(std::int64_t position) const;  // There is an element at `position`.
  ArrayShape RowMajor() const;
};

// None for a tuple, and for what is not understood.
std::optional<ArrayShape> ParseArrayShape(std::string_view shape);

// Every whole number in `text`, in order: {0, 8, 4, 6} of "{[0:8], [4:6]}".
Index NumbersIn(std::string_view text);

// The least that a value of some shape asks of its place, on any back end.
struct Need {
  Bytes size = 0;
  Bytes alignment = 1;
};

// Calls `visit(index, need)` for the shape and, if it is a tuple, for all that it holds. A tuple
// itself is a table of pointers.
void ForEachNeed(std::string_view shape,
                 const std::function<void(const std::string&, Need)>& visit);
Need OwnNeed(std::string_view shape);  // Without what a tuple holds.

}  // namespace memreuse::xla
