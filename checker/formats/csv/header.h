// The row of a lifetime CSV that names its columns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/csv/cells.h"

namespace memreuse::csv {

// The required ones come first.
enum Column : std::uint8_t { kId, kLower, kUpper, kSize, kOffset, kAlignment, kHint, kGaps };
inline constexpr std::size_t kColumnCount = kGaps + 1;

struct Header {
  std::vector<std::string> names;  // As written.
  std::array<std::optional<std::size_t>, kColumnCount> position;
  std::vector<std::string> ignored;
  bool inclusive_ends = false;  // The column is named `end`.
};

// Small letters and digits only, so that "Buffer ID" is `buffer_id`.
std::string Folded(std::string_view name);

// A reader that stands on the header, with the separator that it uses: the first of the opening
// rows that names all the required columns or, failing that, two of them.
std::optional<RowReader> FindHeader(std::string_view text);

// Throws InputError if a column is missing or named twice.
Header ReadHeader(const Row& row);

// Of the optional columns, only this one can turn a fault into a pass by being misspelt.
bool LooksLikeAlignment(std::string_view name);

}  // namespace memreuse::csv
