// For the planners that copy another's own idea of lifetimes, which knows none of these keys.
#pragma once

#include "checker/model/document.h"

namespace memreuse {

// Throws InputError, naming the key, if the document has zeroed bytes, fused kernels, or a loop
// that is optional or has no barrier.
void RefuseKeysThatChangeLifetimes(const Document& document);

}  // namespace memreuse
