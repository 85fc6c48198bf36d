// Rows of users' text, for a terminal or a spreadsheet.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace memreuse {

struct TableColumn {
  std::string title;
  bool numeric = false;
};

struct Table {
  std::vector<TableColumn> columns;
  std::vector<std::vector<std::string>> rows;
};

// Aligned, with numbers to the right. Control characters are shown as escapes.
void WriteTable(const Table& table, std::ostream& out);

// RFC 4180 with LF line ends. Numeric columns are written as they are, the others by CsvCell().
void WriteCsv(const Table& table, std::ostream& out);

// Whether a spreadsheet would run `text` as a formula, leading apostrophes aside.
bool LooksLikeFormula(std::string_view text);

// `text` as a CSV cell: behind an apostrophe if it looks like a formula, and quoted if a reader
// would otherwise split or trim it.
std::string CsvCell(std::string_view text);

}  // namespace memreuse
