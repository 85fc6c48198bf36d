// What a method's arenas keep under any plan, though the file does not record it.
#pragma once

#include <vector>

#include "checker/formats/pte/program.h"

namespace memreuse::pte {

// The bytes past the last tensor of each arena that the method's delegates may read.
Bytes PaddingOf(const Method& method);

// For each arena, the alignment that its offsets and size show.
std::vector<Bytes> AlignmentsOf(const Method& method);

}  // namespace memreuse::pte
