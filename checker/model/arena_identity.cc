#include "checker/model/arena_identity.h"

#include <unordered_map>

namespace memreuse {

std::vector<std::optional<std::size_t>> PairArenas(std::span<const ArenaKey> old_arenas,
                                                   std::span<const ArenaKey> new_arenas) {
  std::vector<std::optional<std::size_t>> partners(new_arenas.size());
  std::vector<bool> taken(old_arenas.size());
  for (const auto key : {&ArenaKey::name, &ArenaKey::id}) {
    std::unordered_map<std::string_view, std::size_t> free;
    for (std::size_t i = 0; i < old_arenas.size(); ++i) {
      if (!taken[i] && (key == &ArenaKey::id || !old_arenas[i].name.empty()))
        free.emplace(old_arenas[i].*key, i);
    }
    for (std::size_t i = 0; i < new_arenas.size(); ++i) {
      const auto found = free.find(new_arenas[i].*key);
      if (partners[i] || found == free.end()) continue;
      partners[i] = found->second;
      taken[found->second] = true;
      free.erase(found);
    }
  }
  return partners;
}

}  // namespace memreuse
