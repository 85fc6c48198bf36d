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

// Nothing on `path` orders `write` with `other`.
Finding ExplainRace(const CheckContext& context, const Path& path, const Access& write,
                    const Access& other, FreeOffsets& free_offsets);

}  // namespace memreuse
