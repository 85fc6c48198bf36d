#include "checker/support/json_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <ostream>

#include "checker/support/text.h"

namespace memreuse {

JsonWriter& JsonWriter::Key(std::string_view key) {
  BeginValue();
  AppendString(key);
  pending_ += broken_depth_ > 0 ? ": " : ":";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  BeginValue();
  pending_ += json;
  return EndValue();
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  BeginValue();
  AppendString(text);
  return EndValue();
}

JsonWriter& JsonWriter::Value(double number) {
  return std::isfinite(number) ? Raw(fmt::format("{}", number)) : Null();
}

JsonWriter& JsonWriter::Open(char bracket) {
  BeginValue();
  pending_ += bracket;
  ++depth_;
  first_ = true;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  const bool broken = depth_-- <= broken_depth_;
  if (broken && !first_) BreakLine();
  pending_ += bracket;
  first_ = false;
  return EndValue();
}

void JsonWriter::BeginValue() {
  if (after_key_ || depth_ == 0) {
    after_key_ = false;
    return;
  }
  if (!first_) pending_ += ',';
  if (depth_ <= broken_depth_) {
    BreakLine();
  } else if (!first_ && broken_depth_ > 0) {
    pending_ += ' ';
  }
  first_ = false;
}

JsonWriter& JsonWriter::EndValue() {
  constexpr std::size_t kPieceBytes = 1 << 16;
  if (depth_ == 0 || pending_.size() >= kPieceBytes) {
    out_ << pending_;
    pending_.clear();
  }
  return *this;
}

void JsonWriter::AppendString(std::string_view text) {
  pending_ += '"';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '"' || byte == '\\') {
      pending_ += '\\';
      pending_ += text[i];
    } else if (byte == '\n') {
      pending_ += "\\n";
    } else if (byte < 0x20 || byte == 0x7F) {
      pending_ += fmt::format("\\u{:04x}", byte);
    } else if (byte < 0x80) {
      pending_ += text[i];
    } else if (const std::size_t length = Utf8Length(text.substr(i)); length > 0) {
      pending_ += text.substr(i, length);
      i += length - 1;
    } else {
      pending_ += "\\ufffd";
    }
  }
  pending_ += '"';
}

void JsonWriter::BreakLine() {
  pending_ += '\n';
  pending_.append(2 * static_cast<std::size_t>(depth_), ' ');
}

}  // namespace memreuse
