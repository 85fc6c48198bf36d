// Values that lie where the runtime does not keep them. It takes parameters from the caller,
// constants from the executable and results from the start of their allocations, and frees the
// rest.
#pragma once

#include "checker/formats/xla/program.h"
#include "checker/model/document.h"

namespace memreuse::xla {

// Adds to the graph's faults. Its tensors and outputs are there already.
void AddAllocationFaults(const Program& program, Graph& graph);

}  // namespace memreuse::xla
