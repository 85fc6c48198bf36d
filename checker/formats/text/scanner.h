// Reading the line-based text that compilers dump, with refusals that name the line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "checker/support/input_error.h"

namespace memreuse {

// Without the spaces, tabs and carriage returns at either end.
std::string_view Trimmed(std::string_view text);

// `text` if it is UTF-8. Stray bytes are taken as Latin-1, which older Windows programs write.
std::string AsUtf8(std::string_view text);

// One line, consumed from the left. It views the text, which must outlive it.
class Scanner {
 public:
  // `part` names the file that the line is in, where an input has several; it is a literal.
  Scanner(std::string_view text, std::size_t line, std::string_view part = "")
      : rest_(text), line_(line), part_(part) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  // The same line's place, with other text.
  Scanner Over(std::string_view text) const { return {text, line_, part_}; }

  bool Skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }
  void SkipSpaces();
  std::string_view Take(std::size_t count);
  // Up to the first of `stops`, which stays; else all that is left.
  std::string_view TakeUntil(std::string_view stops) { return Take(rest_.find_first_of(stops)); }

  // These throw InputError if the text is not there.
  void Expect(std::string_view prefix);
  void ExpectEnd() const;
  std::uint64_t Number();  // Decimal, at most kMaxNumber.

  InputError Error(const std::string& cause) const;
  InputError Expected(const std::string& what) const;

 private:
  std::string_view rest_;
  std::size_t line_;
  std::string_view part_;
};

// The lines of a text that are not blank, without the white space at their ends.
class Lines {
 public:
  explicit Lines(std::string_view text, std::string_view part = "") : rest_(text), part_(part) {
    Advance();
  }

  bool done() const { return current_.empty(); }
  std::string_view text() const { return current_; }  // Empty once done.
  Scanner Scan() const { return {current_, number_, part_}; }
  void Advance();
  Scanner Next() {
    const Scanner line = Scan();
    Advance();
    return line;
  }

 private:
  std::string_view rest_;
  std::string_view part_;
  std::string_view current_;
  std::size_t number_ = 0;
};

}  // namespace memreuse
