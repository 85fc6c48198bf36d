#include "checker/support/text.h"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "checker/support/input_error.h"

namespace memreuse {
namespace {

struct DecodedCharacter {
  UChar32 code = -1;  // Negative if the bytes are not well-formed.
  int length = 0;
};

DecodedCharacter FirstCharacter(std::string_view text) {
  DecodedCharacter first;
  const int size = static_cast<int>(std::min<std::size_t>(text.size(), U8_MAX_LENGTH));
  if (size > 0) U8_NEXT(text.data(), first.length, size, first.code);
  return first;
}

bool IsControlCharacter(UChar32 code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::optional<Bytes> UnitBytes(std::string_view written) {
  std::string unit;
  for (const unsigned char letter : written) unit += static_cast<char>(std::tolower(letter));
  if (unit.empty() || unit == "b") return 1;
  Bytes decimal = 1;
  Bytes binary = 1;
  for (const char prefix : std::string_view("kmgtp")) {
    decimal *= 1000;
    binary *= 1024;
    if (unit == std::string{prefix, 'b'}) return decimal;
    if (unit == std::string{prefix, 'i', 'b'}) return binary;
  }
  return std::nullopt;
}

// "1,000,000" as reports print it. Commas that do not part thousands, as in "1,5", give nothing.
std::string Ungrouped(std::string_view number) {
  const std::size_t first = number.find(',');
  if (first == number.npos) return std::string(number);
  const std::size_t whole = std::min(number.find('.'), number.size());
  if (first == 0 || first > 3 || number.front() == '0') return "";
  std::string digits;
  for (std::size_t at = 0; at < number.size(); ++at) {
    const bool parts_thousands = at > 0 && at < whole && (whole - at) % 4 == 0;
    if ((number[at] == ',') != parts_thousands) return "";
    if (!parts_thousands) digits += number[at];
  }
  return digits;
}

}  // namespace

std::size_t Utf8Length(std::string_view text) {
  const DecodedCharacter first = FirstCharacter(text);
  return first.code < 0 ? 0 : first.length;
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto [code, length] = FirstCharacter(text);
    if (code < 0) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (IsControlCharacter(code)) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(code < 0 ? 1 : length);
  }
  return out;
}

std::string Quote(std::string_view text) {
  constexpr std::size_t kKeptAtEachEnd = 120;
  if (text.size() <= 3 * kKeptAtEachEnd) return '"' + Printable(text) + '"';
  std::size_t head = kKeptAtEachEnd;
  std::size_t tail = text.size() - kKeptAtEachEnd;
  while (head > 0 && U8_IS_TRAIL(text[head])) --head;
  while (tail < text.size() && U8_IS_TRAIL(text[tail])) ++tail;
  return fmt::format("\"{}...{}\"", Printable(text.substr(0, head)), Printable(text.substr(tail)));
}

std::string FormatNumber(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string FormatCount(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", FormatNumber(number), noun, number == 1 ? "" : "s");
}

std::string HumanSize(Bytes size) {
  if (size < 1024) return fmt::format("{} B", size);
  constexpr std::string_view kPrefixes = "KMGTPE";
  double scaled = static_cast<double>(size) / 1024;
  std::size_t prefix = 0;
  for (; scaled >= 1024; ++prefix) scaled /= 1024;
  return fmt::format("{:.2f} {}iB", scaled, kPrefixes[prefix]);
}

Bytes ParseSize(std::string_view text) {
  const auto refuse = [text](std::string_view why) {
    return InputError("", fmt::format("{} is not a size: {}", Quote(text), why));
  };
  const std::string_view typed = text.substr(0, text.find_first_not_of("0123456789.,"));
  const std::string number = Ungrouped(typed);
  std::string_view rest = text.substr(typed.size());
  if (rest.starts_with(' ')) rest.remove_prefix(1);
  const std::optional<Bytes> unit = UnitBytes(rest);
  if (!unit || number.empty() || number == "." || std::ranges::count(number, '.') > 1) {
    throw refuse("write bytes, or a number with a unit such as 512KiB or 2MB");
  }
  if (number.size() > 20) throw refuse("it has too many digits");
  __extension__ using Wide = unsigned __int128;
  Wide scaled = 0;
  Wide divisor = 1;
  bool in_fraction = false;
  for (const char digit : number) {
    if (digit == '.') {
      in_fraction = true;
      continue;
    }
    scaled = scaled * 10 + Wide{*unit} * (digit - '0');
    if (in_fraction) divisor *= 10;
  }
  // "1.3MiB" is an ordinary way to write a limit, so with a unit the odd fraction is dropped.
  if (*unit == 1 && scaled % divisor != 0) throw refuse("it is not a whole number of bytes");
  if (scaled / divisor > kMaxNumber) throw refuse("it is larger than 2^53 - 1 bytes");
  return static_cast<Bytes>(scaled / divisor);
}

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(static_cast<unsigned char>(letter)) ==
                        std::tolower(static_cast<unsigned char>(b[j - 1]));
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

std::string_view Nearest(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t kLongestCompared = 64;
  return *std::ranges::min_element(candidates, {}, [word](std::string_view candidate) {
    return EditDistance(word.substr(0, kLongestCompared), candidate.substr(0, kLongestCompared));
  });
}

std::string_view Version() { return MEMREUSE_VERSION; }

}  // namespace memreuse
