// Named columns of numbers and text, packed so that a browser can use them without parsing. A
// million tensors as JSON would cost it seconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checker/support/json_writer.h"

namespace memreuse::page {

using Numbers = std::vector<std::int64_t>;

// Row i is bytes [ends[i - 1], ends[i]).
struct Texts {
  std::string bytes;
  Numbers ends;

  void Add(std::string_view text);
};

// For text that repeats: row i is names[codes[i]].
class Labels {
 public:
  void Add(std::string_view label);

  const Texts& names() const { return names_; }
  const Numbers& codes() const { return codes_; }

 private:
  std::unordered_map<std::string, std::int64_t> code_of_;
  std::string latest_;
  Texts names_;
  Numbers codes_;
};

// Row i is values [ends[i - 1], ends[i]).
struct Lists {
  Numbers values;
  Numbers ends;

  void Add(const std::vector<std::uint32_t>& list);
};

class Columns {
 public:
  static constexpr std::size_t kAlignment = 8;

  // Stored little-endian, in the narrowest `type` of u8, u16, u32, i32 and f64 that holds them all,
  // unless a `packing` takes less: "zeros" is no bytes, and "i8" and "i16" are each number's
  // difference from the one before, since most columns rise slowly.
  void Add(const std::string& name, const Numbers& numbers);
  void Add(const std::string& name, const Texts& texts);    // NAME.bytes and NAME.ends
  void Add(const std::string& name, const Labels& labels);  // NAME.names and NAME.codes
  void Add(const std::string& name, const Lists& lists);    // NAME.values and NAME.ends

  // An object that gives each name its {type, packing, offset, length}; offsets are into
  // WriteData()'s bytes.
  void WriteIndex(JsonWriter& json) const;
  void WriteData(std::ostream& out) const;

 private:
  struct Column {
    std::string name;
    std::string_view type;
    std::string_view packing;
    std::size_t length = 0;
    std::size_t offset = 0;
  };

  void Append(Column column, std::string bytes);

  std::vector<Column> columns_;
  std::vector<std::string> blocks_;  // All different, and padded to kAlignment.
};

}  // namespace memreuse::page
