// How many elements a kernel's result has, worked out from its arguments. A plan reserves what the
// result's own shape says, so a shape that says less is a reservation that is too small.
#pragma once

#include <optional>

#include "checker/formats/pte/operands.h"
#include "checker/formats/pte/program.h"

namespace memreuse::pte {

struct ResultSize {
  Bytes elements = 0;
  bool exact = true;  // Else there are at least that many.
};

// Of the first result, with every input at the shape in the file. None for an unknown operator, and
// for arguments that are known only at run time.
std::optional<ResultSize> ResultSizeOf(const Method& method, const Instruction& call,
                                       const Operands& operands);

}  // namespace memreuse::pte
