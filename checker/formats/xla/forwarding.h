// Holds the names that the dump lists for each value against the module text. Lives and alias sets
// follow those lists, so a value that the program passes on unlisted would go unchecked.
#pragma once

#include "checker/formats/xla/program.h"

namespace memreuse::xla {

// Throws InputError if a tuple, an element, a bitcast or a call passes on a value that is not
// listed there.
void CheckForwarding(const Program& program);

}  // namespace memreuse::xla
