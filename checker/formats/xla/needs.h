// The bytes and the alignment that each value needs, whatever size the plan gives it.
#pragma once

#include <vector>

#include "checker/formats/xla/program.h"
#include "checker/formats/xla/shape.h"

namespace memreuse::xla {

// By value: the most that any shape asks under which the program writes or reads it, and at least
// its printed size, which may include a back end's padding.
std::vector<Need> FindNeeds(const Program& program);

}  // namespace memreuse::xla
