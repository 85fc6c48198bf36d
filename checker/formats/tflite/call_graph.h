// Which subgraphs of a model run which others.
#pragma once

#include <vector>

#include "checker/formats/tflite/model.h"

namespace memreuse::tflite {

// Throws InputError for recursion, and for calls that nest or multiply past what can be written
// out. Code that follows calls relies on this.
void RequireBoundedCalls(const Model& model);

// The subgraphs after the first that no operator runs.
std::vector<Index> UncalledSubgraphs(const Model& model);

}  // namespace memreuse::tflite
