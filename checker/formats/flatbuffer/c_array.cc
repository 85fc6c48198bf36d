#include "checker/formats/flatbuffer/c_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
#include <optional>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::size_t kIdentifierStart = 4;
constexpr std::size_t kArraySearchBytes = 256 << 10;

bool HasIdentifier(std::string_view bytes, std::string_view identifier) {
  return bytes.size() > kIdentifierStart && bytes.substr(kIdentifierStart).starts_with(identifier);
}

// Cuts C source into words, numbers, quoted literals and single marks.
class CTokens {
 public:
  explicit CTokens(std::string_view text) : text_(text) {}

  // Empty at the end.
  std::string_view Next() {
    SkipBlanksAndComments();
    start_ = at_;
    if (at_ == text_.size()) return {};
    const char first = text_[at_++];
    if (first == '"' || first == '\'') {
      SkipLiteral(first);
    } else if (first == '-' || IsWordCharacter(first)) {
      while (at_ < text_.size() && IsWordCharacter(text_[at_])) ++at_;
    }
    return text_.substr(start_, at_ - start_);
  }

  // Where the latest token starts and ends.
  std::size_t start() const { return start_; }
  std::size_t end() const { return at_; }

  // Of the latest token.
  std::string Place() const {
    return fmt::format("line {}", 1 + std::count(text_.begin(), text_.begin() + start_, '\n'));
  }

 private:
  static bool IsWordCharacter(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  }

  void SkipBlanksAndComments() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (std::isspace(static_cast<unsigned char>(c)) != 0 || c == '\\') {
        ++at_;
      } else if (c == '/' && text_.substr(at_).starts_with("//")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (c == '/' && text_.substr(at_).starts_with("/*")) {
        at_ = std::min(text_.find("*/", at_ + 2), text_.size() - 2) + 2;
      } else {
        return;
      }
    }
  }

  void SkipLiteral(char quote) {
    while (at_ < text_.size() && text_[at_] != '\n') {
      const char c = text_[at_++];
      if (c == quote) return;
      if (c == '\\' && at_ < text_.size()) ++at_;
    }
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

// Reads 0x1c, 28, 034, 28u, -28 or 'T'.
std::optional<char> ParseCByte(std::string_view token) {
  if (token.size() == 3 && token[0] == '\'' && token[1] != '\\' && token[2] == '\'') {
    return token[1];
  }
  const bool negative = token.starts_with('-');
  if (negative) token.remove_prefix(1);
  if (token.ends_with('u') || token.ends_with('U')) token.remove_suffix(1);
  int base = token.starts_with('0') ? 8 : 10;
  if (token.starts_with("0x") || token.starts_with("0X")) {
    base = 16;
    token.remove_prefix(2);
  }
  unsigned value = 0;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value, base);
  if (error != std::errc() || end != token.data() + token.size()) return std::nullopt;
  if (value > (negative ? 128U : 255U)) return std::nullopt;
  return static_cast<char>(negative ? 256 - value : value);
}

bool ListHasIdentifier(CTokens list, std::string_view identifier) {
  std::string head;
  while (head.size() < kIdentifierStart + identifier.size()) {
    const std::optional<char> byte = ParseCByte(list.Next());
    if (!byte || list.Next() != ",") return false;
    head += *byte;
  }
  return HasIdentifier(head, identifier);
}

// Moves past the opening brace of the next array that has the identifier, if there is one.
bool SeekArray(CTokens& tokens, std::string_view identifier) {
  for (std::string_view token = tokens.Next(); !token.empty(); token = tokens.Next()) {
    if (token == "{" && ListHasIdentifier(tokens, identifier)) return true;
  }
  return false;
}

// Reads up to and including `closer`, which is empty for a list that ends with the text.
std::string ReadByteList(CTokens& tokens, std::string_view closer) {
  const auto refuse = [&](std::string_view found, std::string_view expected) {
    return InputError(tokens.Place(),
                      found.empty() ? "the C array has no closing brace, so the file is cut off"
                                    : fmt::format("expected {} in the C array, but found {}",
                                                  expected, Quote(found)));
  };
  std::string bytes;
  for (std::string_view token = tokens.Next(); token != closer; token = tokens.Next()) {
    const std::optional<char> byte = ParseCByte(token);
    if (!byte) throw refuse(token, "a byte");
    bytes += *byte;
    token = tokens.Next();
    if (token == closer) break;
    if (token != ",") throw refuse(token, "a comma");
  }
  return bytes;
}

bool NamesALength(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower.find("len") != std::string::npos || lower.find("size") != std::string::npos;
}

// Replaces the number in `name[N] =`, `name_len = N` and `#define NAME_SIZE N`.
std::string WithLengthReplaced(std::string_view text, std::size_t from, std::size_t to) {
  const std::string old_digits = std::to_string(from);
  std::string result;
  std::size_t copied = 0;
  CTokens tokens(text);
  std::string_view name;
  std::string_view previous;
  for (std::string_view token = tokens.Next(); !token.empty(); token = tokens.Next()) {
    const bool is_old = token.substr(0, token.find_first_of("uUlL")) == old_digits;
    if (is_old && (previous == "[" || NamesALength(name))) {
      result.append(text.substr(copied, tokens.start() - copied)).append(std::to_string(to));
      copied = tokens.start() + old_digits.size();
    }
    if (token != "=" && token != "(" && token != "{") name = token;
    previous = token;
  }
  return result.append(text.substr(copied));
}

}  // namespace

bool IsBinaryFlatbuffer(std::string_view input) {
  return input.size() > kIdentifierStart && input[kIdentifierStart - 1] == '\0';
}

bool HoldsFlatbuffer(std::string_view input, std::string_view identifier) {
  if (HasIdentifier(input, identifier)) return IsBinaryFlatbuffer(input);
  CTokens tokens(input.substr(0, kArraySearchBytes));
  if (CTokens(tokens).Next() == "{") return false;  // JSON, as no C file starts so.
  return ListHasIdentifier(tokens, identifier) || SeekArray(tokens, identifier);
}

std::string_view FlatbufferIn(std::string_view input, std::string_view identifier,
                              std::string& storage) {
  if (HasIdentifier(input, identifier)) return input;
  CTokens tokens(input);
  const bool bare_list = ListHasIdentifier(tokens, identifier);  // A file made for #include.
  if (!bare_list && !SeekArray(tokens, identifier)) {
    throw InputError("", fmt::format("neither the file nor a C array in it has the identifier {} "
                                     "at byte {}",
                                     Quote(identifier), kIdentifierStart));
  }
  storage = ReadByteList(tokens, bare_list ? "" : "}");
  if (SeekArray(tokens, identifier)) {
    throw InputError(tokens.Place(), "a second model starts here; give each a file of its own");
  }
  return storage;
}

std::string CByteList(std::string_view bytes) {
  constexpr std::size_t kBytesPerLine = 12;
  std::string list;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    fmt::format_to(std::back_inserter(list), "{} {:#04x},", i % kBytesPerLine == 0 ? "\n " : "",
                   static_cast<unsigned char>(bytes[i]));
  }
  return list + '\n';
}

std::string WithArrayReplaced(std::string_view source, std::string_view identifier,
                              std::string_view bytes) {
  CTokens tokens(source);
  if (ListHasIdentifier(tokens, identifier)) return CByteList(bytes).substr(1);
  SeekArray(tokens, identifier);
  const std::string_view before = source.substr(0, tokens.end());
  const std::size_t old_size = ReadByteList(tokens, "}").size();
  return WithLengthReplaced(before, old_size, bytes.size()) + CByteList(bytes) +
         WithLengthReplaced(source.substr(tokens.start()), old_size, bytes.size());
}

}  // namespace memreuse
