// When declared `live` steps leave a plan `unverified`. No execution shows this, so it restates the
// format's definition, one step at a time.
#pragma once

#include "checker/model/document.h"

namespace memreuse::simulator {

// `tensor` has declared steps.
bool IsDeclaredAt(const Tensor& tensor, Step step);

// Whether a tensor that others could share bytes with is used outside its declared steps, or, in a
// graph with no kernels, an input without declared steps has its bytes reused.
bool DeclaredStepsAreUnverified(const Document& document);

}  // namespace memreuse::simulator
