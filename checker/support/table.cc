#include "checker/support/table.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <cassert>
#include <ostream>

#include "checker/support/text.h"

namespace memreuse {
namespace {

std::size_t CharacterCount(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return !U8_IS_TRAIL(byte); });
}

std::vector<std::vector<std::string>> PrintableRows(const Table& table) {
  std::vector<std::vector<std::string>> rows(1);
  for (const TableColumn& column : table.columns) rows[0].push_back(column.title);
  for (const std::vector<std::string>& row : table.rows) {
    assert(row.size() <= table.columns.size());
    std::vector<std::string>& cells = rows.emplace_back();
    for (const std::string& cell : row) cells.push_back(Printable(cell));
  }
  return rows;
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
      out << (i == 0 ? "" : ",") << (table.columns[i].numeric ? row[i] : CsvCell(row[i]));
    }
    out << '\n';
  }
}

bool LooksLikeFormula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != text.npos && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
}

std::string CsvCell(std::string_view text) {
  std::string cell = (LooksLikeFormula(text) ? "'" : "") + std::string(text);
  const auto padded_with = [&](std::string_view space) {
    return cell.starts_with(space) || cell.ends_with(space);
  };
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const bool padded = padded_with(" ") || padded_with(kNoBreakSpace);
  if (!padded && cell.find_first_of(",;\t\"\r\n") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace memreuse
