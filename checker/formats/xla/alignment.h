// The alignment that a back end gave an allocation's values. A dump does not state it, but its
// offsets show it.
#pragma once

#include "checker/formats/xla/assignment.h"

namespace memreuse::xla {

// The largest power of two that divides every offset, if enough of them have padding below them;
// else 1. An alignment that is not there would hide real waste.
Bytes InferAlignment(const Assignment& assignment, const Allocation& allocation);

}  // namespace memreuse::xla
