// What a pass owes to the defaults of its loops, which a tile compiler's loops may not meet.
#pragma once

#include <string>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

// For a plan that passes. Checks it again without the barriers, and with every loop optional, and
// gives a sentence for each that it fails. It changes the regions meanwhile, which saves a copy.
std::vector<std::string> LoopAssumptions(Document& document);

}  // namespace memreuse
