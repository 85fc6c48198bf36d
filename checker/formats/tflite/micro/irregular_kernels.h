// What kernels other than the convolutions ask for in Prepare, beyond their rows in kernels.cc.
#pragma once

#include "checker/formats/tflite/micro/preparation.h"

namespace memreuse::tflite::micro {

// For a kernel that sets its output's shape: the model is read-only, so it works on a copy.
void KeepOutputShape(Preparation& node);

void PrepareAddN(Preparation& node);
void PrepareAveragePool(Preparation& node);
void PrepareBatchMatMul(Preparation& node);
void PrepareConcatenation(Preparation& node);
void PrepareCumSum(Preparation& node);
void PrepareEmbeddingLookup(Preparation& node);
void PrepareEthosU(Preparation& node);
void PrepareLogSoftmax(Preparation& node);
void PrepareLstm(Preparation& node);
void PrepareMeanOrSum(Preparation& node);
void PrepareMirrorPad(Preparation& node);
void PreparePad(Preparation& node);
void PrepareReducer(Preparation& node);
void PrepareReshape(Preparation& node);
void PrepareSoftmax(Preparation& node);
void PrepareSvdf(Preparation& node);

}  // namespace memreuse::tflite::micro
