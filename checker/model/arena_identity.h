// Which arena of one build is which of another. An id such as parameter/3 may be only a position,
// so a stable name counts first. Diff, the history and budgets all ask here.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace memreuse {

struct ArenaKey {
  std::string_view id;
  std::string_view name;  // Empty if it has none.

  // Whether a user who types `text` means this arena.
  bool IsCalled(std::string_view text) const {
    return text == id || (!name.empty() && text == name);
  }
};

// Of anything with an `id` and a `name`.
template <typename Arenas>
std::vector<ArenaKey> KeysOf(const Arenas& arenas) {
  std::vector<ArenaKey> keys;
  keys.reserve(arenas.size());
  for (const auto& arena : arenas) keys.push_back({arena.id, arena.name});
  return keys;
}

// For each of `new_arenas`, its index in `old_arenas`, if it was there. Equal names pair first.
// Among the rest equal ids do, so that an arena which was only renamed is still itself.
std::vector<std::optional<std::size_t>> PairArenas(std::span<const ArenaKey> old_arenas,
                                                   std::span<const ArenaKey> new_arenas);

}  // namespace memreuse
