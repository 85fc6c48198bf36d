// Writes on bytes that are cleared only once.
#pragma once

#include "checker/rules/check_context.h"
#include "checker/rules/free_offset.h"

namespace memreuse {

// `writer` lands on `zeros`, which is another storage's. The search for overlaps finds these.
Finding ExplainDirtiedZeros(const CheckContext& context, const LiveRange& writer,
                            const LiveRange& zeros, FreeOffsets& free_offsets);

}  // namespace memreuse
