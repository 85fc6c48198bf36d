#include "checker/formats/native/json_place.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "checker/support/text.h"

namespace memreuse::native {
namespace {

std::string PointerTo(std::string_view text, std::size_t offset) {
  struct Level {
    bool is_array = false;
    std::size_t index = 0;
    std::optional<std::string_view> key;
  };
  std::vector<Level> levels;
  for (std::size_t i = 0; i < text.size() && i <= offset; ++i) {
    const char letter = text[i];
    if (letter == '"') {
      const std::size_t start = ++i;
      while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
      if (!levels.empty() && !levels.back().key && i < text.size()) {
        levels.back().key = text.substr(start, i - start);
      }
    } else if (i == offset) {
      break;
    } else if (letter == '{' || letter == '[') {
      levels.push_back({.is_array = letter == '['});
    } else if (!levels.empty() && (letter == '}' || letter == ']')) {
      levels.pop_back();
    } else if (!levels.empty() && letter == ',') {
      ++levels.back().index;
      levels.back().key.reset();
    }
  }
  constexpr std::size_t kLongest = 200;
  std::string pointer;
  for (const Level& level : levels) {
    if (pointer.size() > kLongest) return Printable(pointer) + "/...";
    if (!level.is_array && !level.key) break;
    pointer += '/';
    const std::string step =
        level.is_array ? std::to_string(level.index) : std::string(level.key->substr(0, kLongest));
    for (const char letter : step) {
      pointer += letter == '~' ? "~0" : letter == '/' ? "~1" : std::string(1, letter);
    }
  }
  return Printable(pointer);
}

// Lets every value pass, and keeps the first error.
class ErrorFinder : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return true; }
  bool key(string_t&) override { return true; }
  bool end_object() override { return true; }
  bool start_array(std::size_t) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t bytes_read, const std::string&,
                   const nlohmann::json::exception& error) override {
    position = bytes_read;
    message = error.what();
    return false;
  }

  std::size_t position = 0;
  std::string message;
};

// The library's message without its own prefix and its echo of the input.
std::string CauseIn(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  constexpr std::size_t kLongest = 160;
  return Printable(message.substr(0, std::min(message.find("; last read"), kLongest)));
}

}  // namespace

std::string PlaceOf(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto column = std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; });
  const std::string pointer = PointerTo(text, offset);
  return fmt::format("line {}, column {}{}", std::ranges::count(before, '\n') + 1, column + 1,
                     pointer.empty() ? "" : " (" + pointer + ")");
}

InputError SyntaxError(std::string_view text) {
  ErrorFinder finder;
  if (nlohmann::json::sax_parse(text, &finder)) {
    // That library takes a NUL byte for the end of the text.
    return {PlaceOf(text, std::min(text.find('\0'), text.size())),
            "not valid JSON: something follows the document"};
  }
  if (finder.position > text.size()) {
    return {PlaceOf(text, text.size()), "the JSON is cut off: the input ends in the middle of it"};
  }
  const std::size_t offset = finder.position - 1;
  const std::string hint = text[offset] == '/' ? " (JSON has no comments; use \"attrs\")" : "";
  return {PlaceOf(text, offset), "not valid JSON: " + CauseIn(finder.message) + hint};
}

}  // namespace memreuse::native
