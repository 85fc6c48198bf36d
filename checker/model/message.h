// A sentence of a finding, which knows where its names are. A report can then show a name as its
// format demands, such as a code span in Markdown, whatever characters the name holds.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memreuse {

class Message {
 public:
  struct Part {
    std::string_view text;  // Of a name, without its quotes.
    bool is_name = false;
  };

  Message() = default;
  // Our own words, in which double quotes mark a name, such as a document's key.
  Message(const char* words) : Message(std::string_view(words)) {}
  Message(std::string_view words);
  // Words with no name in them, such as a formatted number.
  Message(std::string words) : text_(std::move(words)) {}
  template <std::integral T>
  Message(T number) : text_(std::to_string(number)) {}

  // An id or other text from the user, as Quote() shows it.
  static Message Name(std::string_view id);
  // A sentence that comes with the input. Double quotes mark names there too, but only those of
  // `ids` can themselves hold one.
  static Message FromSource(std::string_view sentence, std::span<const std::string_view> ids = {});
  // `pattern`, with each {} replaced by the next of `arguments`.
  static Message Format(std::string_view pattern, std::initializer_list<Message> arguments);

  // With each name in double quotes.
  const std::string& text() const { return text_; }
  std::vector<Part> parts() const;
  bool empty() const { return text_.empty(); }

  Message& operator+=(const Message& more);
  friend Message operator+(Message left, const Message& right) { return left += right; }
  bool operator==(const Message& other) const { return text_ == other.text_; }

 private:
  struct Quoted {
    std::size_t open = 0;  // The positions of the two quotes.
    std::size_t close = 0;
  };

  std::string text_;
  std::vector<Quoted> names_;
};

// Say("kernel {} needs {}", Message::Name(kernel.id), FormatCount(size, "byte"))
template <typename... Arguments>
Message Say(std::string_view pattern, const Arguments&... arguments) {
  return Message::Format(pattern, {Message(arguments)...});
}

}  // namespace memreuse
