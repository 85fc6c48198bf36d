// Evidence that work cannot be done in place: an element of the output that is made from another
// position of the operand. XLA promises no order among elements, so that one may be overwritten
// first.
//
// A few of the output's elements are followed back to the operand. In the transpose of a 4x4
// matrix, position 1 leads to position 4. Finding nothing proves nothing.
#pragma once

#include <cstddef>
#include <span>

#include "checker/formats/xla/module_text.h"

namespace memreuse::xla {

// `source` and `output` are positions in `nodes`, of arrays at one address. A reduction counts only
// if `through_reductions`: some kernels finish reading a row before they write it. The cost is
// linear in the nodes.
bool MovesElements(std::span<const Node> nodes, std::size_t source, std::size_t output,
                   bool through_reductions);

}  // namespace memreuse::xla
