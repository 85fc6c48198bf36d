#include "checker/formats/native/name_table.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "checker/support/text.h"

namespace memreuse::native {
namespace {

// Ids mostly end in a counter. Those that differ only in its last digit get neighbouring slots, so
// that ten of them cost one miss in the cache.
std::uint32_t HashOf(std::string_view name) {
  std::uint32_t digit = 0;
  if (!name.empty() && name.back() >= '0' && name.back() <= '9') {
    digit = name.back() - '0' + 1;
    name.remove_suffix(1);
  }
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name)) + digit;
}

}  // namespace

// Most uses name the next id in order or a recent one, and guessing so saves two misses in the
// cache.
std::uint32_t NameTable::Use(std::string_view name, std::size_t offset) {
  const auto is = [&](std::uint32_t symbol) {
    return symbol < entries_.size() && entries_[symbol].name == name;
  };
  const std::uint32_t hash = HashOf(name);
  std::uint32_t& recent = recent_[hash % kRecent];
  if (is(next_)) return recent = next_++;
  if (is(recent)) return recent;
  recent = FindOrAdd(name, hash, offset);
  if (recent > next_ || next_ >= entries_.size()) next_ = recent + 1;
  return recent;
}

std::uint32_t NameTable::FindOrAdd(std::string_view name, std::uint32_t hash, std::size_t offset) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t position = hash & mask;
  for (; slots_[position].symbol != kUndefined; position = (position + 1) & mask) {
    const Slot slot = slots_[position];
    if (slot.hash == hash && entries_[slot.symbol].name == name) return slot.symbol;
  }
  const auto symbol = static_cast<std::uint32_t>(entries_.size());
  slots_[position] = {hash, symbol};
  entries_.push_back({name, static_cast<std::uint32_t>(offset)});
  if (entries_.size() * 2 > slots_.size()) Rehash(slots_.size() * 2);
  return symbol;
}

void NameTable::Reserve(std::size_t count) {
  entries_.reserve(count);
  if (count * 2 > slots_.size()) Rehash(std::bit_ceil(count * 2));
}

bool NameTable::Define(std::string_view name) {
  const std::uint32_t symbol = FindOrAdd(name, HashOf(name), 0);
  if (entries_[symbol].index != kUndefined) return false;
  symbols_are_indices_ = symbols_are_indices_ && symbol == defined_;
  entries_[symbol].index = defined_++;
  return true;
}

void NameTable::Rehash(std::size_t slot_count) {
  std::vector<Slot> slots(slot_count);
  const std::size_t mask = slots.size() - 1;
  for (const Slot slot : slots_) {
    if (slot.symbol == kUndefined) continue;
    std::size_t position = slot.hash & mask;
    while (slots[position].symbol != kUndefined) position = (position + 1) & mask;
    slots[position] = slot;
  }
  slots_ = std::move(slots);
}

std::optional<NameTable::Unknown> NameTable::FirstUnknown() const {
  if (defined_ == entries_.size()) return std::nullopt;
  const Entry& entry = *std::ranges::find(entries_, kUndefined, &Entry::index);
  Unknown unknown = {entry.name, entry.offset};
  constexpr std::uint32_t kMaxCompared = 20'000;
  if (defined_ == 0 || defined_ > kMaxCompared) return unknown;
  std::vector<std::string_view> known;
  for (const Entry& other : entries_) {
    if (other.index != kUndefined) known.push_back(other.name);
  }
  unknown.nearest = Nearest(entry.name, known);
  return unknown;
}

}  // namespace memreuse::native
