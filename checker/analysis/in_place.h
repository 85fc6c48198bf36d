// The in-place permissions that a plan could take without harm in the listed order.
#pragma once

#include <vector>

#include "checker/analysis/analysis.h"

namespace memreuse {

enum class Permission : std::uint8_t {
  kNone,
  kProven,    // By `may_overwrite`.
  kUnproven,  // By `unproven_overwrite`.
  kOpaque,    // By an opaque kernel, at any offset.
};

// Whether the write that starts `writer` may land on the bytes that `victim` holds.
// `same_address` says whether the writer's storage starts where the victim's window does.
Permission PermissionToOverwrite(const Analysis& analysis, const LiveRange& writer,
                                 const LiveRange& victim, bool same_address);

// At `step`, `output` may start exactly where `input` does: nothing later needs the bytes that it
// would cover, and its kernel reads them through no other alias. Whether readers on other streams
// have finished is not asked, since a plan can add syncs.
struct InPlaceOption {
  Step step = 0;
  TensorId output = 0;   // A storage.
  TensorId input = 0;    // As the kernel names it.
  TensorId storage = 0;  // The input's.
  ByteRange covered;     // From that storage's start.
  bool proven = true;    // False: from `unproven_overwrite` or an opaque kernel.
};

// By step, then output.
std::vector<InPlaceOption> FindInPlaceOptions(const Analysis& analysis);

}  // namespace memreuse
