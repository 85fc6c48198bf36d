// When each storage's bytes are needed, on any path through the regions. It follows from the graph
// alone, whatever the plan. interference.h says what that means for sharing bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

class Analysis;

// A stretch of steps in which a window of a storage must be left alone. The live ranges of one
// storage may overlap each other; loops lengthen them and branches cut holes between them.
struct LiveRange {
  TensorId storage = 0;
  TensorId via = 0;  // Whose uses need it: the storage itself, an alias, or a carry's `to`.
  ByteRange bytes;   // From the storage's start; never empty.
  StepRange steps;
  bool written = false;  // The whole window is written at the first step, or is there at the start.
  bool dies = false;     // Nothing needs it after the last step's kernel, on any path.
  bool declared = false;  // From `live`. Such a live range is also `written` and `dies`.
  bool counted = true;    // False if `uncounted`, or if another arm's choice stands for it in sums.
  bool piece = false;     // Part of a window with gaps: see gaps.h.
  bool zeroed = false;    // Zeros, which last through the run, and are never written or `counted`.
};

enum class AccessKind : std::uint8_t { kRead, kUpdate, kWrite };

struct Access {
  KernelId kernel = 0;
  TensorId storage = 0;
  TensorId via = 0;
  AccessKind kind = AccessKind::kRead;
  ByteRange bytes;  // From the storage's start; never empty.
};

struct UndefinedRead {
  TensorId tensor = 0;
  Step step = 0;         // The reader's; the kernel count for the caller.
  bool always = false;   // No path produces it first.
  bool carried = false;  // It is needed by the next trip, and `step` is the body's last.
};

struct Liveness {
  // The first step is the start, before every kernel and declared step; the last is the caller's.
  StepRange run;
  std::vector<LiveRange> live_ranges;  // Grouped by storage, rising. Containers have none.
  std::vector<Access> accesses;  // By kernel, reads first. Without those outside declared steps.
  std::vector<UndefinedRead> undefined_reads;  // At most one a tensor.
};

// Takes time in proportion to the uses, times the depth of the regions that they cross.
Liveness DeriveLiveness(const Analysis& analysis);

}  // namespace memreuse
