// Where a tensor comes from in the user's program. One that does not say has its producer's.
#pragma once

#include <string_view>

#include "checker/analysis/analysis.h"
#include "checker/model/provenance.h"

namespace memreuse {

const Location* LocationOf(const Analysis& analysis, TensorId tensor);  // Null if unknown.
std::string_view ScopeOf(const Analysis& analysis, TensorId tensor);    // Empty if unknown.

Provenance ProvenanceOf(const Analysis& analysis, TensorId tensor);
Provenance ProvenanceOf(const Kernel& kernel);

}  // namespace memreuse
