// Whether a document computes what another does, with its kernels in another order.
//
// It runs both on paper, noting which kernel last wrote each byte, and compares what each kernel
// and the caller find. It knows nothing of dependences, and uses neither the analysis nor the
// search. Since no kernel may pass the edge of a region, one pass stands for every path and trip.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/model/document.h"

namespace memreuse::reorder {

// The first difference, in words. Both are valid and have the same tensors; kernels are matched by
// id. `hidden` is by kernel of `listed`: see hidden_effects.h.
std::optional<std::string> FindChangeOfMeaning(const Document& listed, const Document& reordered,
                                               const std::vector<bool>& hidden);

}  // namespace memreuse::reorder
