// MindSpore 1.2's BestFitMemReuse, which in spite of its name takes the lowest block that fits.
//
// It differs from upstream only where that is unsafe: bytes are passed over while a kernel on
// another stream may still use them, a storage is kept for as long as any alias, loop or the caller
// needs it, and a communication kernel never gets a block that is too small.
#pragma once

#include <vector>

#include "checker/analysis/mindspore/membuf_list.h"
#include "checker/planners/problem.h"

namespace memreuse::best_fit {

// 32 bytes more, rounded up to 512.
inline Bytes Pad(Bytes size) { return RoundUp(size + 32, 512); }

inline constexpr ProblemOptions kProblemOptions = {.pad = Pad, .place_empty = true};

struct Outcome {
  std::vector<Bytes> offsets;  // By group.
  std::vector<Bytes> sizes;    // By arena.
};

// `problem` was built with kProblemOptions. A block costs a pass over the free blocks below it.
Outcome PlaceInMembufs(const Problem& problem, const Observer& observer = nullptr);

}  // namespace memreuse::best_fit
