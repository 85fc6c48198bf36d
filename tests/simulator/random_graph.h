// Random graphs that mix every feature of the document format.
#pragma once

#include <cstdint>
#include <optional>

#include "checker/model/document.h"
#include "tests/simulator/dice.h"

namespace memreuse::simulator {

// What a graph may have. Each graph takes a random part of what is allowed.
struct Features {
  unsigned min_kernels = 1;
  unsigned max_kernels = 8;
  bool streams = true;      // Streams, syncs, events and every `ordered_by`.
  bool regions = true;      // Nested loops and branches, carries, results of every arm.
  bool aliases = true;      // Views and refs.
  bool in_place = true;     // `may_overwrite`.
  bool declared = true;     // `live`, and graphs of lifetimes alone.
  bool constraints = true;  // Alignment, a second arena, `contiguous`.
  bool imported = true;  // `choice`, `opaque`, `unproven_overwrite`, `container`, `same_address`.
  bool kernel_keys = false;  // Those of kKernelKeys, in random_keys.h.

  // A large graph has more streams and syncs, but fewer regions and faults for each kernel.
  bool large() const { return min_kernels > Features().max_kernels; }
};

inline constexpr Features kLargeGraphs = {.min_kernels = 9, .max_kernels = 40};
inline constexpr Features kGraphsWithKeys = {.kernel_keys = true};
inline constexpr Features kLargeGraphsWithKeys = {
    .min_kernels = 9, .max_kernels = 40, .kernel_keys = true};

// Settles the size of a large graph. A caller that drafts until a graph is sound does this first,
// or it would mostly end with small ones.
Features WithSettledSize(Features features, Dice& dice);

// A valid document with arenas but no placements. It may have faults that no plan can mend: by
// chance, and also on purpose if `careless`.
Document DraftGraph(Dice& dice, const Features& features, bool careless);

// A valid document with arenas but no placements, for which a safe plan exists without new syncs.
Document RandomGraph(std::uint64_t seed, const Features& features = {});

// From the first kernel that names the tensor to the last.
std::optional<StepRange> StepsNaming(const Graph& graph, TensorId tensor);

// Whether the two lie in different arms of one branch.
bool InDifferentArms(const Graph& graph, KernelId a, KernelId b);

}  // namespace memreuse::simulator
