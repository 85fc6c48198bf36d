// The head of TFLite Micro's arena, as its greedy planner lays it out: offline offsets are taken as
// they are, and every other tensor and each kernel's scratch goes into the lowest gap that fits,
// largest first.
//
// The planner has lifetimes of its own, which are not always the true ones: a variable with an
// offset, for one, ends at its last use. So its layout is checked like any other plan.
#pragma once

#include <optional>
#include <vector>

#include "checker/formats/tflite/micro/footprint.h"
#include "checker/formats/tflite/model.h"

namespace memreuse::tflite::micro {

struct Scratch {
  Bytes size = 0;
  Bytes offset = 0;
};

struct Head {
  // By subgraph, then tensor. None for what lies elsewhere: constants, variables without an offset,
  // resource handles, and tensors of no or unknown size.
  std::vector<std::vector<std::optional<Bytes>>> offsets;
  std::vector<std::vector<std::vector<Scratch>>> scratch;  // By subgraph, then operator.
  Bytes size = 0;
};

// Takes time in proportion to the pairs of buffers that are live together, and throws TooLargeError
// past 50 million of them.
Head LayOutHead(const Model& model, const Footprint& footprint);

// The arena that the firmware must allocate, at an address that is a multiple of 16.
Bytes ArenaBytes(const Head& head, const Footprint& footprint);

}  // namespace memreuse::tflite::micro
