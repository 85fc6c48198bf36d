#include "checker/formats/native/json_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "checker/formats/native/json_number.h"
#include "checker/formats/native/json_place.h"
#include "checker/support/text.h"

namespace memreuse::native {
namespace {

using JsonType = simdjson::ondemand::json_type;

static_assert(Source::kPadding >= simdjson::SIMDJSON_PADDING);

// A scalar's text, or a container's first bracket.
inline std::string_view TokenOf(Json& value) {
  std::string_view token = value.raw_json_token();
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
  };
  while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
  return token;
}

bool IsWellFormed(std::string_view token, JsonType type) {
  if (type == JsonType::number) return ParseJsonNumber(token).kind != JsonNumber::Kind::kMalformed;
  if (type == JsonType::boolean) return token == "true" || token == "false";
  return type != JsonType::null || token == "null";
}

std::string Described(std::string_view token, JsonType type) {
  constexpr std::size_t kLongest = 40;
  const std::string shown =
      Printable(token.substr(0, kLongest)) + (token.size() > kLongest ? "..." : "");
  if (type == JsonType::object) return "an object";
  if (type == JsonType::array) return "a list";
  return type == JsonType::string ? "the string " + shown : shown;
}

}  // namespace

JsonReader::JsonReader(const Source& source, std::size_t max_nesting)
    : text_(source.bytes()),
      has_escapes_(text_.find('\\') != std::string_view::npos),
      max_nesting_(max_nesting) {
  const simdjson::error_code error =
      parser_.iterate(text_.data(), text_.size(), text_.size() + Source::kPadding).get(document_);
  if (error != simdjson::SUCCESS) RefuseSyntax(error);
}

Json JsonReader::Root() {
  const std::size_t first = text_.find_first_not_of(" \t\r\n");
  if (text_[first] != '{') Refuse(first, "a document is a JSON object, which starts with {");
  if (text_[text_.find_last_not_of(" \t\r\n")] != '}') RefuseSyntax();
  return Get(document_.get_value());
}

void JsonReader::ExpectEnd() {
  if (document_.current_location().error() != simdjson::OUT_OF_BOUNDS) RefuseSyntax();
}

void JsonReader::RefuseType(Json& value, JsonType type, std::string_view wanted) const {
  const JsonType found = Get(value.type());
  if (!IsWellFormed(TokenOf(value), found)) RefuseSyntax();
  const bool say_object = type == JsonType::object && wanted != "an object";
  Refuse(OffsetOf(value),
         fmt::format("wrong type: expected {}{}, but found {}", wanted,
                     say_object ? " (an object)" : "", Described(TokenOf(value), found)));
}

std::string_view JsonReader::KeyOf(simdjson::ondemand::field& field) const {
  const char* const start = field.key().raw();
  const char* end = start;
  while (*end != '"' && *end != '\\') ++end;
  return *end == '"' ? std::string_view(start, end) : Get(field.unescaped_key());
}

// "attrs" has the index after the last name.
std::size_t JsonReader::IndexOfKey(simdjson::ondemand::field& field, const Keys& keys,
                                   std::uint32_t& seen) const {
  const char* const raw = field.key().raw();
  for (std::size_t i = 0; i < keys.names.size(); ++i) {
    // The common case, without measuring the key: the padding is longer than any name.
    const std::string_view name = keys.names[i];
    if (raw[name.size()] != '"' || (seen >> i & 1) != 0 ||
        std::mismatch(name.begin(), name.end(), raw).first != name.end())
      continue;
    seen |= 1U << i;
    return i;
  }
  const std::size_t offset = raw - 1 - text_.data();
  const std::string_view key = KeyOf(field);
  const std::size_t index = std::ranges::find(keys.names, key) - keys.names.begin();
  if (index == keys.names.size() && key != "attrs") {
    std::vector<std::string_view> known(keys.names.begin(), keys.names.end());
    known.emplace_back("attrs");
    Refuse(offset, fmt::format("unknown key {} in {}; the nearest known one is \"{}\"", Quote(key),
                               keys.owner, Nearest(key, known)));
  }
  if ((seen >> index & 1) != 0) Refuse(offset, fmt::format("duplicate key {}", Quote(key)));
  seen |= 1U << index;
  return index;
}

std::size_t JsonReader::Count(Json& value) {
  Expect(value, JsonType::array, "a list");
  return Get(value.count_elements());
}

std::string_view JsonReader::String(Json value) {
  Expect(value, JsonType::string, "a string");
  const std::string_view token = TokenOf(value);
  if (has_escapes_ && token.find('\\') != std::string_view::npos) return Get(value.get_string());
  Get(value.get_raw_json_string());
  return token.substr(1, token.size() - 2);
}

bool JsonReader::Bool(Json value) {
  Expect(value, JsonType::boolean, "true or false");
  if (!IsWellFormed(TokenOf(value), JsonType::boolean)) RefuseSyntax();
  return TokenOf(value) == "true";
}

std::int64_t JsonReader::Integer(Json& value, bool may_be_negative) const {
  Expect(value, JsonType::number, "a whole number");
  const JsonNumber number = ParseJsonNumber(TokenOf(value));
  const auto refuse = [&](std::string_view why) {
    Refuse(OffsetOf(value), fmt::format("{} {}", Described(TokenOf(value), JsonType::number), why));
  };
  if (number.kind == JsonNumber::Kind::kMalformed) RefuseSyntax();
  if (number.negative && !may_be_negative) {
    refuse("is negative; expected a whole number from 0 to 2^53 - 1");
  }
  if (number.kind == JsonNumber::Kind::kFractional)
    refuse("is fractional; expected a whole number");
  if (number.kind == JsonNumber::Kind::kTooLarge) {
    refuse("is too large; the limit is 2^53 - 1 (9007199254740991)");
  }
  const auto magnitude = static_cast<std::int64_t>(number.magnitude);
  return number.negative ? -magnitude : magnitude;
}

std::uint64_t JsonReader::Whole(Json value) { return Integer(value, /*may_be_negative=*/false); }

std::int64_t JsonReader::Signed(Json value) { return Integer(value, /*may_be_negative=*/true); }

std::uint64_t JsonReader::Positive(Json value) {
  const std::uint64_t number = Whole(value);
  if (number == 0) Refuse(OffsetOf(value), "0 is not allowed here; the least is 1");
  return number;
}

std::string JsonReader::FreeObject(Json value) {
  Expect(value, JsonType::object, "an object");
  std::string text;
  CopyFree(value, 1, text);
  return text;
}

void JsonReader::CopyFree(Json value, std::size_t depth, std::string& out) {
  if (depth > max_nesting_) {
    throw TooLargeError(PlaceOf(text_, OffsetOf(value)),
                        fmt::format("the JSON nests past the limit of {} levels", max_nesting_));
  }
  const JsonType type = Get(value.type());
  if (type == JsonType::object) return CopyFreeObject(value, depth, out);
  if (type == JsonType::array) {
    out += '[';
    Elements(value, [&](Json element) {
      if (out.back() != '[') out += ',';
      CopyFree(element, depth + 1, out);
    });
    out += ']';
    return;
  }
  if (!IsWellFormed(TokenOf(value), type)) RefuseSyntax();
  out += TokenOf(value);
  if (type == JsonType::string) String(value);
}

void JsonReader::CopyFreeObject(Json value, std::size_t depth, std::string& out) {
  std::unordered_set<std::string_view> keys;
  out += '{';
  for (auto member : Get(value.get_object())) {
    simdjson::ondemand::field field = Get(std::move(member));
    const char* const start = field.key().raw() - 1;
    const char* end = start + 1;
    while (*end != '"') end += *end == '\\' ? 2 : 1;
    if (!keys.empty()) out += ',';
    out.append(start, end + 1) += ':';
    if (const std::string_view key = KeyOf(field); !keys.insert(key).second) {
      Refuse(start - text_.data(), fmt::format("duplicate key {}", Quote(key)));
    }
    CopyFree(field.value(), depth + 1, out);
  }
  out += '}';
}

void JsonReader::Refuse(std::size_t offset, const std::string& cause) const {
  throw InputError(PlaceOf(text_, offset), cause);
}

void JsonReader::RefuseSyntax(simdjson::error_code error) const {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  throw SyntaxError(text_);
}

void JsonReader::RefuseMissingKey(std::size_t offset, const Keys& keys, std::uint32_t seen) const {
  Refuse(offset, fmt::format("missing key: {} needs \"{}\"", keys.owner,
                             keys.names[std::countr_one(seen)]));
}

}  // namespace memreuse::native
