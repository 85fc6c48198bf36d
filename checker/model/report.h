// What a check found. It names things by the document's ids and stands without the document.
// docs/report.md describes its JSON form.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"
#include "checker/model/message.h"
#include "checker/model/provenance.h"

namespace memreuse {

// Kernel `running` may not have finished when kernel `starting`, which comes later, starts.
struct Witness {
  Sync kernels;  // The two, and whether `starting` is in the next trip.
  // What would order them: mostly that sync. Where it would be taken for one of an inner loop, two
  // by way of a third kernel, or none.
  std::vector<Sync> repair;
  bool skips_loop = false;  // Only if an optional loop between them runs no trip.
  std::string running;
  StreamId running_stream = 0;
  std::string starting;
  StreamId starting_stream = 0;
};

// A rule gives ids, and their names are filled in once, for reports that outlive the document.
struct Finding {
  Rule rule;
  Message message;
  std::vector<TensorId> tensor_ids;  // In a clash: the storage written, then the one harmed.
  std::vector<KernelId> kernel_ids;  // In a clash: the writer, then the kernel harmed.
  std::vector<std::string> tensors;
  std::vector<std::string> kernels;
  std::optional<std::string> arena;
  std::optional<ByteRange> bytes;
  Message fix;
  std::vector<Message> notes;        // Where each party lies, and when it lives.
  std::optional<std::string> via;    // The alias through which the harmed storage is needed.
  std::optional<StepRange> steps;    // From the write to the use that it harms.
  std::optional<int> trip;           // In a loop: the first trip, from 1, that reads wrong bytes.
  std::optional<Witness> witness;    // A sync from `running` to `starting` is one repair.
  std::optional<Bytes> free_offset;  // Moving the first tensor there is another.
  Provenance provenance;             // Of the first tensor or kernel that has one.
};

struct RuleCount {
  Rule rule = Rule::kOverlap;
  std::uint64_t count = 0;
  bool at_least = false;  // The search stopped early, so there may be more.
};

struct PeakTensor {
  std::string id;
  Bytes bytes = 0;  // Those needed at the peak: less than its size if only views are.
  Bytes offset = 0;
  std::string kind;  // A tensor kind, "workspace" or "output".
  std::string op;    // Its producer's.
  StepRange live;    // From its first step to its last.
  Provenance provenance;
};

struct PeakGroup {
  std::string name;
  Bytes bytes = 0;
  std::uint64_t tensors = 0;
};

// From `step` until the next point, `bytes` are live.
struct LivePoint {
  Step step = 0;
  Bytes bytes = 0;
};

struct ArenaReport {
  std::string id;
  std::string name;
  Bytes size = 0;
  Bytes peak_live = 0;
  Bytes lower_bound = 0;
  std::optional<Bytes> capacity;
  std::optional<Bytes> budget;
  std::optional<Step> peak_step;  // Absent if nothing is ever live.
  std::optional<std::string> peak_kernel;
  // At the peak, size = used + padding + holes. `used` is `peak_live` in a safe plan.
  Bytes used_bytes = 0;
  Bytes padding_bytes = 0;
  Bytes hole_bytes = 0;
  std::uint64_t peak_tensor_count = 0;
  std::vector<PeakTensor> peak_tensors;  // The largest, first.
  std::vector<PeakGroup> by_location;    // Empty if no tensor at the peak has one.
  std::vector<PeakGroup> by_scope;
  std::vector<PeakGroup> by_op;
  std::vector<PeakGroup> by_kind;
  std::vector<LivePoint> live_bytes;
  bool live_bytes_exact = true;  // False: thinned, and each point is the most in its stretch.
  // False if a kernel works in a container: the peak and the bound then leave out what it holds.
  bool waste_known = true;

  // Of the bytes above the bound, those that any plan loses to alignment. See Arena.
  Bytes unavoidable_padding = 0;

  Bytes excess() const { return size > lower_bound ? size - lower_bound : 0; }
  Bytes waste() const { return excess() - unavoidable_padding; }
};

struct Totals {
  std::uint64_t kernels = 0;
  std::uint64_t tensors = 0;
  Bytes input_bytes = 0;
  Bytes constant_bytes = 0;
  Bytes dynamic_bytes = 0;
  Bytes workspace_bytes = 0;

  Bytes static_bytes() const { return input_bytes + constant_bytes; }
};

struct Report {
  std::string name;  // The graph's.
  bool passed = false;
  std::vector<RuleCount> counts;  // Each rule that was broken, in order.
  std::vector<Finding> findings;
  std::vector<ArenaReport> arenas;  // In the plan's order.
  std::optional<RuntimeArena> runtime;
  std::string fixed_addresses;  // The graph's.
  std::optional<Bytes> total_budget;
  Totals totals;
  std::vector<Bytes> slot_maxima;
  Bytes workspace_kernel_peak = 0;
  std::vector<std::string> assumptions;

  std::uint64_t Count(Rule rule) const;
  std::uint64_t ErrorCount() const;
  std::uint64_t WarningCount() const;
};

}  // namespace memreuse
