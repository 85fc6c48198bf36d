#include "cli/client/table.h"

#include <algorithm>
#include <ostream>

#include "checker/support/text.h"

namespace memreuse::client {
namespace {

std::size_t CharacterCount(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::vector<std::vector<std::string>> PrintableRows(const Table& table) {
  std::vector<std::vector<std::string>> rows(1);
  for (const Column& column : table.columns) rows[0].push_back(column.title);
  for (const std::vector<std::string>& row : table.rows) {
    std::vector<std::string>& cells = rows.emplace_back();
    for (const std::string& cell : row) cells.push_back(Printable(cell));
  }
  return rows;
}

std::string CsvCell(std::string text, bool numeric) {
  if (!numeric && text.find_first_of("=+-@") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

void WriteTable(const Table& table, std::ostream& out) {
  const std::vector<std::vector<std::string>> rows = PrintableRows(table);
  std::vector<std::size_t> widths(table.columns.size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], CharacterCount(row[i]));
    }
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - CharacterCount(row[i]), ' ');
      line += (table.columns[i].numeric ? padding + row[i] : row[i] + padding) + "  ";
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

void WriteCsv(const Table& table, std::ostream& out) {
  for (const std::vector<std::string>& row : PrintableRows(table)) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      out << (i == 0 ? "" : ",") << CsvCell(row[i], table.columns[i].numeric);
    }
    out << '\n';
  }
}

}  // namespace memreuse::client
