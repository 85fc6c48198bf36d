#include "server/store/postgres/values.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <charconv>
#include <span>
#include <utility>

#include "checker/support/text.h"

namespace memreuse::store {
namespace {

// The ids of the built-in types, which never change.
constexpr Oid kByteaType = 17;
constexpr Oid kBigintType = 20;
constexpr Oid kTextType = 25;
constexpr Oid kDoubleType = 701;
constexpr Oid kBigintArrayType = 1016;
[[maybe_unused]] constexpr Oid kNumericType = 1700;

constexpr char kTextEscape = '\1';

std::string BigEndian(std::uint64_t word) {
  std::string bytes(8, '\0');
  for (int i = 7; i >= 0; --i, word >>= 8) bytes[i] = static_cast<char>(word & 0xff);
  return bytes;
}

std::string EncodeIds(std::span<const std::int64_t> ids) {
  const auto half = [](std::uint64_t number) { return BigEndian(number).substr(4); };
  // One dimension, no nulls, the type, the length, and the first index.
  std::string bytes = half(1) + half(0) + half(kBigintType) + half(ids.size()) + half(1);
  for (const std::int64_t id : ids) bytes.append(half(sizeof id)).append(BigEndian(id));
  return bytes;
}

std::string EscapeText(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const auto first = static_cast<std::uint8_t>(text.front());
    const std::size_t length = first <= kTextEscape ? 0 : Utf8Length(text);
    if (length == 0) escaped.append(fmt::format("{}{:02x}", kTextEscape, first));
    escaped.append(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return escaped;
}

std::string UnescapeText(std::string_view text) {
  std::string plain;
  for (std::size_t at = text.find(kTextEscape); at != text.npos && at + 3 <= text.size();
       at = text.find(kTextEscape)) {
    std::uint8_t byte = 0;
    std::from_chars(text.data() + at + 1, text.data() + at + 3, byte, 16);
    plain.append(text.substr(0, at)).push_back(static_cast<char>(byte));
    text.remove_prefix(at + 3);
  }
  return plain.append(text);
}

class PostgresRows final : public RowSource {
 public:
  explicit PostgresRows(std::shared_ptr<pg_result> answer) : answer_(std::move(answer)) {}

  bool Step() override { return ++row_ < PQntuples(answer_.get()); }
  bool IsNull(int column) override { return PQgetisnull(answer_.get(), row_, column) != 0; }
  double Real(int column) override { return std::bit_cast<double>(Integer(column)); }

  std::int64_t Integer(int column) override {
    assert(PQftype(answer_.get(), column) != kNumericType);
    const std::string_view bytes = Field(column);
    std::uint64_t word = !bytes.empty() && (bytes.front() & 0x80) != 0 ? UINT64_MAX : 0;
    for (const unsigned char byte : bytes) word = word << 8 | byte;
    return static_cast<std::int64_t>(word);
  }

  std::string Text(int column) override {
    const bool binary = PQftype(answer_.get(), column) == kByteaType;
    return binary ? std::string(Field(column)) : UnescapeText(Field(column));
  }

 private:
  std::string_view Field(int column) const {
    return {PQgetvalue(answer_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(answer_.get(), row_, column))};
  }

  std::shared_ptr<pg_result> answer_;
  int row_ = -1;
};

}  // namespace

unsigned PostgresTypeOf(const SqlValue& value) {
  constexpr std::array kTypes = {kBigintType, kDoubleType, kTextType, kByteaType, kBigintArrayType};
  return kTypes.at(static_cast<std::size_t>(value.type));
}

std::string EncodeForPostgres(const SqlValue& value) {
  if (value.type == SqlValue::Type::kText) return EscapeText(value.bytes);
  if (value.type == SqlValue::Type::kBinary) return std::string(value.bytes);
  if (value.type == SqlValue::Type::kIds) return EncodeIds(value.ids);
  const bool real = value.type == SqlValue::Type::kReal;
  return BigEndian(real ? std::bit_cast<std::uint64_t>(value.real)
                        : static_cast<std::uint64_t>(value.integer));
}

Rows RowsOfPostgres(std::shared_ptr<pg_result> answer) {
  return Rows(std::make_unique<PostgresRows>(std::move(answer)));
}

}  // namespace memreuse::store
