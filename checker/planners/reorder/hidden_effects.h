// Kernels that may do more than the graph shows: draw random numbers, keep state, talk to other
// devices. They keep their order among themselves, and may write any state that they read.
#pragma once

#include <string_view>
#include <vector>

#include "checker/model/document.h"

namespace memreuse::reorder {

// By the words in it, in any case and style: "aten.native_dropout.default", "HcomAllReduce".
bool NameSuggestsEffects(std::string_view op);

// By kernel: those with such a name or hint, opaque ones, those with no outputs, those that work in
// a container, and those that an `unverified` note names.
std::vector<bool> FindHiddenEffects(const Graph& graph);

// Whether a kernel with hidden effects is taken to update this storage when it reads it.
inline bool IsExposedToEffects(const Tensor& storage) {
  return storage.kind == TensorKind::kState ||
         (storage.external && storage.kind != TensorKind::kConstant);
}

}  // namespace memreuse::reorder
