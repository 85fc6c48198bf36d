// Two kernels that nothing orders, in words.
#pragma once

#include "checker/rules/check_context.h"

namespace memreuse {

Witness WitnessOf(const CheckContext& context, const KernelPair& pair);

// Sets the finding's kernels to those at positions `a` and `b` of `path`, which may come in either
// order, and its steps, trip and witness to match.
const Witness& AddWitness(const CheckContext& context, const Path& path, KernelId a, KernelId b,
                          Finding& finding);

// `"k2" (stream 1) may still be running when "k4" (stream 0) starts`
Message WitnessText(const CheckContext& context, const Witness& witness);
// `add a sync from "k2" to "k4"`
Message SyncAdvice(const CheckContext& context, const Witness& witness);

}  // namespace memreuse
