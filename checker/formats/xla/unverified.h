// What a dump as a whole cannot show.
#pragma once

#include "checker/formats/xla/program.h"
#include "checker/model/document.h"

namespace memreuse::xla {

// Adds the graph's assumptions and doubts. Its tensors are there already.
void AddUnverifiedNotes(const Program& program, Graph& graph);

}  // namespace memreuse::xla
