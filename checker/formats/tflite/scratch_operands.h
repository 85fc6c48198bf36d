// Operands that hold no value, and only give their operator room to work in.
#pragma once

#include "checker/formats/tflite/model.h"

namespace memreuse::tflite {

// Settles each operator's `inputs` and `scratch`, and the subgraph's `inputs`, once its tensors
// have their offsets.
void FindScratchOperands(Subgraph& subgraph);

}  // namespace memreuse::tflite
