// The ids of one kind of thing in a document. An id may be used before it is defined, so each gets
// a number, its symbol, when it is first seen. Where all definitions come first, symbols are
// indices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace memreuse::native {

class NameTable {
 public:
  struct Unknown {
    std::string_view name;
    std::size_t offset = 0;  // Of its first use.
    std::optional<std::string_view> nearest;
  };

  // `name` must outlive this.
  std::uint32_t Use(std::string_view name, std::size_t offset);
  // Makes room for this many ids.
  void Reserve(std::size_t count);
  // Gives `name` the next index. False if it has one already.
  bool Define(std::string_view name);

  // The first id that was used and never defined.
  std::optional<Unknown> FirstUnknown() const;
  std::size_t defined() const { return defined_; }
  bool symbols_are_indices() const { return symbols_are_indices_; }
  std::uint32_t IndexOf(std::uint32_t symbol) const { return entries_[symbol].index; }

 private:
  static constexpr std::uint32_t kUndefined = UINT32_MAX;
  static constexpr std::size_t kRecent = 8192;
  struct Entry {
    std::string_view name;
    std::uint32_t offset = 0;
    std::uint32_t index = kUndefined;
  };
  // Open addressing: with a million ids, a node-based map costs as much as all the parsing.
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t symbol = kUndefined;
  };

  std::uint32_t FindOrAdd(std::string_view name, std::uint32_t hash, std::size_t offset);
  void Rehash(std::size_t slot_count);

  std::vector<Entry> entries_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::uint32_t defined_ = 0;
  std::vector<std::uint32_t> recent_ = std::vector<std::uint32_t>(kRecent);  // Symbols, by hash.
  std::uint32_t next_ = 0;  // The symbol that a list in order would name next.
  bool symbols_are_indices_ = true;
};

}  // namespace memreuse::native
