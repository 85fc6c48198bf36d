// Strict, typed reading of JSON in one pass, over simdjson's On-Demand parser. Every refusal is an
// InputError with the line, the column and the pointer.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "checker/formats/input.h"
#include "checker/model/document.h"

namespace memreuse::native {

// A value that has not been read yet. Each is read once, before the next is asked for.
using Json = simdjson::ondemand::value;

// The keys that one kind of object may have, besides "attrs".
struct Keys {
  std::string_view owner;    // "a tensor"
  std::size_t required = 0;  // The first so many must be there.
  std::span<const std::string_view> names;
};

class JsonReader {
 public:
  // `source` must outlive this. Strings that this returns last as long as it does.
  explicit JsonReader(const Source& source, std::size_t max_nesting = kMaxJsonDepth);

  Json Root();
  // Refuses anything after the root value.
  void ExpectEnd();

  // Calls `visit(key, value)` for each member. Refuses unknown, repeated and missing keys.
  template <typename Visit>
  void Members(Json value, const Keys& keys, Attrs& attrs, Visit visit) {
    const std::size_t start = OffsetOf(value);
    Expect(value, simdjson::ondemand::json_type::object, keys.owner);
    std::uint32_t seen = 0;
    for (auto member : Get(value.get_object())) {
      simdjson::ondemand::field field = Get(std::move(member));
      const std::size_t index = IndexOfKey(field, keys, seen);
      if (index == keys.names.size()) {
        attrs = FreeObject(field.value());
      } else {
        visit(keys.names[index], field.value());
      }
    }
    if (const std::uint32_t required = (1U << keys.required) - 1; (seen & required) != required) {
      RefuseMissingKey(start, keys, seen);
    }
  }

  template <typename Visit>
  void Elements(Json value, Visit visit) {
    Expect(value, simdjson::ondemand::json_type::array, "a list");
    for (auto element : Get(value.get_array())) visit(Get(element));
  }

  // The length of a list that is yet to be read. It costs a quick pass, and saves growing a vector.
  std::size_t Count(Json& value);

  bool IsObject(Json& value) const {
    return Get(value.type()) == simdjson::ondemand::json_type::object;
  }
  std::string_view String(Json value);
  bool Bool(Json value);
  std::uint64_t Whole(Json value);  // From 0 to kMaxNumber.
  std::uint64_t Positive(Json value);
  std::int64_t Signed(Json value);
  // Any object, checked and without its white space.
  std::string FreeObject(Json value);

  std::size_t OffsetOf(Json& value) const { return value.raw_json_token().data() - text_.data(); }
  [[noreturn]] void Refuse(std::size_t offset, const std::string& cause) const;

 private:
  template <typename T>
  T Get(simdjson::simdjson_result<T> result) const {
    T value;
    if (const simdjson::error_code error = std::move(result).get(value)) RefuseSyntax(error);
    return value;
  }
  void Expect(Json& value, simdjson::ondemand::json_type type, std::string_view wanted) const {
    if (Get(value.type()) != type) RefuseType(value, type, wanted);
  }
  [[noreturn]] void RefuseType(Json& value, simdjson::ondemand::json_type type,
                               std::string_view wanted) const;
  std::string_view KeyOf(simdjson::ondemand::field& field) const;
  std::size_t IndexOfKey(simdjson::ondemand::field& field, const Keys& keys,
                         std::uint32_t& seen) const;
  std::int64_t Integer(Json& value, bool may_be_negative) const;
  void CopyFree(Json value, std::size_t depth, std::string& out);
  void CopyFreeObject(Json value, std::size_t depth, std::string& out);
  [[noreturn]] void RefuseSyntax(simdjson::error_code error = simdjson::TAPE_ERROR) const;
  [[noreturn]] void RefuseMissingKey(std::size_t offset, const Keys& keys,
                                     std::uint32_t seen) const;

  std::string_view text_;
  bool has_escapes_;
  std::size_t max_nesting_;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
};

}  // namespace memreuse::native
