#include "checker/formats/csv/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "checker/formats/text/scanner.h"
#include "checker/model/document.h"
#include "checker/support/input_error.h"
#include "checker/support/table.h"
#include "checker/support/text.h"

namespace memreuse::csv {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::array<std::string_view, 7> kGroupMarks = {
    ",", ".", " ", "'", kNoBreakSpace, "\xE2\x80\xAF", "\xE2\x80\x99"};

std::string_view WithoutPadding(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = Trimmed(text);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

// The digits of "1 234 567"; `text` itself if it is not grouped in threes by one mark.
std::string Ungrouped(std::string_view text) {
  const std::size_t head = text.find_first_not_of(kDigits);
  if (head == 0 || head > 3 || text[0] == '0') return std::string(text);
  for (const std::string_view mark : kGroupMarks) {
    std::string digits(text.substr(0, head));
    Scanner rest(text.substr(head), 0);
    while (rest.rest().size() >= mark.size() + 3 && rest.Skip(mark)) digits += rest.Take(3);
    if (rest.done()) return digits;
  }
  return std::string(text);
}

// "1.250" is 1250 in one country and a fraction in the next. A file whose cells are separated by
// commas comes from one where the comma is no decimal mark.
bool IsAmbiguous(std::string_view text, char separator) {
  const std::size_t mark = text.find_first_not_of(kDigits);
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text[0] != '0' &&
         text.find_first_not_of(kDigits, mark + 1) == text.npos &&
         (text[mark] == '.' || (text[mark] == ',' && separator != ','));
}

std::string_view WithoutZeroFraction(std::string_view text) {
  for (const std::string_view fraction : {".0", ".00", ",0", ",00"}) {
    if (text.ends_with(fraction)) return text.substr(0, text.size() - fraction.size());
  }
  return text;
}

// The digits of "1.024000e+03"; `text` itself unless it spells out each of them.
std::string WithoutExponent(std::string_view text) {
  const std::size_t mark = text.find_first_of("eE");
  if (mark == text.npos || mark == 0 || !text.substr(mark + 1).starts_with('+'))
    return std::string(text);
  std::size_t exponent = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + mark + 2, last, exponent);
  std::string digits(text.substr(0, mark));
  if (digits.size() > 1 && digits[1] == '.') digits.erase(1, 1);
  const bool exact = error == std::errc() && end == last && exponent < digits.size() &&
                     (mark == 1 || text[1] == '.') &&
                     digits.find_first_not_of('0', exponent + 1) == digits.npos;
  return exact ? digits.substr(0, exponent + 1) : std::string(text);
}

}  // namespace

bool RowReader::Next() {
  while (!rest_.empty()) {
    ReadRow();
    const bool blank = std::ranges::all_of(row_.cells, &std::string::empty);
    if (!blank || !row_.fault.empty()) return true;
  }
  return false;
}

void RowReader::ReadRow() {
  row_.line = line_++;
  row_.cells.clear();
  row_.fault = {};
  for (char end = separator_; end == separator_;) {
    row_.cells.push_back(ReadCell());
    if (rest_.empty()) return;
    end = rest_.front();
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  }
}

std::string RowReader::ReadCell() {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  if (!rest_.starts_with('"')) return std::string(WithoutPadding(TakeBare()));
  std::string cell = ReadQuoted();
  if (!Trimmed(TakeBare()).empty()) row_.fault = "text follows a cell's closing quote";
  return cell;
}

std::string RowReader::ReadQuoted() {
  std::string cell;
  while (true) {
    const std::size_t close = rest_.find('"', 1);
    if (close == rest_.npos) {
      row_.fault = "a quote is never closed; is the file cut off?";
      rest_ = {};
      return cell;
    }
    cell += rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
  }
  line_ += std::ranges::count(cell, '\n');
  return cell;
}

std::string_view RowReader::TakeBare() {
  std::size_t end = 0;
  while (end < rest_.size() && rest_[end] != separator_ && rest_[end] != '\n' &&
         rest_[end] != '\r') {
    ++end;
  }
  const std::string_view taken = rest_.substr(0, end);
  rest_.remove_prefix(end);
  return taken;
}

std::int64_t ParseWholeNumber(std::string_view cell, char separator) {
  const auto refuse = [cell](std::string_view why) {
    return InputError("", fmt::format("{} {}", Quote(cell), why));
  };
  Scanner scanner(WithoutPadding(cell), 0);
  if (scanner.done()) throw InputError("", "the cell is empty, and needs a whole number");
  const bool negative = scanner.Skip("-") || scanner.Skip("\xE2\x88\x92");
  if (!negative) scanner.Skip("+");
  const bool hex = scanner.Skip("0x") || scanner.Skip("0X");
  if (IsAmbiguous(scanner.rest(), separator)) {
    throw refuse("could be a fraction or thousands; save the numbers without separators");
  }
  const std::string digits = Ungrouped(WithoutZeroFraction(WithoutExponent(scanner.rest())));
  const char* const last = digits.data() + digits.size();
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), last, number, hex ? 16 : 10);
  if (error == std::errc::invalid_argument || end != last) {
    const bool rounded = cell.find("E+") != cell.npos || cell.find("e+") != cell.npos;
    throw refuse(rounded ? "may have been rounded; save the column with all of its digits"
                         : "is not a whole number");
  }
  if (error != std::errc() || number > kMaxNumber) throw refuse("is beyond 2^53 - 1");
  return negative ? -static_cast<std::int64_t>(number) : static_cast<std::int64_t>(number);
}

std::string TextOfCell(std::string_view cell) {
  if (cell.starts_with('\'') && LooksLikeFormula(cell)) cell.remove_prefix(1);
  return AsUtf8(cell);
}

}  // namespace memreuse::csv
