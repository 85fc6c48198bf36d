#include "checker/formats/text/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "checker/model/document.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

bool IsLineSpace(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

}  // namespace

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && IsLineSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsLineSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string AsUtf8(std::string_view text) {
  if (std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; })) {
    return std::string(text);
  }
  std::string out;
  while (!text.empty()) {
    const std::size_t length = Utf8Length(text);
    if (length == 0) {
      const auto byte = static_cast<unsigned char>(text[0]);
      out += static_cast<char>(0xC0 | byte >> 6);
      out += static_cast<char>(0x80 | (byte & 0x3F));
    }
    out += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

void Scanner::SkipSpaces() {
  while (!rest_.empty() && IsLineSpace(rest_.front())) rest_.remove_prefix(1);
}

std::string_view Scanner::Take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

void Scanner::Expect(std::string_view prefix) {
  if (!Skip(prefix)) throw Expected(Quote(prefix));
}

void Scanner::ExpectEnd() const {
  if (!done()) throw Expected("the end of the line");
}

std::uint64_t Scanner::Number() {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
  if (error == std::errc::invalid_argument) throw Expected("a whole number");
  const std::string_view digits = Take(end - rest_.data());
  if (error != std::errc() || number > kMaxNumber) {
    throw Error(fmt::format("{} is larger than 2^53 - 1", Quote(digits)));
  }
  return number;
}

InputError Scanner::Error(const std::string& cause) const {
  return {fmt::format("line {}{}{}", line_, part_.empty() ? "" : " of the ", part_), cause};
}

InputError Scanner::Expected(const std::string& what) const {
  constexpr std::size_t kShown = 60;
  if (done()) return Error(fmt::format("expected {}, but nothing follows; is it cut off?", what));
  return Error(fmt::format("expected {}, found {}", what, Quote(rest_.substr(0, kShown))));
}

void Lines::Advance() {
  current_ = {};
  while (current_.empty() && !rest_.empty()) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    current_ = Trimmed(line);
    ++number_;
  }
}

}  // namespace memreuse
