// Writes JSON as it goes, so that a million tensors never stand in a tree. Strings always come out
// as valid UTF-8: a stray byte becomes U+FFFD.
#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memreuse {

class JsonWriter {
 public:
  // Containers nested up to `broken_depth` deep get one member a line; 0 writes a single line.
  // Text reaches `out` in large pieces, and all of it once the outermost value is complete.
  explicit JsonWriter(std::ostream& out, int broken_depth = 0)
      : out_(out), broken_depth_(broken_depth) {}

  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }
  JsonWriter& Key(std::string_view key);

  JsonWriter& Null() { return Raw("null"); }
  JsonWriter& Raw(std::string_view json);  // One value that is JSON already.
  JsonWriter& Value(std::string_view text);
  JsonWriter& Value(double number);
  template <std::integral T>
  JsonWriter& Value(T value) {
    if constexpr (std::same_as<T, bool>) {
      return Raw(value ? "true" : "false");
    } else {
      return Raw(std::to_string(value));
    }
  }
  template <typename T>
  JsonWriter& Value(const std::optional<T>& value) {
    return value ? Value(*value) : Null();
  }
  template <typename T>
  JsonWriter& Value(const std::vector<T>& values) {
    BeginArray();
    for (const T& value : values) Value(value);
    return EndArray();
  }

  template <typename T>
  JsonWriter& Field(std::string_view key, const T& value) {
    return Key(key).Value(value);
  }
  // Leaves the key out if there is no value.
  template <typename T>
  JsonWriter& FieldIfSet(std::string_view key, const std::optional<T>& value) {
    return value ? Field(key, *value) : *this;
  }

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  void BeginValue();
  JsonWriter& EndValue();
  void AppendString(std::string_view text);
  void BreakLine();

  std::ostream& out_;
  int broken_depth_;
  int depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
  std::string pending_;
};

}  // namespace memreuse
