// What the convolutions and FULLY_CONNECTED ask for in Prepare, beyond their rows in kernels.cc.
// CMSIS-NN's sizes are those of a GCC or Clang build that is optimised for speed, the default.
#pragma once

#include "checker/formats/tflite/micro/preparation.h"

namespace memreuse::tflite::micro {

void PrepareConv(Preparation& node);
void PrepareDepthwiseConv(Preparation& node);
void PrepareTransposeConv(Preparation& node);
void PrepareFullyConnected(Preparation& node);

}  // namespace memreuse::tflite::micro
