#include "checker/model/message.h"

#include <cassert>

#include "checker/support/text.h"

namespace memreuse {

Message::Message(std::string_view words) : text_(words) {
  for (std::size_t open = words.find('"'); open != std::string_view::npos;) {
    const std::size_t close = words.find('"', open + 1);
    if (close == std::string_view::npos) break;
    names_.push_back({open, close});
    open = words.find('"', close + 1);
  }
}

Message Message::Name(std::string_view id) {
  Message name(Quote(id));
  name.names_.push_back({0, name.text_.size() - 1});
  return name;
}

Message Message::FromSource(std::string_view sentence, std::span<const std::string_view> ids) {
  const std::string printable = Printable(sentence);
  std::string_view rest = printable;
  Message message;
  for (const std::string_view id : ids) {
    if (id.find('"') == std::string_view::npos) continue;
    const Message name = Name(id);
    const std::size_t start = rest.find(name.text_);
    if (start == std::string_view::npos) continue;
    (message += rest.substr(0, start)) += name;
    rest.remove_prefix(start + name.text_.size());
  }
  return message += rest;
}

Message Message::Format(std::string_view pattern, std::initializer_list<Message> arguments) {
  Message message;
  for (const Message& argument : arguments) {
    const std::size_t hole = pattern.find("{}");
    assert(hole != std::string_view::npos);
    (message += pattern.substr(0, hole)) += argument;
    pattern.remove_prefix(hole + 2);
  }
  assert(pattern.find("{}") == std::string_view::npos);
  return message += pattern;
}

std::vector<Message::Part> Message::parts() const {
  const std::string_view text = text_;
  std::vector<Part> parts;
  std::size_t done = 0;
  for (const Quoted name : names_) {
    if (name.open > done) parts.push_back({text.substr(done, name.open - done)});
    parts.push_back({text.substr(name.open + 1, name.close - name.open - 1), /*is_name=*/true});
    done = name.close + 1;
  }
  if (done < text.size()) parts.push_back({text.substr(done)});
  return parts;
}

Message& Message::operator+=(const Message& more) {
  for (const Quoted name : more.names_)
    names_.push_back({name.open + text_.size(), name.close + text_.size()});
  text_ += more.text_;
  return *this;
}

}  // namespace memreuse
