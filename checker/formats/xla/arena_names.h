// Stable names for the arenas whose ids are only positions. One more parameter renumbers
// parameter/N and output/N, but leaves these as they were:
//
//   params['w']                      a parameter, by its name in Python
//   output:params['w']               a result that is computed from that parameter and has its
//   shape output:encoder/head/dot_general  any other result, by the operation that makes it
#pragma once

#include <span>

#include "checker/formats/xla/origins.h"
#include "checker/formats/xla/program.h"
#include "checker/model/document.h"

namespace memreuse::xla {

struct ArenaSource {
  const Allocation* allocation = nullptr;  // Null if the dump has none for the arena.
  const NamedValue* result = nullptr;      // The first of the module's results in it.
};

// `sources` has an entry for each arena. No name equals another, or any arena's id.
void NameArenas(const Program& program, const Origins& origins,
                std::span<const ArenaSource> sources, std::span<Arena> arenas);

}  // namespace memreuse::xla
