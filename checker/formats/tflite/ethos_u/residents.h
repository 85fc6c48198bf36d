// Finds the model's tensors that an NPU call meets, from the whole graph and its plan.
#pragma once

#include <span>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/ethos_u/npu_call.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

// Sets each call's inputs, outputs and kept tensors, and moves its scratch trace to the scratch's
// address. `calls` are in the order of their kernels.
void FindResidents(const Document& document, std::span<NpuCall> calls, GraphAssembler& assembler);

}  // namespace memreuse::tflite::ethos_u
