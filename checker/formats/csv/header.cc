#include "checker/formats/csv/header.h"

#include <fmt/core.h>

#include <bitset>
#include <cctype>
#include <utility>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::csv {
namespace {

constexpr std::size_t kRequiredColumns = kSize + 1;
constexpr std::array<std::string_view, kRequiredColumns> kRequiredNames = {
    "id (or buffer, buffer_id)", "lower (or begin, start)", "upper (or end, if inclusive)", "size"};

std::optional<Column> ColumnNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, Column> kNames[] = {{"id", kId},
                                                                   {"buffer", kId},
                                                                   {"bufferid", kId},
                                                                   {"lower", kLower},
                                                                   {"begin", kLower},
                                                                   {"start", kLower},
                                                                   {"upper", kUpper},
                                                                   {"end", kUpper},
                                                                   {"size", kSize},
                                                                   {"sizebytes", kSize},
                                                                   {"offset", kOffset},
                                                                   {"offsetbytes", kOffset},
                                                                   {"alignment", kAlignment},
                                                                   {"align", kAlignment},
                                                                   {"alignmentbytes", kAlignment},
                                                                   {"hint", kHint},
                                                                   {"gaps", kGaps}};
  const std::string folded = Folded(name);
  for (const auto& [known, column] : kNames) {
    if (folded == known) return column;
  }
  return std::nullopt;
}

std::size_t RequiredColumnsIn(const Row& row) {
  std::bitset<kRequiredColumns> seen;
  for (const std::string& cell : row.cells) {
    const std::optional<Column> column = ColumnNamed(cell);
    if (column && *column < kRequiredColumns) seen.set(*column);
  }
  return seen.count();
}

}  // namespace

std::string Folded(std::string_view name) {
  std::string folded;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) folded += static_cast<char>(std::tolower(letter));
  }
  return folded;
}

bool LooksLikeAlignment(std::string_view name) {
  const std::string folded = Folded(name);
  if (folded.find("aligned") != folded.npos) return false;
  return folded.find("alig") != folded.npos || EditDistance(folded, "align") <= 1 ||
         (folded.starts_with("al") && EditDistance(folded, "alignment") <= 2);
}

std::optional<RowReader> FindHeader(std::string_view text) {
  constexpr std::size_t kOpeningRows = 50;
  constexpr std::size_t kOpeningBytes = 64 << 10;
  std::optional<RowReader> best;
  std::size_t most = 1;
  for (const char separator : {',', ';', '\t', '|'}) {
    RowReader opening(text.substr(0, kOpeningBytes), separator);
    for (std::size_t rows = 1; rows <= kOpeningRows && opening.Next(); ++rows) {
      const std::size_t count = RequiredColumnsIn(opening.row());
      if (count <= most) continue;
      most = count;
      best.emplace(text, separator);
      for (std::size_t i = 0; i < rows; ++i) best->Next();
      if (most == kRequiredColumns) return best;
    }
  }
  return best;
}

Header ReadHeader(const Row& row) {
  const std::string place = fmt::format("line {}", row.line);
  if (!row.fault.empty()) throw InputError(place, std::string(row.fault));
  Header header{.names = row.cells};
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& name = row.cells[i];
    const std::optional<Column> column = ColumnNamed(name);
    if (!column) {
      if (!name.empty()) header.ignored.push_back(name);
      continue;
    }
    if (const auto earlier = std::exchange(header.position[*column], i)) {
      throw InputError(place, fmt::format("{} and {} name the same column; remove or rename one",
                                          Quote(row.cells[*earlier]), Quote(name)));
    }
    header.inclusive_ends |= Folded(name) == "end";
  }

  for (std::size_t column = 0; column < kRequiredColumns; ++column) {
    if (header.position[column]) continue;
    throw InputError(place, fmt::format("the header has no column {}", kRequiredNames[column]));
  }
  return header;
}

}  // namespace memreuse::csv
