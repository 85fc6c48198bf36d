// Allocations as arenas, with ids that give their purpose: `temp`, `output/1`,
// `parameter/0`. A constant or a read-only parameter that is alone in its allocation has nothing to
// check, and stays outside the plan.
#pragma once

#include "checker/formats/xla/origins.h"
#include "checker/formats/xla/program.h"
#include "checker/model/document.h"

namespace memreuse::xla {

// Fills in the plan, and each placed tensor's arena. The tensors' kinds are set already.
void PlaceValues(const Program& program, const Origins& origins, Document& document);

}  // namespace memreuse::xla
