// Rows of users' text, for a terminal or a spreadsheet.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace memreuse::client {

struct Column {
  std::string title;
  bool numeric = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// Aligned, with numbers to the right. Control characters are shown as escapes.
void WriteTable(const Table& table, std::ostream& out);

// RFC 4180 with LF line ends. Text that a spreadsheet would run as a formula gets a leading '.
void WriteCsv(const Table& table, std::ostream& out);

}  // namespace memreuse::client
