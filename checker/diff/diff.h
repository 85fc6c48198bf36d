// Why an arena grew: the difference between two checked plans. Kernels and tensors are paired by
// structure where their names have shifted. docs/diff.md describes the result and its JSON form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checker/model/report.h"
#include "checker/rules/check.h"

namespace memreuse {

// Lists of causes and kernels stop here. The count beside each is exact.
inline constexpr std::size_t kMaxDiffEntries = 200;

enum class Change : std::uint8_t {
  kAdded,
  kRemoved,
  kResized,
  kLongerLived,
  kShorterLived,
  kEnteredArena,
  kLeftArena,
  kMoved,  // The same tensor, now reaching past the arena's old size.
};

// A tensor in one of the two plans.
struct TensorState {
  std::string id;
  Bytes size = 0;
  std::optional<std::string> arena;
  std::optional<Bytes> offset;
  std::optional<StepRange> live;
  std::optional<std::string> last_kernel;  // The one at its last step.
};

struct Cause {
  Change change = Change::kAdded;
  std::string op;  // Its producer's.
  // The bytes that it needs at the higher of the two peaks: in the new plan, less in the old.
  std::int64_t peak_delta_bytes = 0;
  std::optional<TensorState> old_tensor;  // At least one of the two is set.
  std::optional<TensorState> new_tensor;
  Provenance provenance;  // Of tensor().

  const TensorState& tensor() const { return new_tensor ? *new_tensor : *old_tensor; }
};

struct ArenaState {
  std::string id;
  Bytes size = 0;
  Bytes lower_bound = 0;
  Bytes peak_live = 0;
};

// Arenas are paired by PairArenas(). One that a plan lacks counts as empty there.
struct ArenaDiff {
  std::string id;  // As `name`, the new plan's if it has the arena.
  std::string name;
  std::optional<ArenaState> old_arena;
  std::optional<ArenaState> new_arena;
  std::int64_t delta_bytes = 0;
  std::int64_t lower_bound_delta_bytes = 0;  // What the graph needs.
  bool waste_known = true;  // In both plans. If not, waste_delta_bytes() may be all the graph's.
  std::uint64_t cause_count = 0;
  std::vector<Cause> causes;  // The most responsible first.
  std::int64_t unavoidable_padding_delta_bytes = 0;

  std::int64_t waste_delta_bytes() const {
    return delta_bytes - lower_bound_delta_bytes - unavoidable_padding_delta_bytes;
  }
  bool Differs() const {
    return delta_bytes != 0 || lower_bound_delta_bytes != 0 || !old_arena || !new_arena;
  }
};

struct KernelEntry {
  std::string id;
  std::string op;
  KernelId step = 0;
};

struct KernelChanges {
  std::uint64_t added_count = 0;
  std::uint64_t removed_count = 0;
  std::uint64_t reordered_count = 0;
  std::uint64_t renamed_count = 0;
  std::vector<KernelEntry> added;
  std::vector<KernelEntry> removed;
};

// A kernel that is now on the other side of the peak.
struct KernelMove {
  KernelEntry kernel;  // In the new graph.
  KernelId old_step = 0;
  bool before_peak = false;  // In the new order.
  std::int64_t peak_delta_bytes = 0;
};

// All is empty if no lower bound changed.
struct OrderChange {
  std::string arena;
  std::string peak_kernel;  // In the new graph.
  std::uint64_t move_count = 0;
  std::vector<KernelMove> moves;  // The most responsible first.
};

struct TensorCounts {
  std::uint64_t added = 0;
  std::uint64_t removed = 0;
  std::uint64_t resized = 0;
  std::uint64_t longer_lived = 0;
  std::uint64_t shorter_lived = 0;
  std::uint64_t moved = 0;  // To another address.
  std::uint64_t renamed = 0;
};

// It stands without the two plans.
struct PlanDiff {
  bool old_passed = false;
  bool new_passed = false;
  bool graph_changed = false;     // Names and `attrs` aside.
  bool plan_changed = false;      // Beyond placing what was added.
  std::vector<ArenaDiff> arenas;  // The new plan's, in its order, then those that it dropped.
  KernelChanges kernels;
  std::optional<OrderChange> order;  // If the graphs differ in nothing else.
  TensorCounts tensors;
  std::vector<Finding> new_findings;
  std::vector<Finding> fixed_findings;  // In the old plan's names.
  // False if a report listed only some of its findings, so that some could not be compared.
  bool findings_complete = true;

  bool Unchanged() const {
    return !graph_changed && !plan_changed && new_findings.empty() && fixed_findings.empty() &&
           old_passed == new_passed;
  }
};

// Takes O(n log n) time in the size of the two graphs.
PlanDiff DiffPlans(const CheckedPlan& old_plan, const CheckedPlan& new_plan);

}  // namespace memreuse
