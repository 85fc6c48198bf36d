#include "checker/reports/page/columns.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ostream>
#include <utility>

namespace memreuse::page {
namespace {

template <typename T, bool Differences = false>
std::string Packed(const Numbers& numbers) {
  std::string bytes(numbers.size() * sizeof(T), '\0');
  char* place = bytes.data();
  std::int64_t previous = 0;
  for (const std::int64_t number : numbers) {
    const auto narrow = static_cast<T>(Differences ? number - previous : number);
    std::memcpy(place, &narrow, sizeof(T));
    if constexpr (std::endian::native == std::endian::big) std::reverse(place, place + sizeof(T));
    place += sizeof(T);
    previous = number;
  }
  return bytes;
}

// The least and the most of some numbers and zero.
struct Extremes {
  std::int64_t least = 0;
  std::int64_t most = 0;

  void Add(std::int64_t number) {
    least = std::min(least, number);
    most = std::max(most, number);
  }

  template <typename T>
  bool Fit() const {
    return std::in_range<T>(least) && std::in_range<T>(most);
  }
};

struct NumberType {
  std::string_view name;
  std::size_t width = 0;
  std::string (*pack)(const Numbers&) = nullptr;
};

NumberType NarrowestFor(const Extremes& values) {
  if (values.Fit<std::uint8_t>()) return {"u8", 1, Packed<std::uint8_t>};
  if (values.Fit<std::uint16_t>()) return {"u16", 2, Packed<std::uint16_t>};
  if (values.Fit<std::uint32_t>()) return {"u32", 4, Packed<std::uint32_t>};
  if (values.Fit<std::int32_t>()) return {"i32", 4, Packed<std::int32_t>};
  return {"f64", 8, Packed<double>};
}

}  // namespace

void Texts::Add(std::string_view text) {
  bytes += text;
  ends.push_back(static_cast<std::int64_t>(bytes.size()));
}

void Labels::Add(std::string_view label) {
  // Neighbours are mostly alike, and the lookup is what costs.
  if (!codes_.empty() && label == latest_) return codes_.push_back(codes_.back());
  latest_ = label;
  const auto [entry, is_new] = code_of_.try_emplace(latest_, std::ssize(names_.ends));
  if (is_new) names_.Add(label);
  codes_.push_back(entry->second);
}

void Lists::Add(const std::vector<std::uint32_t>& list) {
  values.insert(values.end(), list.begin(), list.end());
  ends.push_back(std::ssize(values));
}

void Columns::Add(const std::string& name, const Numbers& numbers) {
  Extremes values;
  Extremes differences;
  std::int64_t previous = 0;
  for (const std::int64_t number : numbers) {
    values.Add(number);
    differences.Add(number - std::exchange(previous, number));
  }
  const NumberType type = NarrowestFor(values);
  const std::size_t length = numbers.size();
  if (values.least == values.most) {
    Append({name, type.name, "zeros", length}, {});
  } else if (type.width > 1 && differences.Fit<std::int8_t>()) {
    Append({name, type.name, "i8", length}, Packed<std::int8_t, true>(numbers));
  } else if (type.width > 2 && differences.Fit<std::int16_t>()) {
    Append({name, type.name, "i16", length}, Packed<std::int16_t, true>(numbers));
  } else {
    Append({name, type.name, "", length}, type.pack(numbers));
  }
}

void Columns::Add(const std::string& name, const Texts& texts) {
  Append({name + ".bytes", "u8", "", texts.bytes.size()}, texts.bytes);
  Add(name + ".ends", texts.ends);
}

void Columns::Add(const std::string& name, const Labels& labels) {
  Add(name + ".names", labels.names());
  Add(name + ".codes", labels.codes());
}

void Columns::Add(const std::string& name, const Lists& lists) {
  Add(name + ".values", lists.values);
  Add(name + ".ends", lists.ends);
}

void Columns::Append(Column column, std::string bytes) {
  bytes.append((kAlignment - bytes.size() % kAlignment) % kAlignment, '\0');
  // Where every tensor is one box, as in a table of lifetimes, several columns are the same.
  auto block = blocks_.begin();
  for (; block != blocks_.end() && *block != bytes; ++block) column.offset += block->size();
  if (block == blocks_.end()) blocks_.push_back(std::move(bytes));
  columns_.push_back(std::move(column));
}

void Columns::WriteIndex(JsonWriter& json) const {
  json.BeginObject();
  for (const Column& column : columns_) {
    json.Key(column.name).BeginObject().Field("type", column.type);
    if (!column.packing.empty()) json.Field("packing", column.packing);
    json.Field("offset", column.offset).Field("length", column.length).EndObject();
  }
  json.EndObject();
}

void Columns::WriteData(std::ostream& out) const {
  for (const std::string& block : blocks_) out << block;
}

}  // namespace memreuse::page
