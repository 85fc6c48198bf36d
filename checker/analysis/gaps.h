// Tensors whose bytes are not one run: strided aliases, and storages with zeroed bytes. Liveness is
// solved for their whole windows, and then cut into pieces, so that no rule or planner sees a gap.
#pragma once

#include <map>
#include <vector>

#include "checker/analysis/liveness.h"
#include "checker/model/document.h"

namespace memreuse {

class Analysis;

// These give rising ranges, from the start of the tensor's storage.
std::vector<ByteRange> BytesOf(const Analysis& analysis, TensorId tensor);
std::vector<ByteRange> ZeroedBytesOf(const Analysis& analysis, TensorId tensor);

// By storage: the bytes that it, or any alias of it, has zeroed.
std::map<TensorId, std::vector<ByteRange>> ZeroedBytesByStorage(const Analysis& analysis);

// Takes the gaps out of live ranges and accesses, and adds a live range through the whole run for
// the zeroed bytes. Throws InputError past kMaxPieces.
void CutGaps(const Analysis& analysis, Liveness& liveness);

}  // namespace memreuse
