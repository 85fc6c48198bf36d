// Draws the NPU's own use of scratch in the document, so that the map and the peak are true.
#pragma once

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/ethos_u/npu_call.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

// Adds an unchecked tensor for each life in the region, and places it in `arena`. Its size is the
// bytes with that life, and it reserves their span from the last aligned address. Inputs and
// outputs are drawn here for the steps of the operations, as their own lives end before those and
// start after them. Kept tensors are not.
void AddBuffers(const NpuCall& call, MemoryRegion region, ArenaId arena, GraphAssembler& assembler,
                std::vector<Placement>& placements);

}  // namespace memreuse::tflite::ethos_u
