// What AllocateTensors() asks for besides the planned tensors: kernel scratch in the head of the
// arena, the runtime's records in its tail, and temporaries while it runs.
#pragma once

#include <string>
#include <vector>

#include "checker/formats/tflite/micro/target.h"
#include "checker/formats/tflite/model.h"

namespace memreuse::tflite::micro {

struct OperatorNeeds {
  std::vector<Bytes> scratch;  // In the order of the requests, not rounded.
  // Why the figures for it may be too low, as a clause: "it is a custom operator". Else empty.
  std::string unknown;
  Bytes possible_bytes = 0;  // How much more it may need, where even that much is known.
};

struct Footprint {
  std::vector<std::vector<OperatorNeeds>> operators;  // By subgraph, then operator.
  Bytes tail_bytes = 0;                               // After AllocateTensors(), in a 32-bit build.
  Bytes startup_bytes = 0;  // The least arena in which it gets as far as reserving the head.
  Bytes margin_bytes = 0;   // What either may need more, by how the firmware is put together.
};

// Call PrepareShapes() first. The tensors' offsets decide only which variables lie in the tail.
Footprint MeasureFootprint(const Model& model, Target target);

// A tensor whose stored shape may not be the one that it has on the device.
struct ShapeWarning {
  Index subgraph = 0;
  Index tensor = 0;
  std::string reason;  // A clause: "GATHER resizes it from [1, 4] to [6, 4] in Prepare".
};

// Gives each tensor the shape that it has once the kernels are prepared, on any target. Only the
// first call warns of that.
std::vector<ShapeWarning> PrepareShapes(Model& model);

}  // namespace memreuse::tflite::micro
