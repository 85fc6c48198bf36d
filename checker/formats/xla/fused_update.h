// A fusion that updates a buffer in place and also reads it. In
//
//   dynamic-update-slice(x, dynamic-slice(x, i) * 2, j)
//
// each element is read and written in one go, so the slices must be the same or apart.
#pragma once

#include <cstddef>

#include "checker/formats/xla/program.h"
#include "checker/formats/xla/verdict.h"

namespace memreuse::xla {

// Judges what `fused` does with the buffer, which is the node `parameter`, besides giving it to the
// node `update` as the operand number `updated`.
Verdict JudgeFusedUpdate(const Program& program, const Instruction& fusion,
                         const Computation& fused, std::size_t parameter, std::size_t update,
                         std::size_t updated);

}  // namespace memreuse::xla
