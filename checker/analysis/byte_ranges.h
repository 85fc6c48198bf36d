// Unions of byte ranges.
#pragma once

#include <span>
#include <vector>

#include "checker/analysis/liveness.h"
#include "checker/model/document.h"

namespace memreuse {

// The same bytes as rising ranges that neither overlap nor touch.
std::vector<ByteRange> Merged(std::vector<ByteRange> ranges);

// The bytes of `ranges` that are not in `taken`. Both are as Merged() gives them.
std::vector<ByteRange> Without(std::span<const ByteRange> ranges, std::span<const ByteRange> taken);

// How many bytes lie in at least one of the ranges.
Bytes UnionSize(std::vector<ByteRange> ranges);

struct ByteChange {
  Step step = 0;
  std::int64_t bytes = 0;
};

// Appends each change in the number of bytes that these live ranges of one storage hold together.
void AppendHeldBytes(std::span<const LiveRange> live_ranges, std::vector<ByteChange>& changes);

}  // namespace memreuse
