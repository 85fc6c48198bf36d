// Recovers branches and loops from a method's jumps:
//
//   cond:       jump to ELSE unless pred; true arm; jump to END; ELSE: false arm; END:
//   map, scan:  TOP: body; jump to TOP unless done
//   while:      TOP: test; jump to END unless pred; body; jump to TOP; END:
//
// A `while` becomes a loop of its test and a branch that runs or skips the body. That allows every
// run that the method has, and a few more.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "checker/formats/pte/program.h"

namespace memreuse::pte {

// The instructions [first, end), as one instruction, a branch or a loop.
struct Statement {
  std::size_t first = 0;
  std::size_t end = 0;
  std::optional<RegionKind> region;
  // A branch has two, after its first instruction; a loop has one, before its last.
  std::vector<std::vector<Statement>> bodies;
};

// Throws InputError for jumps of any other form.
std::vector<Statement> StructureJumps(const Method& method);

}  // namespace memreuse::pte
