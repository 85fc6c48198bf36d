// The findings for two storages on the same bytes, in words.
#pragma once

#include "checker/analysis/in_place.h"
#include "checker/rules/check_context.h"
#include "checker/rules/free_offset.h"

namespace memreuse {

// `writer` starts while `victim` holds some of its bytes.
Finding ExplainOverlap(const CheckContext& context, const LiveRange& writer,
                       const LiveRange& victim, FreeOffsets& free_offsets);

// The same, but allowed by a permission that is not proven.
Finding ExplainUnprovenSharing(const CheckContext& context, const LiveRange& writer,
                               const LiveRange& victim, Permission permission);

// Nothing orders `write` with `other`.
Finding ExplainRace(const CheckContext& context, const Access& write, const Access& other,
                    FreeOffsets& free_offsets);

// `a` and `b` may be given in either order.
Witness WitnessOf(const CheckContext& context, KernelId a, KernelId b);
// `"k2" (stream 1) may still be running when "k4" (stream 0) starts`
Message WitnessText(const CheckContext& context, const Witness& witness);
// `add a sync from "k2" to "k4"`
Message SyncAdvice(const Witness& witness);

}  // namespace memreuse
