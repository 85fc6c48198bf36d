// Finds the user's source files on this machine, for the reports that quote or point at them.
#pragma once

#include <string>

#include "checker/reports/source_lines.h"

namespace memreuse {

// A relative name is looked for in this folder, the repository's root and beside `input`. So is
// each tail of an absolute name that does not exist, as when another machine built the model.
SourceFinder SourcesNear(const std::string& input);

}  // namespace memreuse
