// An application can give several methods one buffer for the same memory_id. State that they plan
// at one address is then shared, and the file does not say whether that is meant.
#pragma once

#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/pte/translation.h"

namespace memreuse::pte {

// Warns where the arenas of a memory_id hold only state, as the exporter's shared ones do, and the
// methods disagree about which buffer lies where.
void CheckSharedState(const Translation& translation, GraphAssembler& assembler);

// For each arena of the document, the bytes that a new plan must leave to state, in order and
// apart. They are those of its own state and of other methods' that it now keeps clear of. There
// are none if the present plan shows that no state is shared through it.
std::vector<std::vector<ByteRange>> SharedRanges(const Translation& translation);

}  // namespace memreuse::pte
