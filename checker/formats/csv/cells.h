// Rows and cells as spreadsheets save them (RFC 4180, with any separator and any line end).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace memreuse::csv {

struct Row {
  std::size_t line = 0;            // Where it starts.
  std::vector<std::string> cells;  // Unquoted, and without the spaces around them.
  std::string_view fault;          // What is wrong with its quotes, if anything.
};

class RowReader {
 public:
  RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  // Moves to the next row that has a cell with something in it.
  bool Next();
  const Row& row() const { return row_; }
  char separator() const { return separator_; }

 private:
  void ReadRow();
  std::string ReadCell();
  std::string ReadQuoted();
  std::string_view TakeBare();

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
  Row row_;
};

// Reads "-12", "0x40", "1024.0", "1.024e+03" and digits grouped in threes, up to 2^53 - 1 either
// side of zero. Throws InputError, with no place, for anything else and where the separators could
// mean two things.
std::int64_t ParseWholeNumber(std::string_view cell, char separator);

// Undoes the apostrophe that CsvCell() puts before a formula.
std::string TextOfCell(std::string_view cell);

}  // namespace memreuse::csv
