// The in-place permissions that a plan could take without harm in the listed order.
#pragma once

#include <cstdint>
#include <optional>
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
// The writer's storage starts `below` bytes below the victim's window.
Permission PermissionToOverwrite(const Analysis& analysis, const LiveRange& writer,
                                 const LiveRange& victim, std::int64_t below);

// How far below `input` the tensor must start to cover it, if it has a shifted permission.
std::optional<Bytes> LeadOver(const Tensor& output, TensorId input);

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
  // A shifted permission, or one between tensors with gaps. Then the output starts at least `lead`
  // bytes below, `covered` is the input's whole window, and other aliases may be in the way.
  bool loose = false;
  Bytes lead = 0;
};

// By step, then output.
std::vector<InPlaceOption> FindInPlaceOptions(const Analysis& analysis);

}  // namespace memreuse
